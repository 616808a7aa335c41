"""Font files as cached glyph bitmaps."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from random import Random

import cv2
import matplotlib
import numpy as np
from fontTools.ttLib import TTFont, TTLibError
from PIL import Image, ImageDraw, ImageFont

from nrtr_cli.alphabet import SUPERSCRIPTS, plain_form
from nrtr_cli.arrays import Pixels
from nrtr_cli.errors import UsageError

# Every face is scaled to this height of capitals, in pixels.
CAP_HEIGHT = 28
_BASIC = ImageFont.Layout.BASIC
_SUFFIXES = {".ttf", ".otf", ".ttc", ".woff"}


@dataclass(frozen=True, slots=True)
class Glyph:
    ink: Pixels
    left: int  # from the pen
    top: int  # from the baseline, negative upwards
    advance: float

    def scaled(self, across: float, down: float) -> "Glyph":
        height, width = self.ink.shape
        size = max(1, round(width * across)), max(1, round(height * down))
        ink = cv2.resize(self.ink, size)
        return Glyph(ink, round(self.left * across), round(self.top * down), self.advance * across)


class Font:
    """Opens its file on first use, since a run may name thousands."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._glyphs: dict[str, Glyph] = {}

    @cached_property
    def _face(self) -> ImageFont.FreeTypeFont:
        probe = ImageFont.truetype(self.path, 100, layout_engine=_BASIC)
        cap_height = -probe.getbbox("H", anchor="ls")[1]
        return probe.font_variant(size=round(100 * CAP_HEIGHT / min(max(cap_height, 45), 110)))

    @cached_property
    def _mapped(self) -> frozenset[str]:
        try:
            with TTFont(self.path, fontNumber=0, lazy=True) as tables:
                return frozenset(map(chr, tables.getBestCmap() or ()))
        except (TTLibError, OSError) as error:
            raise UsageError(f"{self.path} is not a usable font: {error}") from error

    def glyph(self, character: str) -> Glyph:
        if character not in self._glyphs:
            left, top, right, bottom = map(int, self._face.getbbox(character, anchor="ls"))
            image = Image.new("L", (max(1, right - left), max(1, bottom - top)))
            # FreeType gives up on a few intricate outlines; those glyphs count as missing.
            with suppress(OSError):
                ImageDraw.Draw(image).text((-left, -top), character, 255, self._face, anchor="ls")
            pixels = np.asarray(image)
            x, y, width, height = cv2.boundingRect(pixels)
            ink = pixels[y : y + height, x : x + width].copy()
            self._glyphs[character] = Glyph(ink, left + x, top + y, self._face.getlength(character))
        return self._glyphs[character]

    def has(self, character: str) -> bool:
        # Some faces map a character to an empty outline.
        return character in self._mapped and bool(self.glyph(character).ink.size)

    def draws(self, text: Iterable[str]) -> bool:
        """A superscript can be set as a small digit."""
        return all(c == " " or self.has(plain_form(c) if c in SUPERSCRIPTS else c) for c in text)

    @lru_cache(1500)  # noqa: B019
    def at_size(self, cap_height: float, shaped: bool) -> ImageFont.FreeTypeFont:
        """At a whole number of pixels to the em; with ligatures if `shaped` and Pillow can."""
        size = round(self._face.size * cap_height / CAP_HEIGHT)
        return ImageFont.truetype(self.path, size, layout_engine=None if shaped else _BASIC)

    @cached_property
    def capitals_only(self) -> bool:
        """Whether its lower-case letters are capitals or small capitals."""
        letters = [c for c in "abdeghnr" if self.draws(c + c.upper())]
        likeness = [_likeness(self.glyph(c), self.glyph(c.upper())) for c in letters]
        return bool(likeness) and float(np.median(likeness)) > 0.62

    @cached_property
    def monospaced(self) -> bool:
        return self.draws("iM") and self.glyph("i").advance == self.glyph("M").advance

    @cached_property
    def slanted(self) -> bool:
        if not self.draws("H"):
            return False
        moments = cv2.moments(self.glyph("H").ink)
        return abs(moments["mu11"]) > 0.08 * moments["mu02"]

    @cached_property
    def serifed(self) -> bool:
        rows = self.glyph("H").ink.sum(1) if self.draws("H") else np.ones(1)
        return bool(rows[-2:].max() > 1.3 * rows[len(rows) * 3 // 4])

    @cached_property
    def boldness(self) -> float:
        """The share of ink in a few letters: about 0.2 when light and 0.6 when bold."""
        shares = [self.glyph(c).ink.mean() / 255 for c in "HEO" if self.draws(c)]
        return float(np.mean(shares)) if shares else 0.4


def _likeness(first: Glyph, second: Glyph) -> float:
    a, b = (cv2.resize(g.ink, (10, 10), interpolation=cv2.INTER_AREA) for g in (first, second))
    return float(cv2.matchTemplate(a, b, cv2.TM_CCOEFF_NORMED)[0, 0])


def default_font_files() -> list[Path]:
    """DejaVu and STIX as matplotlib ships them, so that no system font is needed."""
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    files = [*folder.glob("DejaVu*.ttf"), *folder.glob("STIXGeneral*.ttf")]
    return sorted(file for file in files if "Display" not in file.name)


def _font_files(source: Path) -> list[Path]:
    candidates = [source] if source.is_file() else sorted(source.rglob("*"))
    if files := [file for file in candidates if file.suffix.lower() in _SUFFIXES]:
        return files
    raise UsageError(f"No font ({', '.join(sorted(_SUFFIXES))}) in {source}")


class FontSet:
    def __init__(self, folders: Mapping[str, float]) -> None:
        """`folders` gives each folder's share of the crops; empty means the default fonts."""
        groups = [(_font_files(Path(folder)), share) for folder, share in folders.items()]
        groups = groups or [(default_font_files(), 1.0)]
        self.fonts = [Font(file) for files, _ in groups for file in files]
        self._cumulative = list(accumulate(s / len(files) for files, s in groups for _ in files))

    def choose(self, rng: Random, text: str, wished: Callable[[Font], bool]) -> Font | None:
        """A font that draws `text`; one that is not wished for, if the set offers no better."""
        usable = None
        for _ in range(60):
            (font,) = rng.choices(self.fonts, cum_weights=self._cumulative)
            is_wished = wished(font)
            if (is_wished or usable is None) and font.draws(text):
                usable = font
                if is_wished:
                    break
        return usable
