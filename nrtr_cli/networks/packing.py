"""Rewrites the first convolution for ONNX Runtime, whose fast int8 kernel needs four channels."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from nrtr_cli.networks.network import Convolution, Nrtr


class _PackedConvolution(nn.Module):
    """Takes each four pixels of a row as channels, and gives two columns of output for them."""

    def __init__(self, first: Convolution) -> None:
        super().__init__()
        fused: Any = nn.utils.fuse_conv_bn_eval(first.conv, first.norm)
        # Where the two columns' 3x3 kernels lie in a window of eight pixels.
        kernels = torch.cat([functional.pad(fused.weight.data, (at, 5 - at)) for at in (3, 5)])
        self.weight = nn.Parameter(kernels.reshape(-1, 3, 2, 4).permute(0, 3, 1, 2))
        self.bias = nn.Parameter(fused.bias.data.repeat(2))

    def forward(self, maps: Tensor) -> Tensor:
        packed = maps.reshape(maps.shape[0], maps.shape[2], -1, 4).permute(0, 3, 1, 2)
        padded = functional.pad(packed, (1, 0, 1, 1))
        pairs = functional.relu(functional.conv2d(padded, self.weight, self.bias, (2, 1)))
        rows = pairs.permute(0, 2, 3, 1)
        return rows.reshape(*rows.shape[:2], -1, len(self.bias) // 2).permute(0, 3, 1, 2)


def with_packed_input(network: Nrtr) -> Nrtr:
    """A copy that computes the same; `network` must be in eval mode."""
    packed = deepcopy(network)
    first: Any = packed.transform.convolutions[0]
    widths = network.config.preprocessing.widths
    if first.conv.stride == (2, 2) and not any(width % 4 for width in widths):
        packed.transform.convolutions[0] = _PackedConvolution(first)
    return packed
