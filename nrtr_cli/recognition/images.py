"""Decodes whatever the user has into 8-bit grey or RGB pixels."""

import io
import math
import os
import stat
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO, Any

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from nrtr_cli.arrays import Pixels
from nrtr_cli.errors import ImageError
from nrtr_cli.recognition.levels import to_eight_bits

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

# Oversized and damaged files get errors of our own.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")

ImageSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray[Any, Any]


@dataclass(frozen=True)
class Region:
    """A part of an image, in pixels of the image as it is displayed.

    `box` is left, top, right, bottom. `quad` is four (x, y) corners, clockwise from the
    text's top left. `page` counts from 1.
    """

    image: ImageSource
    box: Sequence[float] | None = None
    quad: Sequence[Sequence[float]] | None = None
    page: int | None = None


class SeveralPagesError(ImageError):
    def __init__(self, pages: int) -> None:
        super().__init__(pages)
        self.pages = pages

    def __str__(self) -> str:
        return f"the file has {self.pages} pages; say which page to read"


def _open_file(source: str | os.PathLike[str] | bytes) -> IO[bytes]:
    if isinstance(source, bytes):
        content = source
    else:
        file = open(source, "rb")  # noqa: SIM115
        status = os.fstat(file.fileno())
        if status.st_size or not stat.S_ISREG(status.st_mode):
            return file
        file.close()
        content = b""
    if not content:
        raise ImageError("the file is empty")
    return io.BytesIO(content)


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


def _check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise ImageError(f"the image has more than {MOST_PIXELS:,} pixels: {width} x {height}")
    if not width or not height:
        raise ImageError("the image has no pixels")


def _turn_to_page(image: Image.Image, page: int | None) -> None:
    # The further frames of a camera's JPEG are previews and gain maps.
    pages = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    if pages > MOST_PAGES:
        raise ImageError(f"the file has more than {MOST_PAGES:,} pages")
    if page is None:
        if pages > 1:
            raise SeveralPagesError(pages)
    elif 1 <= page <= pages:
        image.seek(page - 1)
    else:
        raise ImageError(f"there is no page {page}: the file has {pages}")


def _pixels_of(image: Image.Image) -> Pixels:
    """May turn `image` in place."""
    _check_size(*image.size)
    image.load()
    if image.format not in ("JPEG", "PNG") or image.info.keys() & {"exif", "xmp"}:
        ImageOps.exif_transpose(image, in_place=True)
    deep = image.mode[0] in "IF"
    if image.has_transparency_data and not deep:
        image = image.convert("RGBA")
    elif image.mode not in _ARRAY_MODES:
        image = image.convert("L" if image.mode == "1" else "RGB")
    return to_eight_bits(np.asarray(image))


def load_scaled(source: ImageSource, page: int | None, reduce: bool) -> tuple[Pixels, float]:
    """The pixels, and how many pixels of the original each stands for along a side."""
    if isinstance(source, np.ndarray):
        if source.ndim not in (2, 3) or source.shape[2:] > (4,) or source.dtype.kind not in "biuf":
            raise ImageError(
                "an array must hold numbers as (height, width) or (height, width, 1 to 4"
                f" channels), not {source.dtype} as {source.shape}"
            )
        _check_size(source.shape[1], source.shape[0] if source.size else 0)
        return to_eight_bits(source), 1.0
    if not isinstance(source, str | os.PathLike | bytes | Image.Image):
        raise TypeError(f"Expected a path, bytes, PIL image or array, not {type(source).__name__}")
    with _named_causes(), ExitStack() as files:
        if isinstance(source, Image.Image):
            _check_size(*source.size)
            return _pixels_of(source.copy()), 1.0
        image = Image.open(files.enter_context(_open_file(source)), formats=_FORMATS)
        _turn_to_page(image, page)
        _check_size(*image.size)
        full_width = image.width
        if reduce and min(image.size) >= 2 * _ENOUGH_PIXELS:
            image.draft(None, (_ENOUGH_PIXELS, _ENOUGH_PIXELS))
        scale = full_width / image.width
        return _pixels_of(image), scale


def load_image(source: ImageSource) -> Pixels:
    return load_scaled(source, None, reduce=True)[0]


def _numbers(values: object, count: int, problem: str) -> Pixels:
    try:
        numbers = np.array(values, np.float32).reshape(count)
    except (ValueError, TypeError, OverflowError) as error:
        raise ImageError(problem) from error
    if not (np.abs(numbers) < 1e6).all():
        raise ImageError(problem)
    return numbers


def cut_region(pixels: Pixels, region: Region) -> Pixels:
    height, width = pixels.shape[:2]
    if region.quad is not None:
        corners = _numbers(region.quad, 8, "a quad is four corners, each [x, y]").reshape(4, 2)
        top, right, bottom, left = np.hypot(*(corners - np.roll(corners, -1, 0)).T).tolist()
        size = round(max(top, bottom)), round(max(left, right))
        if (corners.min(0) >= (width, height)).any() or (corners.max(0) <= 0).any():
            raise ImageError(f"the quad lies outside the {width} x {height} image")
        if cv2.contourArea(corners, oriented=True) < 1 or not cv2.isContourConvex(corners):
            raise ImageError("the quad's corners must go clockwise around an area")
        _check_size(*size)
        upright = np.array([(0, 0), (size[0], 0), size, (0, size[1])], np.float32)
        matrix = cv2.getPerspectiveTransform(corners - 0.5, upright - 0.5)
        return cv2.warpPerspective(pixels, matrix, size, borderMode=cv2.BORDER_REPLICATE)
    if region.box is None:
        return pixels
    left, top, right, bottom = _numbers(region.box, 4, "a box is [left, top, right, bottom]")
    if right <= left or bottom <= top:
        raise ImageError("a box is [left, top, right, bottom], and this one has no area")
    rows = slice(max(0, math.floor(top)), max(0, math.ceil(bottom)))
    columns = slice(max(0, math.floor(left)), max(0, math.ceil(right)))
    if not pixels[rows, columns].size:
        raise ImageError(f"the box lies outside the {width} x {height} image")
    return pixels[rows, columns]


def encode_png(pixels: Pixels) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG", compress_level=1)
    return content.getvalue()
