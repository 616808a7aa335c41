"""Muon and Adam, and the learning-rate schedule."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, distributed

from nrtr_cli.model.network import Nrtr
from nrtr_cli.training.recipe import Recipe

_MOMENTUM = 0.95
# Keller Jordan's coefficients: five rounds bring every singular value near 1.
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
# At the rate that suits learned weights, a new class needs more steps than a short run has.
_NEW_CLASS_PACE = 4.0


def orthogonalize(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalize(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = (matrix / (matrix.norm() + 1e-7)).contiguous()
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=linear)
    return matrix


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
        updates = []
        for index, parameter in enumerate(group["params"]):
            state = self.state[parameter]
            if not state:
                state["momentum"] = torch.zeros_like(parameter)
            momentum = state["momentum"].lerp_(parameter.grad, 1 - _MOMENTUM)
            update = torch.empty(parameter.shape, dtype=self._precision, device=parameter.device)
            if index % world == rank:
                nesterov = parameter.grad.lerp(momentum, _MOMENTUM).flatten(1).to(self._precision)
                # This scale gives updates the size of Adam's, so one rate serves both.
                scale = 0.2 * math.sqrt(max(nesterov.shape))
                torch.mul(orthogonalize(nesterov), scale, out=update.flatten(1))
            updates.append(update)
        if shared:
            sends = [
                distributed.broadcast(u, i % world, async_op=True) for i, u in enumerate(updates)
            ]
            for send in sends:
                send.wait()
        for parameter, update in zip(group["params"], updates, strict=True):
            parameter.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=group["lr"])


def make_optimizers(
    network: Nrtr, recipe: Recipe, precision: torch.dtype, new_classes: bool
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
        elif parameter.ndim < 2 or "convolutions.0." in name:
            others.append(parameter)
        else:
            matrices.append(parameter)
    groups: list[dict[str, Any]] = [
        {"params": others},
        {"params": heads, "pace": _NEW_CLASS_PACE if new_classes else 1.0},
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
