"""Rewrites first convolutions for ONNX Runtime.

Its fast int8 kernel needs four channels, and it is slow to move bytes about to give it them.
"""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from nrtr_cli.networks.detector import Detector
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


class PackedDetector(Detector):
    """Computes the same from runs of four pixels, which lie in memory as its channels do."""

    def __init__(self, network: Detector) -> None:
        super().__init__(network.config)
        self.load_state_dict(network.state_dict())
        first: Any = self.eval().get_submodule("convolutions.0.0")
        # From 3 x 3 blocks of 2 x 2 pixels to 6 x 6 pixels, which end a window of two runs.
        by_pixel = first.conv.weight.data.unflatten(1, (2, 2, 3)).permute(0, 4, 1, 5, 2, 3)
        window = functional.pad(by_pixel.reshape(len(by_pixel), 6, 18), (6, 0))
        convolution = nn.Conv2d(12, len(window), (6, 2), (4, 1), bias=False)
        convolution.weight.data = window.reshape(-1, 6, 2, 12).permute(0, 3, 1, 2).contiguous()
        first.conv = nn.Sequential(nn.ZeroPad2d((1, 0, 2, 0)), convolution)

    def blocks(self, pixels: Tensor) -> Tensor:
        return pixels.reshape(*pixels.shape[:2], pixels.shape[2] // 4, 12)
