"""Colour of more than 8 bits, which Pillow cuts to its top byte or cannot open."""

from typing import IO, Any

import cv2
import numpy as np
from PIL import ImageFile, TiffImagePlugin

from nrtr_cli.errors import ImageError

_TIFF_STARTS, _BIG_TIFF_STARTS = (b"II*\0", b"MM\0*"), (b"II+\0", b"MM\0+")
_KIND, _WIDTH, _HEIGHT, ORIENTATION = 254, 256, 257, 274
# The bits of a frame's kind that mark a thumbnail and a mask.
_NO_PAGE = 0b101


def is_deep_colour(image: ImageFile.ImageFile) -> bool:
    if image.mode not in ("RGB", "RGBA") or not image.tile:
        return False
    layout: Any = image.tile[0].args
    return (
        layout[1] > 255
        if image.tile[0].codec_name == "ppm"
        else ";16" in str(layout) and image.format != "BMP"
    )


def tiff_pages(file: IO[bytes], most: int) -> dict[int, tuple[int, int]]:
    """The size of each frame that is a page; empty unless the file is a TIFF."""
    file.seek(0)
    header = file.read(16)
    if not header.startswith(_TIFF_STARTS + _BIG_TIFF_STARTS):
        return {}
    tags = TiffImagePlugin.ImageFileDirectory_v2(
        header[: 8 if header.startswith(_TIFF_STARTS) else 16]
    )
    sizes, seen = dict[int, tuple[int, int]](), set[int]()
    while tags.next and tags.next not in seen and len(sizes) <= most:
        seen.add(tags.next)
        file.seek(tags.next)
        tags.load(file)
        if not tags.get(_KIND, 0) & _NO_PAGE:
            sizes[len(seen) - 1] = tags[_WIDTH], tags[_HEIGHT]
    return sizes


def decode_deep(file: IO[bytes], index: int) -> np.ndarray[Any, Any]:
    """One page as RGB or RGBA, at its own depth."""
    file.seek(0)
    content = np.frombuffer(file.read(), np.uint8)
    decoded, pages = cv2.imdecodemulti(content, cv2.IMREAD_UNCHANGED, range=(index, index + 1))
    if not decoded:
        raise ImageError("the image is cut off or damaged")
    values = pages[0]
    return values if values.ndim == 2 else values[..., [2, 1, 0, 3][: values.shape[2]]]
