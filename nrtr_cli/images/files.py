"""Decodes whatever the user has into 8-bit grey or RGB pixels."""

import io
import os
import stat
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import IO, Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from nrtr_cli.arrays import Pixels
from nrtr_cli.errors import ImageError
from nrtr_cli.images import deep_colour
from nrtr_cli.images.levels import to_eight_bits

MOST_PIXELS = 64_000_000
MOST_PAGES = 1000
# Named, because Pillow would also hand EPS files to Ghostscript.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF")
_FORMAT_NAMES = "PNG, JPEG, WebP, AVIF, TIFF, BMP, GIF or PNM"
_SUFFIXES = "png apng jpg jpeg jpe jfif webp avif tif tiff bmp gif pnm pbm pgm ppm pfm"
IMAGE_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())
_ARRAY_MODES = {"L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B", "I;16N"}
# A large JPEG is decoded at reduced size, but with no side below this.
_ENOUGH_PIXELS = 640
_READ_WHOLE_BYTES = 1 << 24
_LOADING = Lock()

# Oversized and damaged files get errors of our own.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")

ImageSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray[Any, Any]


class SeveralPagesError(ImageError):
    def __init__(self, pages: int) -> None:
        super().__init__(pages)
        self.pages = pages

    def __str__(self) -> str:
        return f"the file has {self.pages} pages; say which page to read"


def _open_file(source: str | os.PathLike[str] | bytes) -> IO[bytes]:
    # Reading it whole serves pipes too, and is faster than many small reads.
    if not isinstance(source, bytes):
        with open(source, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            if status.st_size > _READ_WHOLE_BYTES:
                return open(source, "rb")
            if stat.S_ISCHR(status.st_mode) or stat.S_ISBLK(status.st_mode):
                raise ImageError("a device, not an image file")
            source = file.readall()
    if not source:
        raise ImageError("the file is empty")
    return io.BytesIO(source)


@contextmanager
def _named_causes() -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError as error:
        raise ImageError(f"not a {_FORMAT_NAMES} image, or its header is damaged") from error
    except Image.DecompressionBombError as error:
        raise ImageError(f"the image has more than {MOST_PIXELS:,} pixels") from error
    except ImageError:
        raise
    except Exception as error:  # Pillow's decoders raise errors of many unrelated types
        if isinstance(error, OSError) and error.errno and error.filename is not None:
            raise ImageError(str(error.strerror).lower()) from error
        raise ImageError(f"the image is cut off or damaged: {error}") from error


def check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise ImageError(f"the image has more than {MOST_PIXELS:,} pixels: {width} x {height}")
    if not width or not height:
        raise ImageError("the image has no pixels")


def _page_index(page: int | None, pages: int) -> int:
    if pages > MOST_PAGES:
        raise ImageError(f"the file has more than {MOST_PAGES:,} pages")
    # A page number beside a single image is the user's own, as when a PDF was split up.
    if pages == 1:
        return 0
    if page is None:
        raise SeveralPagesError(pages)
    if not isinstance(page, int) or not 1 <= page <= pages:
        raise ImageError(f"there is no page {page!r}: the file has {pages}")
    return page - 1


def _pixels_of(image: Image.Image) -> Pixels:
    """May turn `image` in place."""
    image.load()
    if image.format not in ("JPEG", "PNG") or image.info.keys() & {"exif", "xmp"}:
        # Damaged metadata does not spoil the pixels.
        with suppress(SyntaxError, ValueError, struct.error):
            ImageOps.exif_transpose(image, in_place=True)
    deep = image.mode[0] in "IF"
    if image.has_transparency_data and not deep:
        image = image.convert("RGBA")
    elif image.mode not in _ARRAY_MODES:
        image = image.convert("L" if image.mode == "1" else "RGB")
    return to_eight_bits(np.asarray(image))


def _decode(file: IO[bytes], page: int | None, reduce: bool) -> tuple[Pixels, float]:
    try:
        image = Image.open(file, formats=_FORMATS)
    except UnidentifiedImageError:
        if not (sizes := deep_colour.tiff_page_sizes(file, MOST_PAGES)):
            raise
        index = _page_index(page, len(sizes))
        check_size(*sizes[index])
        return to_eight_bits(deep_colour.decode_deep(file, index)), 1.0
    # The further frames of a camera's JPEG are previews and gain maps.
    index = _page_index(page, 1 if image.format == "MPO" else getattr(image, "n_frames", 1))
    if index:
        image.seek(index)
    check_size(*image.size)
    if deep_colour.is_deep_colour(image):
        upright = Image.fromarray(to_eight_bits(deep_colour.decode_deep(file, index)))
        # OpenCV has turned a TIFF already; a PNG keeps its orientation in `info`.
        upright.info = {"exif": image.info["exif"]} if "exif" in image.info else {}
        return _pixels_of(upright), 1.0
    full_width = image.width
    if reduce and min(image.size) >= 2 * _ENOUGH_PIXELS:
        image.draft(None, (_ENOUGH_PIXELS, _ENOUGH_PIXELS))
    scale = full_width / image.width
    return _pixels_of(image), scale


def snapshot(image: Image.Image, page: int | None) -> Image.Image:
    """A loaded copy of the given page, or of the one that `image` is at."""
    # An opened image has one file position, whichever thread loads it.
    with _named_causes(), _LOADING:
        current = image.tell()
        try:
            if page is not None and (pages := getattr(image, "n_frames", 1)) > 1:
                image.seek(_page_index(page, pages))
            check_size(*image.size)
            return image.copy()
        finally:
            if image.tell() != current:
                image.seek(current)


def load_scaled(source: ImageSource, page: int | None, reduce: bool) -> tuple[Pixels, float]:
    """The pixels, and how many pixels of the original each stands for along a side."""
    if isinstance(source, np.ndarray):
        if source.ndim not in (2, 3) or source.shape[2:] > (4,) or source.dtype.kind not in "biuf":
            raise ImageError(
                "an array must hold numbers as (height, width) or (height, width, 1 to 4"
                f" channels), not {source.dtype} as {source.shape}"
            )
        check_size(source.shape[1], source.shape[0] if source.size else 0)
        return to_eight_bits(source), 1.0
    if not isinstance(source, str | os.PathLike | bytes | Image.Image):
        raise TypeError(f"Expected a path, bytes, PIL image or array, not {type(source).__name__}")
    with _named_causes():
        if isinstance(source, Image.Image):
            return _pixels_of(snapshot(source, page)), 1.0
        with _open_file(source) as file:
            return _decode(file, page, reduce)


def load_image(source: ImageSource) -> Pixels:
    return load_scaled(source, None, reduce=True)[0]


def encode_png(pixels: Pixels) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG", compress_level=1)
    return content.getvalue()
