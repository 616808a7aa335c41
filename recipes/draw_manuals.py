"""Draws Debian's manuals with Chromium and PDFium, with a box for each run of words.

    apt-get install chromium debian-handbook python3.11-doc r-doc-pdf
    pip install playwright
    python recipes/draw_manuals.py data/pages/manuals --screens 220 --papers 120

The pages teach the detector. Every tenth goes to OUT-val.
"""

import argparse
import io
import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from random import Random

import pypdfium2
from collect_text import HANDBOOK, PYTHON, REPORTED_ON
from draw_pages import browser_page
from PIL import Image

from nrtr_cli.datasets.image_folder import METADATA_FILE

PAPERS = Path("/usr/share/R/doc/manual")
FACES = (
    "Liberation Serif,Liberation Sans,DejaVu Sans,Roboto,Open Sans,Lato,Carlito,Noto Serif,Inter"
)
CORNERS = (0, 0), (1, 0), (1, 1), (0, 1)
DARK = "html{filter:invert(.9) hue-rotate(180deg);background:#fff}"
# Each word that shows, as its text and its box.
WORDS = """() => {
    const words = [], range = document.createRange();
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let node; node = walker.nextNode();) {
        if (!node.parentElement.checkVisibility({visibilityProperty: true})) continue;
        const around = node.parentElement.getBoundingClientRect();
        if (around.bottom < 0 || around.top > innerHeight) continue;
        for (const word of node.data.matchAll(/\\S+/g)) {
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            for (const box of range.getClientRects()) {
                const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
                const front = document.elementFromPoint(x, y);
                if (front && front.contains(node) && box.width > 1)
                    words.push([word[0], box.left, box.top, box.right, box.bottom]);
            }
        }
    }
    return words;
}"""


def runs(words: list, scale: float) -> list[dict]:
    """Joins the words of a line, up to a gap as wide as a table's."""
    joined: list[list] = []
    for text, left, top, right, bottom in words:
        last, height = joined[-1] if joined else None, bottom - top
        gap = left - last[3] if last else height
        if -0.4 * height < gap < 0.9 * height and last[2] < (top + bottom) / 2 < last[4]:
            last[0] += " " * (gap > 0.12 * height) + text
            last[2:] = min(last[2], top), right, max(last[4], bottom)
        else:
            joined.append([text, left, top, right, bottom])
    regions = []
    for text, left, top, right, bottom in joined:
        inset, pad = 0.05 * (bottom - top), max(0, 0.6 * (bottom - top) - (right - left)) / 2
        xs, ys = (left - pad, right + pad), (top + inset, bottom - inset)
        points = [[round(xs[x] * scale, 1), round(ys[y] * scale, 1)] for x, y in CORNERS]
        regions.append({"points": points, "text": text})
    return regions


def screens(rng: Random, count: int) -> Iterator[tuple[Image.Image, list[dict]]]:
    folders = [HANDBOOK / name for name in ("en-US", "de-DE", "fr-FR", "cs-CZ")]
    sites = [
        sorted(chain(*(f.glob("sect.*.html") for f in folders))),
        sorted(PYTHON.glob("*/*.html")),
    ]
    with browser_page() as page:
        for _ in range(count):
            file = rng.choice(
                [
                    f
                    for f in rng.choice(sites)
                    if f.name not in REPORTED_ON and f.stat().st_size < 150_000
                ]
            )
            page.set_viewport_size({"width": rng.choice((700, 1000, 1280)), "height": 800})
            page.goto(file.as_uri())
            style = f"body,p,div,td{{font-family:'{rng.choice(FACES.split(','))}'!important;"
            style += f"font-size:{rng.randint(11, 18)}px;"
            style += f"line-height:{rng.uniform(1.15, 1.6):.2f}!important}}"
            # Pictures and fields have text that no word's box covers.
            style += ".mediaobject,figure,input{visibility:hidden}" + DARK * (rng.random() < 0.3)
            page.add_style_tag(content=style)
            page.evaluate(
                f"scrollTo(0, {max(0, rng.uniform(-0.3, 0.8))} * document.body.scrollHeight)"
            )
            yield Image.open(io.BytesIO(page.screenshot())), runs(page.evaluate(WORDS), 1)


def papers(rng: Random, count: int) -> Iterator[tuple[Image.Image, list[dict]]]:
    documents = list(map(pypdfium2.PdfDocument, sorted(PAPERS.glob("*.pdf"))))
    for _ in range(count):
        document = rng.choice(documents)
        page, scale = document[rng.randrange(len(document))], rng.uniform(1.4, 2.2)
        layer, height, letters = page.get_textpage(), page.get_height(), []
        for index in range(layer.count_chars()):
            left, bottom, right, top = layer.get_charbox(index, loose=True)
            if (text := layer.get_text_range(index, 1).strip()) and top - bottom > 2:
                letters.append([text, left, height - top, right, height - bottom])
        yield page.render(scale).to_pil(), runs(letters, scale)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--screens", type=int, required=True)
    parser.add_argument("--papers", type=int, required=True)
    options, rng = parser.parse_args(), Random(0)
    for number, (image, regions) in enumerate(
        chain(screens(rng, options.screens), papers(rng, options.papers))
    ):
        folder = options.out if number % 10 else options.out.with_name(f"{options.out.name}-val")
        folder.mkdir(parents=True, exist_ok=True)
        image.convert("RGB").save(folder / f"{number}.png", compress_level=1)
        with (folder / METADATA_FILE).open("a", encoding="utf-8") as metadata:
            print(json.dumps({"file_name": f"{number}.png", "regions": regions}), file=metadata)


if __name__ == "__main__":
    main()
