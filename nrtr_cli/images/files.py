"""Decodes whatever the user has into 8-bit grey or RGB pixels."""

import io
import os
import stat
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Lock
from typing import IO, Any

import numpy as np
from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

from nrtr_cli.arrays import Pixels
from nrtr_cli.errors import ImageError, is_out_of_memory
from nrtr_cli.images import deep_colour, kinds
from nrtr_cli.images.levels import bands, to_eight_bits

MOST_PIXELS = 64_000_000
MOST_PAGES = 1000
_ARRAY_MODES = {"L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B", "I;16N"}
# Where Pillow finds an orientation in a JPEG or a PNG.
_METADATA = {"exif", "xmp", "Raw profile type exif", "XML:com.adobe.xmp"}
# Damaged metadata does not spoil the pixels.
_METADATA_ERRORS = SyntaxError, ValueError, struct.error
# Their further frames are previews, gain maps or layers.
_ONE_PAGE = ("MPO", "PSD")
# A large JPEG is decoded at reduced size, but with no side below this.
_ENOUGH_PIXELS = 640
_READ_WHOLE_BYTES = 1 << 24
_LOADING = Lock()

ImageSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray[Any, Any]


@contextmanager
def named_causes() -> Iterator[None]:
    try:
        yield
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise ImageError(f"the image has more than {MOST_PIXELS:,} pixels") from error
    except ImageError:
        raise
    except Exception as error:  # Pillow's decoders raise errors of many unrelated types
        if is_out_of_memory(error):
            raise ImageError("not enough memory for this image") from error
        if isinstance(error, OSError) and error.errno and error.filename is not None:
            raise ImageError(str(error.strerror).lower()) from error
        raise ImageError(f"the image is cut off or damaged: {error}") from error


def check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise ImageError(f"the image has more than {MOST_PIXELS:,} pixels: {width} x {height}")
    if not width or not height:
        raise ImageError("the image has no pixels")


def _page_index(page: int | None, pages: int) -> int:
    # A page number beside a single image is the user's own, as when a PDF was split up.
    if pages == 1:
        return 0
    if page is None:
        raise ImageError(f"the file has {pages} pages; say which page to read")
    if not isinstance(page, int) or not 1 <= page <= pages:
        raise ImageError(f"there is no page {page!r}: the file has {pages}")
    return page - 1


def orientation_of(image: Image.Image) -> int:
    """As EXIF numbers them; 1 is upright."""
    with suppress(*_METADATA_ERRORS):
        if (orientation := image.getexif().get(deep_colour.ORIENTATION, 1)) in range(2, 9):
            return int(orientation)
    return 1


def upright(image: Image.Image) -> Image.Image:
    image.load()
    may_be_turned = image.format not in ("JPEG", "PNG") or image.info.keys() & _METADATA
    if may_be_turned and orientation_of(image) != 1:
        with suppress(*_METADATA_ERRORS):
            return ImageOps.exif_transpose(image)
    return image


def _pixels_of(image: Image.Image) -> Pixels:
    image = upright(image)
    mode = image.mode
    if image.has_transparency_data and mode[0] not in "IF":
        mode = "RGBA"
    elif mode not in _ARRAY_MODES:
        mode = "L" if mode == "1" else "RGB"

    def array(part: Image.Image) -> np.ndarray[Any, Any]:
        return np.asarray(part if part.mode == mode else part.convert(mode))

    first, *others = bands(image.height, image.width)
    if not others:
        return to_eight_bits(array(image))
    sample = array(image.crop((0, 0, image.width, 1)))
    values = np.empty((image.height, *sample.shape[1:]), sample.dtype)
    for rows in (first, *others):
        values[rows] = array(image.crop((0, rows.start, image.width, rows.stop)))
    return to_eight_bits(values)


class _File:
    """Stays open from page to page, since a GIF's frame is drawn over all before it."""

    def __init__(self, source: str | os.PathLike[str] | bytes) -> None:
        (self._stream, self.piped), self._spent = _open_stream(source), False
        self._image: ImageFile.ImageFile | None
        try:
            self._image = kinds.open_image(self._stream)
            frames = 1 if self._image.format in _ONE_PAGE else getattr(self._image, "n_frames", 1)
        except UnidentifiedImageError:
            self._image, frames = None, 0
        # The frames that are pages, and where only OpenCV can decode them, their sizes.
        self._frames: list[int] = list(range(frames))
        self._sizes: dict[int, tuple[int, int]] = {}
        if self._image is None or self._image.format == "TIFF":
            self._sizes = deep_colour.tiff_pages(self._stream, MOST_PAGES)
            self._frames = list(self._sizes)
        if not self._frames:
            name = "" if isinstance(source, bytes) else os.fsdecode(source)
            raise ImageError(kinds.why_unreadable(self._stream, name))
        if len(self._frames) > MOST_PAGES:
            raise ImageError(f"the file has more than {MOST_PAGES:,} pages")

    def __del__(self) -> None:
        with suppress(AttributeError):
            self._stream.close()

    def __len__(self) -> int:
        return len(self._frames)

    def opened(self, page: int | None) -> ImageFile.ImageFile | None:
        frame = self._frames[_page_index(page, len(self))]
        # An image decodes once, at one size, and a deep one's layout is known only until then.
        if self._spent:
            self._image, self._spent = kinds.open_image(self._stream), False
        if self._image and (len(self) > 1 or frame):
            self._image.seek(frame)
        return self._image

    def content(self) -> bytes:
        self._stream.seek(0)
        return self._stream.read()

    def decode(self, page: int | None, reduce: bool) -> tuple[Pixels, float]:
        frame, image = self._frames[_page_index(page, len(self))], self.opened(page)
        if image is None:
            check_size(*self._sizes[frame])
            return to_eight_bits(deep_colour.decode_deep(self._stream, frame)), 1.0
        check_size(*image.size)
        if deep_colour.is_deep_colour(image):
            self._spent = True
            shallow = Image.fromarray(to_eight_bits(deep_colour.decode_deep(self._stream, frame)))
            # OpenCV has turned a TIFF already.
            if image.format == "PNG":
                shallow.info["exif"] = image.getexif().tobytes()
            return _pixels_of(shallow), 1.0
        full_width = image.width
        if image.format in ("JPEG", "MPO") and min(image.size) >= 2 * _ENOUGH_PIXELS:
            self._spent = True
            if reduce:
                image.draft(None, (_ENOUGH_PIXELS, _ENOUGH_PIXELS))
        scale = full_width / image.width
        return _pixels_of(image), scale


