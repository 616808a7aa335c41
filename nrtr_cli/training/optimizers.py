"""Muon and Adam, and the learning-rate schedule."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, distributed

from nrtr_cli.training.recipe import Recipe

_MOMENTUM = 0.95
# Keller Jordan's coefficients: five rounds bring every singular value near 1.
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
# At the rate that suits learned weights, a new class needs more steps than a short run has.
_NEW_CLASS_PACE, _NEW_CLASS_RATE = 4.0, 2.5e-3


def orthogonalize(matrices: Tensor) -> Tensor:
    """Of a stack of matrices."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrices = (matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)).contiguous()
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=linear)
    return matrices


class Muon(torch.optim.Optimizer):
    """Unlike torch's, it takes convolutions, can work in fp32, and shares out its work."""

    def __init__(self, parameters: list[Tensor], decay: float, precision: torch.dtype) -> None:
        # In order of size, so that dealing them out gives each process a like share.
        super().__init__(sorted(parameters, key=Tensor.numel), {"lr": 0.0, "weight_decay": decay})
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        shared = distributed.is_initialized()
        rank, world = (distributed.get_rank(), distributed.get_world_size()) if shared else (0, 1)
        (group,) = self.param_groups
        parameters = group["params"]
        for parameter in parameters:
            if not self.state[parameter]:
                self.state[parameter]["momentum"] = torch.zeros_like(parameter)
        torch._foreach_lerp_(self._momenta(parameters), _gradients(parameters), 1 - _MOMENTUM)
        stacks = [
            (owner, stack)
            for owner in range(world)
            for stack in _by_shape(parameters[owner::world])
        ]
        updates = [self._updates(stack, computed=owner == rank) for owner, stack in stacks]
        if shared:
            pairs = zip(stacks, updates, strict=True)
            sent = [distributed.broadcast(u, owner, async_op=True) for (owner, _), u in pairs]
            for sending in filter(None, sent):
                sending.wait()
        torch._foreach_mul_(parameters, 1 - group["lr"] * group["weight_decay"])
        for (_, stack), update in zip(stacks, updates, strict=True):
            torch._foreach_sub_(stack, update.to(stack[0].dtype).unbind(), alpha=group["lr"])

    def _momenta(self, parameters: list[Tensor]) -> list[Tensor]:
        return [self.state[parameter]["momentum"] for parameter in parameters]

    def _updates(self, stack: list[Tensor], *, computed: bool) -> Tensor:
        """For parameters of one shape; empty, for another process to fill, unless `computed`."""
        updates = stack[0].new_empty((len(stack), *stack[0].shape), dtype=self._precision)
        if computed:
            nesterov = torch._foreach_lerp(_gradients(stack), self._momenta(stack), _MOMENTUM)
            matrices = torch.stack(nesterov).flatten(2).to(self._precision)
            # This scale gives updates the size of Adam's, so one rate serves both.
            scale = 0.2 * math.sqrt(max(matrices.shape[1:]))
            torch.mul(orthogonalize(matrices), scale, out=updates.flatten(2))
        return updates


def _gradients(parameters: list[Any]) -> list[Tensor]:
    return [parameter.grad for parameter in parameters]


def _by_shape(parameters: list[Tensor]) -> list[list[Tensor]]:
    shapes = dict.fromkeys(parameter.shape for parameter in parameters)
    return [[one for one in parameters if one.shape == shape] for shape in shapes]


def make_optimizers(
    network: torch.nn.Module, recipe: Recipe, precision: torch.dtype, new_classes: bool
) -> list[torch.optim.Optimizer]:
    """A group with a `pace` learns at that multiple of the schedule's rate."""
    if recipe.optimizer == "adam":
        return [torch.optim.Adam(network.parameters(), betas=(0.9, 0.98), eps=1e-9, fused=True)]
    matrices: list[Tensor] = []
    heads: list[Tensor] = []
    others: list[Tensor] = []
    for name, parameter in network.named_parameters():
        if "head" in name or "embedding" in name:
            heads.append(parameter)
        elif parameter.ndim < 2 or "transform.convolutions.0." in name:
            others.append(parameter)
        else:
            matrices.append(parameter)
    pace = min(_NEW_CLASS_PACE, max(1.0, _NEW_CLASS_RATE / recipe.learning_rate))
    groups: list[dict[str, Any]] = [
        {"params": others},
        {"params": heads, "pace": pace if new_classes else 1.0},
    ]
    return [
        Muon(matrices, recipe.weight_decay, precision),
        torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
    ]


def learning_rate(recipe: Recipe, step: int, progress: float) -> float:
    """The rate for `step`, counted from 1, when `progress` of the run is done."""
    warmed = step / recipe.warmup_steps
    # Adam follows the Transformer's schedule; Muon stays flat, so that a run can go on.
    level = min(warmed, warmed**-0.5 if recipe.optimizer == "adam" else 1.0)
    left = (1 - progress) / recipe.decay_share if recipe.decay_share else 1.0
    return recipe.learning_rate * level * min(1.0, max(0.0, left))
