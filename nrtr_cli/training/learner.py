"""A network with its optimizers: one step of learning at a time."""

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from nrtr_cli.runtime.torch_engine import has_bfloat16
from nrtr_cli.training.loss import Objective
from nrtr_cli.training.optimizers import make_optimizers
from nrtr_cli.training.recipe import Recipe

_LARGEST_GRADIENT = 2.0


class Learner:
    def __init__(
        self,
        network: nn.Module,
        objective: Objective,
        recipe: Recipe,
        device: torch.device,
        *,
        new_classes: bool = False,
    ) -> None:
        self.network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.device = device
        self.autocast = torch.bfloat16 if has_bfloat16(device) else None
        precision = self.autocast or torch.float32
        self.optimizers = make_optimizers(network, recipe, precision, new_classes)
        self._objective = objective.to(device)
        self._norms = [one for one in network.modules() if isinstance(one, nn.BatchNorm2d)]
        self._replica: nn.Module = network
        if distributed.is_initialized():
            self._replica = DistributedDataParallel(network, gradient_as_bucket_view=True)

    def step(self, batch: object, rate: float, *, settled: bool) -> Tensor:
        """Learns from one batch, and returns its loss without waiting for the device.

        The loss is not finite if the gradient was not. A batch has one width, so its statistics
        differ from the averages that recognition uses. Once `settled`, batch norm uses those
        averages here too.
        """
        self.network.train()
        for norm in self._norms:
            norm.train(not settled)
        with torch.autocast(self.device.type, self.autocast, self.autocast is not None):
            outputs = self._replica(*self._objective.inputs(batch, self.device))
        loss: Tensor = self._objective(outputs, batch)
        self.network.zero_grad()
        torch.autograd.backward(loss)
        # Gradients are shared by now, so every process reaches the same verdict.
        size = nn.utils.clip_grad_norm_(self.network.parameters(), _LARGEST_GRADIENT)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate * group.get("pace", 1.0)
            optimizer.step()
        return loss.detach() + 0 * size