def _open_stream(source: str | os.PathLike[str] | bytes) -> tuple[IO[bytes], bytes | None]:
    """Also the content of a pipe, which cannot be read again."""
    piped = None
    # Reading it whole serves pipes too, and is faster than many small reads.
    if not isinstance(source, bytes):
        with open(source, "rb", buffering=0) as file:
            status = os.fstat(file.fileno())
            if status.st_size > _READ_WHOLE_BYTES:
                return open(source, "rb"), None
            if stat.S_ISCHR(status.st_mode) or stat.S_ISBLK(status.st_mode):
                raise ImageError("a device, not an image file")
            source = file.readall()
            piped = None if stat.S_ISREG(status.st_mode) else source
    if not source:
        raise ImageError("the file is empty")
    return io.BytesIO(source), piped


def frame_index(image: Image.Image, page: int | None) -> int:
    """Of the given page of an opened image, or of the one that it is at."""
    with named_causes(), _LOADING:
        return image.tell() if page is None else _page_index(page, getattr(image, "n_frames", 1))


def snapshot(image: Image.Image, page: int | None) -> Image.Image:
    """A loaded copy of the given page, or of the one that `image` is at."""
    index = frame_index(image, page)
    # An opened image has one file position, whichever thread loads it.
    with named_causes(), _LOADING:
        current = image.tell()
        try:
            if index != current:
                image.seek(index)
            check_size(*image.size)
            return image.copy()
        finally:
            if image.tell() != current:
                image.seek(current)


class Picture:
    """The pages of a file, or an image in memory. It keeps the page that was decoded last."""

    def __init__(self, source: ImageSource) -> None:
        self._source: _File | Image.Image | np.ndarray[Any, Any]
        # What gives the same picture again.
        self.source = source
        if isinstance(source, str | os.PathLike | bytes):
            with named_causes():
                self._source = _File(source)
            self.source = self._source.piped or source
        elif isinstance(source, Image.Image | np.ndarray):
            self._source = source
        else:
            raise TypeError(
                f"Expected a path, bytes, PIL image or array, not {type(source).__name__}"
            )
        self.page_count = len(self._source) if isinstance(self._source, _File) else 1
        self._kept: tuple[object, tuple[Pixels, float]] | None = None

    def pixels(self, page: int | None = None, *, reduce: bool = False) -> tuple[Pixels, float]:
        """The pixels, and how many pixels of the original each stands for along a side."""
        if not self._kept or self._kept[0] != (page, reduce):
            self._kept = None
            with named_causes():
                self._kept = (page, reduce), self._decode(page, reduce)
        return self._kept[1]

    def opened(self, page: int) -> Image.Image | None:
        """A file's page as Pillow has it, if Pillow can decode it."""
        return self._source.opened(page) if isinstance(self._source, _File) else None

    def content(self) -> bytes:
        assert isinstance(self._source, _File)
        return self._source.content()

    def _decode(self, page: int | None, reduce: bool) -> tuple[Pixels, float]:
        source = self._source
        if isinstance(source, _File):
            return source.decode(page, reduce)
        if isinstance(source, Image.Image):
            return _pixels_of(snapshot(source, page)), 1.0
        if source.ndim not in (2, 3) or source.shape[2:] > (4,) or source.dtype.kind not in "biuf":
            raise ImageError(
                "an array must hold numbers as (height, width) or (height, width, 1 to 4"
                f" channels), not {source.dtype} as {source.shape}"
            )
        check_size(source.shape[1], source.shape[0] if source.size else 0)
        return to_eight_bits(source), 1.0


def require_several(images: object) -> None:
    """One image can be iterated over too, as characters, bytes or rows of pixels."""
    shape: tuple[int, ...] = images.shape if isinstance(images, np.ndarray) else ()
    if isinstance(images, str | bytes) or len(shape) == 2 or (len(shape) == 3 and shape[-1] <= 4):
        raise TypeError("read_many takes several images; for one, call read")


def load_image(source: ImageSource) -> Pixels:
    return Picture(source).pixels(reduce=True)[0]


def encode_png(pixels: Pixels) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG", compress_level=1)
    return content.getvalue()
