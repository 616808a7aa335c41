"""Packs what a recipe needs, so that this checkout can train on a machine without a network.

    python recipes/pack.py recipes/nrtr-en.toml --parts 3    # where the recipe's data/ is
    bash recipes/train-packed.sh nrtr-en --minutes 25 --out model    # on the other machine

It writes pack/NAME.0 and so on. With the checkout, each part is at most 60 MiB: crops are grey and
small, fonts keep only the characters that are drawn, and what still does not fit is left out at
random. The other machine brings torch, ONNX, OpenCV, matplotlib and fontTools.
"""

import argparse
import gzip
import io
import logging
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from random import Random

import msgpack
import wordfreq
from fontTools import subset
from fontTools.ttLib import TTFont
from PIL import Image

from nrtr_cli.alphabet import LATIN_CHARACTERS
from nrtr_cli.datasets.dataset import Row, Sample
from nrtr_cli.datasets.formats import open_dataset
from nrtr_cli.datasets.image_folder import write_image_folder
from nrtr_cli.datasets.pages import holds_pages, open_pages
from nrtr_cli.images.files import load_image
from nrtr_cli.images.grey import to_grey
from nrtr_cli.synthesis.text import RARE_SYMBOLS
from nrtr_cli.synthesis.words import WORDFREQ_LISTS

CHECKOUT = Path(__file__).parents[1]
MIB = 1 << 20
MOST_BYTES = 60 * MIB
# Shares of the pack, in the order of packing. What one leaves unused goes to the later ones.
SHARES = {"validation": 2.5, "backgrounds": 3.5, "text": 6, "fonts": 48, "data": 40}
LIBRARY_BYTES = 14 * MIB
TEXT_COMPRESSION = 3
WHEELS = "filetype ftfy langcodes locate msgspec pi-heif platformdirs rapidfuzz typer webencodings"
SMALL_LIST_WORDS, CJK_WORDS = 15_000, 600


def within(budget: float, sources: list, make: Callable[..., bytes]) -> Iterator[tuple]:
    """Sources in random order, each with its packed bytes, until the budget is spent."""
    for source in Random(0).sample(sources, len(sources)):
        content = make(source)
        if (budget := budget - len(content)) < 0:
            return
        yield source, content


def as_webp(image: Image.Image, quality: int) -> bytes:
    content = io.BytesIO()
    image.save(content, "WEBP", quality=quality, method=2)
    return content.getvalue()


def small_grey(source: Path | bytes, rows: int = 64, quality: int = 72) -> bytes:
    image = Image.fromarray(to_grey(load_image(source)))
    image.thumbnail((16_000, rows))
    return as_webp(image, quality)


def small_page(file: Path) -> bytes:
    return file.read_bytes() if file.suffix == ".avif" else as_webp(Image.open(file), 50)


def name_for(number: int, content: bytes) -> str:
    return f"{number}.{str(Image.open(io.BytesIO(content)).format).lower()}"


def regions_of(page: Sample) -> dict:
    return {
        "regions": [{"points": points, "text": text} for points, text in page.extras["regions"]]
    }


def pack_images(path: str, budget: float, root: Path) -> int:
    """Like the other packers, it returns the bytes that it spent."""
    pages = holds_pages(Path(path))
    samples = list((open_pages if pages else open_dataset)(Path(path), None))
    shrink = small_page if pages else small_grey
    rows = [
        Row(name_for(n, content), one.text, regions_of(one) if pages else None, content)
        for n, (one, content) in enumerate(within(budget, samples, lambda one: shrink(one.image)))
    ]
    print(f"{path}: {write_image_folder(root / path, rows):,} of {len(samples):,} images")
    return sum(len(row.content) for row in rows)


def pack_files(path: str, budget: float, root: Path, make: Callable, suffix: str) -> int:
    (root / path).mkdir(parents=True)
    files = sorted(Path(path).iterdir())
    sizes = [
        (root / path / file.name).with_suffix(suffix).write_bytes(content)
        for file, content in within(budget, files, make)
    ]
    print(f"{path}: {len(sizes):,} of {len(files):,} files")
    return sum(sizes)


