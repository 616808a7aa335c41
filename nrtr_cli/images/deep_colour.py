"""Colour of more than 8 bits, which Pillow cuts to its top byte or cannot open."""

from typing import IO, Any

import cv2
import numpy as np
from PIL import ImageFile, TiffImagePlugin

from nrtr_cli.errors import ImageError

_TIFF_STARTS = (b"II*\0", b"MM\0*")
_WIDTH, _HEIGHT = 256, 257


def is_deep_colour(image: ImageFile.ImageFile) -> bool:
    if image.mode not in ("RGB", "RGBA") or not image.tile:
        return False
    layout: Any = image.tile[0].args
    return (
        layout[1] > 255
        if image.tile[0].codec_name == "ppm"
        else ";16" in str(layout) and image.format != "BMP"
    )


def tiff_page_sizes(file: IO[bytes], most: int) -> list[tuple[int, int]]:
    """Empty unless the file is a TIFF."""
    file.seek(0)
    header = file.read(8)
    if not header.startswith(_TIFF_STARTS):
        return []
    tags, sizes = TiffImagePlugin.ImageFileDirectory_v2(header), list[tuple[int, int]]()
    while tags.next and len(sizes) <= most:
        file.seek(tags.next)
        tags.load(file)
        sizes.append((tags[_WIDTH], tags[_HEIGHT]))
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
