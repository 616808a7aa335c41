"""An image file's page as a PDF's page that looks the same."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from pikepdf import Array, Dictionary, Name, Page, Pdf, Stream
from PIL import ExifTags, Image, ImageCms, TiffImagePlugin

from nrtr_cli.arrays import Floats
from nrtr_cli.images.files import (
    MOST_PIXELS,
    Picture,
    check_size,
    named_causes,
    orientation_of,
    upright,
)

_POINTS_PER_INCH, _USUAL_DPI, _PLAUSIBLE_DPI = 72, 96, range(20, 10_000)
# In points; viewers refuse a longer side.
_LONGEST_SIDE = 14_400
_DEVICE_SPACES = {1: Name.DeviceGray, 3: Name.DeviceRGB, 4: Name.DeviceCMYK}
_PROFILE_CHANNELS = {"GRAY": 1, "RGB ": 3, "CMYK": 4}
_PNG_MODES = ("1", "L", "I;16", "P", "RGB")
_MARKER, _START_OF_SCAN, _END_OF_IMAGE = re.compile(b"\xff([^\xff\0])"), b"\xda", b"\xff\xd9"
# Comments, and all application segments but JFIF's, ICC's and Adobe's.
_PRIVATE_MARKERS = {bytes([code]) for code in (0xFE, 0xE1, *range(0xE3, 0xEE), 0xEF)}
_HARMLESS_TAGS = {
    ExifTags.Base[name] for name in ("Orientation", "XResolution", "YResolution", "ResolutionUnit")
}
# For each EXIF orientation, the matrix that shows the stored image upright in the unit square.
_UPRIGHT = {
    1: "1 0 0 1 0 0",
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}


def add_image_page(pdf: Pdf, picture: Picture, number: int, *, sound: bool) -> tuple[Page, Floats]:
    """Also gives the matrix from shares of the image's sides to points.

    `sound` says that the page is known to decode.
    """
    with named_causes():
        image = picture.opened(number) or Image.fromarray(picture.pixels(number)[0])
        # First, since Pillow forgets a TIFF's orientation as it loads it.
        across, down = _resolution(image)
        stream, turn = _stream(pdf, picture, number, image, sound)
    width, height = int(stream.Width), int(stream.Height)
    if turn > 4:
        width, height = height, width
    sides = np.array([width / across, height / down]) * _POINTS_PER_INCH
    wide, high = (sides * min(1, _LONGEST_SIDE / sides.max())).round(4).clip(0.01).tolist()
    drawing = f"{wide:f} 0 0 {high:f} 0 0 cm {_UPRIGHT[turn]} cm /Scan Do"
    page = Dictionary(
        Type=Name.Page,
        MediaBox=[0, 0, wide, high],
        Resources=Dictionary(XObject=Dictionary(Scan=stream)),
        Contents=pdf.make_stream(drawing.encode()),
    )
    pdf.pages.append(Page(pdf.make_indirect(page)))
    return pdf.pages[-1], np.array([[wide, 0], [0, -high], [0, high]])


def _resolution(image: Image.Image) -> tuple[float, float]:
    """A fax has fewer rows than columns to the inch."""
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        # PNG counts dots to the metre, which leaves 300 dpi as 299.9994.
        across, down = (round(float(dpi), 1) for dpi in image.info["dpi"])
        if int(across) in _PLAUSIBLE_DPI and int(down) in _PLAUSIBLE_DPI:
            return (down, across) if orientation_of(image) > 4 else (across, down)
    return _USUAL_DPI, _USUAL_DPI


def _stream(
    pdf: Pdf, picture: Picture, number: int, image: Image.Image, sound: bool
) -> tuple[Stream, int]:
    """With the orientation that is left to apply."""
    profile = image.info.get("icc_profile")
    if sound or image.width * image.height > MOST_PIXELS:
        if image.format in ("JPEG", "MPO"):
            return _jpeg(pdf, image, picture.content()), orientation_of(image)
        is_plain = not (image.has_transparency_data or image.info.get("interlace"))
        if image.format == "PNG" and picture.page_count == 1 and is_plain:
            return _png(pdf, picture.content(), profile), orientation_of(image)
    check_size(*image.size)
    if image.mode[0] in "IF" and image.mode != "I;16":
        # These have no one way of being shown.
        image = Image.fromarray(picture.pixels(number)[0])
    return _lossless(pdf, upright(image), profile), 1


def _image(pdf: Pdf, data: bytes, size: tuple[int, int], bits: int, **entries: Any) -> Stream:
    return pdf.make_stream(
        data,
        Type=Name.XObject,
        Subtype=Name.Image,
        Width=size[0],
        Height=size[1],
        BitsPerComponent=bits,
        **entries,
    )


def _colour_space(pdf: Pdf, channels: int, profile: bytes | None) -> Array | Name:
    with suppress(OSError):
        space = profile and ImageCms.ImageCmsProfile(io.BytesIO(profile)).profile.xcolor_space
        if profile and _PROFILE_CHANNELS.get(str(space)) == channels:
            return Array([Name.ICCBased, pdf.make_stream(profile, N=channels)])
    return _DEVICE_SPACES[channels]


def _bare(jpeg: bytes, image: Image.Image) -> Iterator[bytes]:
    """Without what a PDF would pass on unseen: a place, a name, a thumbnail, a video after it."""
    has_plain_exif = _HARMLESS_TAGS.issuperset(image.getexif())
    yield jpeg[:2]
    start = 2
    while (found := _MARKER.search(jpeg, start)) and found[1] != _START_OF_SCAN:
        start = found.end() + int.from_bytes(jpeg[found.end() : found.end() + 2])
        segment = jpeg[found.start() : start]
        if found[1] not in _PRIVATE_MARKERS or (has_plain_exif and segment[4:8] == b"Exif"):
            yield segment
    scans, end, _ = jpeg[start:].partition(_END_OF_IMAGE)
    yield scans + end


def _jpeg(pdf: Pdf, image: Image.Image, jpeg: bytes) -> Stream:
    content = b"".join(_bare(jpeg, image))
    space = _colour_space(pdf, len(image.getbands()), image.info.get("icc_profile"))
    stream = _image(pdf, content, image.size, 8, Filter=Name.DCTDecode, ColorSpace=space)
    if image.mode == "CMYK":
        # As Pillow reads it: Photoshop stores the inks inverted.
        stream.Decode = [1, 0] * 4
    return stream


def _chunks(png: bytes) -> Iterator[tuple[bytes, bytes]]:
    start = 8
    while start + 8 <= len(png):
        length, kind = struct.unpack_from(">I4s", png, start)
        yield kind, png[start + 8 : start + 8 + length]
        start = len(png) if kind == b"IEND" else start + length + 12


def _png(pdf: Pdf, png: bytes, profile: bytes | None) -> Stream:
    """PDF has PNG's compression, so the data of one without alpha or interlacing is copied."""
    chunks = list(_chunks(png))
    width, height, bits, colour_type = struct.unpack_from(">IIBB", dict(chunks)[b"IHDR"])
    space = _colour_space(pdf, 3 if colour_type else 1, profile)
    if colour_type == 3:
        palette = dict(chunks)[b"PLTE"]
        space = Array([Name.Indexed, space, len(palette) // 3 - 1, palette])
    channels = 3 if colour_type == 2 else 1
    rows = Dictionary(Predictor=15, Colors=channels, BitsPerComponent=bits, Columns=width)
    data = b"".join(body for kind, body in chunks if kind == b"IDAT")
    return _image(
        pdf,
        data,
        (width, height),
        bits,
        Filter=Name.FlateDecode,
        DecodeParms=rows,
        ColorSpace=space,
    )


def _fax(pdf: Pdf, image: Image.Image) -> Stream:
    tiff = io.BytesIO()
    # A copy has none of the source's tags, such as its order of bits. PDF takes one strip.
    image.copy().save(tiff, "TIFF", compression="group4", strip_size=MOST_PIXELS)
    tags = TiffImagePlugin.TiffImageFile(io.BytesIO(tiff.getvalue())).tag_v2
    (start,), (length,) = tags[TiffImagePlugin.STRIPOFFSETS], tags[TiffImagePlugin.STRIPBYTECOUNTS]
    rows = Dictionary(K=-1, Columns=image.width, Rows=image.height, BlackIs1=True)
    data, kind = tiff.getvalue()[start : start + length], Name.CCITTFaxDecode
    return _image(
        pdf, data, image.size, 1, Filter=kind, DecodeParms=rows, ColorSpace=Name.DeviceGray
    )


def _lossless(pdf: Pdf, image: Image.Image, profile: bytes | None) -> Stream:
    if image.has_transparency_data and image.mode != "I;16":
        colours = image.convert("RGBA")
        stream, alpha = _lossless(pdf, colours.convert("RGB"), profile), colours.getchannel("A")
        if alpha.getextrema() != (255, 255):
            stream.SMask = _lossless(pdf, alpha, None)
        return stream
    if image.mode == "1":
        return _fax(pdf, image)
    png = io.BytesIO()
    (image if image.mode in _PNG_MODES else image.convert("RGB")).save(png, "PNG", compress_level=2)
    return _png(pdf, png.getvalue(), profile)
