"""Draws pages with Chromium and PDFium, and cuts them into lines with exact labels.

    apt-get install chromium && pip install playwright pypdfium2
    python recipes/draw_pages.py OUT --pages 150 --fonts FOLDER... --text FILE...

OUT is an image folder of the lines. OUT/pages holds the pages, with each line's box.
"""

import argparse
import html
import io
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

import numpy as np
import pypdfium2
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from nrtr_cli.alphabet import LATIN_CHARACTERS, UNKNOWN
from nrtr_cli.datasets.dataset import Row
from nrtr_cli.datasets.image_folder import METADATA_FILE, write_image_folder
from nrtr_cli.images.files import encode_png
from nrtr_cli.synthesis.fonts import Font, FontSet
from nrtr_cli.synthesis.prose import Corpus

WIDTH, HEIGHT, MARGIN = 1400, 1100, 30
THEMES = [("#000", "#fff")] * 4 + [("#222", "#f6f6f2"), ("#ddd", "#1e1e1e"), ("#9cdcfe", "#252526")]
OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic"
KNOWN = set(LATIN_CHARACTERS) - {UNKNOWN}
# Drops words until each line fits, also where a PDF sets it a little wider.
MEASURE = """widest => document.fonts.ready.then(() =>
    [...document.querySelectorAll("span")].map(span => {
        while (span.offsetWidth > widest)
            span.textContent = span.textContent.split(" ").slice(0, -1).join(" ");
        const {top, bottom} = span.parentNode.getBoundingClientRect();
        return [span.textContent, top, bottom];
    }))"""


def compose(rng: Random, fonts: FontSet, corpus: Corpus) -> str:
    """A page of short blocks, each in a face and a size of its own."""
    ink, ground = rng.choice(THEMES)
    parts = [f"<meta charset=utf-8><body style='margin:0;color:{ink};background:{ground}'>"]
    top = MARGIN
    while top < HEIGHT - 200:
        texts = [corpus.stretch(rng, rng.choice((10, 25, 60, 90, 100))) for _ in range(4)]
        texts = list(filter(KNOWN.issuperset, texts))
        font = fonts.choose(rng, "".join(texts), lambda one: is_usual(rng, one))
        if font is None or font.capitals_only:
            continue
        size = rng.choice((11, 12, 13, 13, 14, 14, 15, 16, 16, 18, 22))
        pitch, face = round(size * rng.uniform(1.45, 1.8)), f"face{top}"
        source = font.path.resolve().as_uri()
        parts.append(f"<style>@font-face{{font-family:{face};src:url({source})}}</style>")
        for text in texts:
            style = f"position:absolute;left:{MARGIN}px;top:{top}px;white-space:pre;"
            style += f"font:{size}px/{pitch}px {face};font-variant-ligatures:no-contextual"
            parts.append(f"<div style='{style}'><span>{html.escape(text)}</span></div>")
            top += pitch
        top += 10
    return "".join(parts)


def is_usual(rng: Random, font: Font) -> bool:
    return rng.random() < (0.15 if font.slanted else 1) * (
        0.4 if "bold" in font.path.name.lower() else 1
    )


def picture(rng: Random, page: Page) -> Image.Image:
    if rng.random() < 0.5:
        return Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    document = page.pdf(width=f"{WIDTH}px", height=f"{HEIGHT}px", print_background=True)
    return pypdfium2.PdfDocument(document)[0].render(rng.uniform(100, 220) / 72).to_pil()


def boxes(image: Image.Image, lines: list) -> Iterator[tuple[str, tuple[int, ...]]]:
    grey, scale = np.asarray(image.convert("L"), int), image.width / WIDTH
    for text, *edges in filter(lambda line: line[0], lines):
        top, bottom = (round(edge * scale) for edge in edges)
        band = grey[top:bottom, : round((WIDTH - MARGIN / 2) * scale)]
        inked = np.flatnonzero(abs(band - band[0, 5]).max(0)[5:] > 20) + 5
        if len(inked):
            spare = (bottom - top) // 5
            yield text, (int(inked[0]) - spare, top, int(inked[-1]) + spare, bottom)


def draw(options: argparse.Namespace, page: Page) -> Iterator[Row]:
    rng, folder = Random(str(options.text)), options.out / "pages"
    fonts = FontSet(dict.fromkeys(options.fonts, 1.0))
    corpus = Corpus(dict.fromkeys(options.text, 1.0))
    folder.mkdir()
    source = folder.absolute() / "page.html"
    with (folder / METADATA_FILE).open("w", encoding="utf-8") as metadata:
        for number in range(options.pages):
            source.write_text(compose(rng, fonts, corpus), "utf-8")
            page.goto(source.as_uri())
            lines = page.evaluate(MEASURE, 0.88 * WIDTH)
            image, regions = picture(rng, page), []
            image.save(folder / f"{number}.png", compress_level=1)
            for index, (text, box) in enumerate(boxes(image, lines)):
                left, top, right, bottom = box
                corners = [[left, top], [right, top], [right, bottom], [left, bottom]]
                regions.append({"points": corners, "text": text})
                crop = np.asarray(image.crop(box).convert("L"))
                yield Row(f"{number}-{index}.png", text, content=encode_png(crop))
            print(json.dumps({"file_name": f"{number}.png", "regions": regions}), file=metadata)
    source.unlink()


@contextmanager
def browser_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=OFFLINE.split()
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": HEIGHT}, offline=True)
        page.emulate_media(media="screen")
        yield page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--pages", type=int, required=True)
    parser.add_argument("--fonts", nargs="+", required=True)
    parser.add_argument("--text", nargs="+", required=True)
    options = parser.parse_args()
    with browser_page() as page:
        print(f"{write_image_folder(options.out, draw(options, page)):,} lines")


if __name__ == "__main__":
    main()