def font_cutter() -> Callable[[Path], bytes]:
    cjk = chain.from_iterable(wordfreq.top_n_list(code, CJK_WORDS) for code in ("zh", "ja", "ko"))
    greek_and_cyrillic = map(chr, chain(range(0x386, 0x3CF), range(0x400, 0x460)))
    drawn = "".join(chain(LATIN_CHARACTERS, RARE_SYMBOLS, "−●", greek_and_cyrillic, cjk))

    def cut(file: Path) -> bytes:
        if file.suffix == ".woff":
            return file.read_bytes()
        font, content = TTFont(file, fontNumber=0), io.BytesIO()
        cutter = subset.Subsetter(subset.Options(layout_features=["kern", "liga"]))
        cutter.populate(text=drawn)
        cutter.subset(font)
        font.flavor = "woff"
        font.save(content)
        return content.getvalue()

    return cut


def pack_text(path: str, budget: float, root: Path) -> int:
    files = sorted(Path(path).rglob("*.txt")) if Path(path).is_dir() else [Path(path)]
    each, written = TEXT_COMPRESSION * budget / len(files), 0
    for file in files:
        lines = within(each, file.read_bytes().splitlines(True), bytes)
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        written += (root / file).write_bytes(b"".join(content for _, content in lines))
    return written // TEXT_COMPRESSION


def pack_libraries(site: Path, python: str) -> None:
    platforms = [f"--platform=manylinux_2_{n}_x86_64" for n in (17, 27, 28)]
    options = ["-q", "--no-compile", "--only-binary=:all:", *platforms]
    options += ["--platform=manylinux2014_x86_64", f"--python-version={python}", f"--target={site}"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *WHEELS.split()], check=True)
    source, target = Path(wordfreq.__file__).parent, site / "wordfreq"
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("data", "__pycache__"))
    (target / "data").mkdir()
    for language, size in WORDFREQ_LISTS:
        bands = wordfreq.get_frequency_list(language, size)
        words = chain.from_iterable(bands)
        kept = set(words if size == "large" else islice(words, SMALL_LIST_WORDS))
        content = [
            {"format": "cB", "version": 1},
            *([w for w in band if w in kept] for band in bands),
        ]
        file = target / "data" / f"{size}_{language}.msgpack.gz"
        file.write_bytes(gzip.compress(msgpack.packb(content), 0))


def pack_data(recipe: dict, budget: float, root: Path) -> None:
    materials = recipe["synthesis"]
    fonts = Counter(materials["fonts"]) + Counter(materials["print_fonts"])
    photos = partial(pack_files, make=partial(small_grey, rows=128, quality=50), suffix=".webp")
    folders = {
        "backgrounds": (photos, {materials["backgrounds"]: 1}),
        "text": (pack_text, materials["text"]),
        "fonts": (partial(pack_files, make=font_cutter(), suffix=".woff"), fonts),
    }
    for part in ("validation", "data"):
        # The root, since a rare set is as varied as a common one.
        folders[part] = pack_images, {s["path"]: s.get("weight", 1) ** 0.5 for s in recipe[part]}
    shares_left = sum(SHARES.values())
    for part, share in SHARES.items():
        pack, weights = folders[part]
        room, weight_left = budget * share / shares_left, sum(weights.values())
        # The smallest first, since those leave the most room unused.
        for path in sorted(weights, key=lambda one: len(list(Path(one).glob("*"))) / weights[one]):
            spent = pack(path, room * weights[path] / weight_left, root)
            room, budget, weight_left = room - spent, budget - spent, weight_left - weights[path]
        shares_left -= share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path, help="its paths must be relative")
    parser.add_argument("--parts", type=int, default=1)
    parser.add_argument("--python", default="3.12", help="the other machine's version")
    options = parser.parse_args()
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    tracked = subprocess.check_output(["git", "ls-files"], cwd=CHECKOUT, text=True).splitlines()
    part_bytes = MOST_BYTES - sum((CHECKOUT / file).stat().st_size for file in tracked)
    recipe, archive = tomllib.loads(options.recipe.read_text("utf-8")), io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch:
        pack_libraries(Path(scratch, "site"), options.python)
        pack_data(recipe, options.parts * part_bytes - LIBRARY_BYTES, Path(scratch))
        with tarfile.open(None, "w:xz", archive, format=tarfile.GNU_FORMAT, preset=1) as tarred:
            for name in ("site", "data"):
                tarred.add(Path(scratch, name), name)
    (folder := CHECKOUT / "pack").mkdir(exist_ok=True)
    for earlier in folder.glob(f"{options.recipe.stem}.[0-9]*"):
        earlier.unlink()
    archive.seek(0)
    for number, content in enumerate(iter(partial(archive.read, part_bytes), b"")):
        (part := folder / f"{options.recipe.stem}.{number}").write_bytes(content)
        print(f"{part.name}: {len(content) / MIB:.1f} MiB")


if __name__ == "__main__":
    main()
