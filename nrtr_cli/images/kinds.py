"""Which kinds of file are read, and what the others are called."""

import os
from typing import IO

from PIL import Image, ImageFile, UnidentifiedImageError

# Named, because Pillow would also hand EPS files to Ghostscript. TGA has no signature: it is last.
_FORMATS = "JPEG PNG BMP GIF PPM TIFF WEBP AVIF JPEG2000 ICO ICNS QOI PSD PCX SGI SUN DDS DIB TGA"
_READ = """png apng jpg jpeg jpe jfif webp avif tif tiff bmp gif pnm pbm pgm ppm pfm heic heif hif
    jp2 j2k j2c jpc jpf jpx dib ico icns qoi psd pcx sgi ras dds tga"""
IMAGE_SUFFIXES = frozenset(f".{suffix}" for suffix in _READ.split())
_OTHERS = {
    "PDF": "pdf ai",
    "JPEG XL": "jxl",
    "JPEG XR": "jxr wdp",
    "SVG": "svg svgz",
    "PostScript": "eps ps",
    "Windows Metafile": "wmf emf",
    "DjVu": "djvu djv",
    "DICOM": "dcm",
    "GIMP": "xcf",
    "OpenEXR": "exr",
    "Radiance HDR": "hdr",
    "X bitmap": "xbm xpm",
    "camera raw": "dng cr2 cr3 nef arw orf rw2 raf pef srw",
    "Word": "doc docx rtf",
    "PowerPoint": "ppt pptx",
    "OpenDocument": "odt odp odg",
    "Apple Pages": "pages",
    "Paint": "msp",
    "EPUB": "epub",
    "XPS": "xps oxps",
}
_NAMES = {f".{suffix}": name for name, suffixes in _OTHERS.items() for suffix in suffixes.split()}
_SIGNATURE_BYTES = 8192


def open_image(stream: IO[bytes]) -> ImageFile.ImageFile:
    try:
        return Image.open(stream, formats=_FORMATS.split())
    except UnidentifiedImageError:
        import pi_heif  # slow to import

        stream.seek(0)
        if not pi_heif.is_supported(stream.read(16)):
            raise
        stream.seek(0)
        # Without registering it, which would change the host program's Pillow.
        image: ImageFile.ImageFile = pi_heif.HeifImageFile(stream)
        return image


def _suffix_by_content(stream: IO[bytes]) -> str:
    import filetype  # slow to import

    stream.seek(0)
    start = stream.read(_SIGNATURE_BYTES)
    suffix = f".{filetype.guess_extension(start)}"
    # A label file may begin with a format's two letters, as in BMW_1.png.
    return "" if suffix in IMAGE_SUFFIXES and b"\0" not in start else suffix


def is_picture_or_document(path: str) -> bool:
    """By its suffix, or if that says nothing, by its first bytes."""
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in IMAGE_SUFFIXES and suffix not in _NAMES and os.path.isfile(path):
        try:
            with open(path, "rb") as stream:
                suffix = _suffix_by_content(stream)
        except OSError:
            return False
    return suffix in IMAGE_SUFFIXES or suffix in _NAMES


def why_unreadable(stream: IO[bytes], name: str) -> str:
    suffixes = _suffix_by_content(stream), os.path.splitext(name)[1].lower()
    if suffixes[1] == ".pdf" != suffixes[0]:
        return "not a PDF, or its header is damaged"
    if kind := next(filter(None, map(_NAMES.get, suffixes)), None):
        advice = "use `nrtr read`" if kind == "PDF" else "convert it to PNG or JPEG"
        return f"{kind} files are not read here; {advice}"
    return "not a PNG, JPEG or other known image, or its header is damaged"
