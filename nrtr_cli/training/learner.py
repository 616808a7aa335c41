"""A network with its optimizers: one step of learning at a time."""

import torch
from torch import Tensor, distributed, nn
from torch.nn.parallel import DistributedDataParallel

from nrtr_cli.alphabet import Alphabet
from nrtr_cli.networks.network import Nrtr
from nrtr_cli.runtime.torch_engine import has_bfloat16
from nrtr_cli.training.batches import Batch
from nrtr_cli.training.loss import Loss, send
from nrtr_cli.training.optimizers import make_optimizers
from nrtr_cli.training.recipe import Recipe

_LARGEST_GRADIENT = 2.0


class Learner:
    def __init__(
        self, network: Nrtr, recipe: Recipe, device: torch.device, *, new_classes: bool = False
    ) -> None:
        self.network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.device = device
        self.autocast = torch.bfloat16 if has_bfloat16(device) else None
        precision = self.autocast or torch.float32
        self.optimizers = make_optimizers(network, recipe, precision, new_classes)
        alphabet = Alphabet(network.config.alphabet)
        self._loss = Loss(alphabet, recipe.label_smoothing, recipe.ctc_weight).to(device)
        self._replica: nn.Module = network
        if distributed.is_initialized():
            self._replica = DistributedDataParallel(network, gradient_as_bucket_view=True)

    def step(self, batch: Batch, rate: float, *, settled: bool) -> Tensor:
        """Learns from one batch, and returns its loss without waiting for the device.

        The loss is not finite if the gradient was not. A batch has one width, so its statistics
        differ from the averages that recognition uses. Once `settled`, batch norm uses those
        averages here too.
        """
        self.network.train().transform.train(not settled)
        pixels, (means, deviations), tokens = (
            send(array, self.device) for array in (batch.pixels, batch.moments, batch.crops.tokens)
        )
        with torch.autocast(self.device.type, self.autocast, self.autocast is not None):
            encoded, decoded = self._replica((pixels - means) / deviations, tokens)
        loss: Tensor = self._loss(encoded, decoded, batch)
        self.network.zero_grad()
        torch.autograd.backward(loss)
        # Gradients are shared by now, so every process reaches the same verdict.
        norm = nn.utils.clip_grad_norm_(self.network.parameters(), _LARGEST_GRADIENT)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate * group.get("pace", 1.0)
            optimizer.step()
        return loss.detach() + 0 * norm
