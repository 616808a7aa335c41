"""The detector: a small U-shaped network that marks the core of each piece of text."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from nrtr_cli.config import DetectorConfig
from nrtr_cli.networks.network import Convolution

_HEAD_CHANNELS = 24


class Detector(nn.Module):
    def __init__(self, config: DetectorConfig) -> None:
        super().__init__()
        self.config, channels = config, config.channels
        # Each 2x2 block of pixels enters as twelve channels, so the first level has stride 4.
        self.convolutions = nn.ModuleList(
            nn.Sequential(
                Convolution(inputs, outputs, (2, 2)),
                *(
                    Convolution(outputs, outputs, (1, 1))
                    for _ in range(1 + (outputs == channels[-1]))
                ),
            )
            for inputs, outputs in pairwise((12, *channels))
        )
        self.ascent = nn.ModuleList(
            Convolution(coarse, fine, (1, 1)) for fine, coarse in pairwise(channels)
        )
        self.merge = Convolution(channels[0], _HEAD_CHANNELS, (1, 1))
        self.head = nn.Conv2d(_HEAD_CHANNELS, 8, 1)

    def blocks(self, pixels: Tensor) -> Tensor:
        count, rows, columns, _ = pixels.shape
        return pixels.reshape(count, rows // 2, 2, columns // 2, 6).transpose(2, 3).flatten(3)

    def forward(self, pixels: Tensor) -> Tensor:
        """From RGB bytes (image, row, column, channel) to two maps at half the size.

        They hold the log-odds of a core, and the logarithm of the text's thickness over 16 px.
        """
        maps, levels = (self.blocks(pixels).float() * (1 / 64) - 2).permute(0, 3, 1, 2), []
        for level in self.convolutions:
            levels.append(maps := level(maps))
        for ascend, finer in zip(self.ascent[::-1], levels[-2::-1], strict=True):
            maps = finer + functional.interpolate(ascend(maps), scale_factor=2)
        return functional.pixel_shuffle(self.head(self.merge(maps)).float(), 2)
