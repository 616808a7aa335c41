"""Packs what a recipe needs, so that this checkout can train on a machine without a network.

    python recipes/pack.py recipes/nrtr-en.toml    # where the recipe's data/ is
    bash recipes/train-packed.sh --minutes 25 --out model    # on the other machine

It writes pack/pack.tar.xz. With the checkout, that is at most 60 MiB: crops are grey and at input
size, fonts keep only the characters that are drawn, and what still does not fit is left out at
random. The other machine brings torch, ONNX, OpenCV, Pillow, matplotlib, fontTools and Typer.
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
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from random import Random

import msgpack
import wordfreq
from fontTools import subset
from fontTools.ttLib import TTFont
from PIL import Image

from nrtr_cli.alphabet import LATIN_CHARACTERS
from nrtr_cli.datasets.dataset import Row
from nrtr_cli.datasets.formats import open_dataset
from nrtr_cli.datasets.image_folder import write_image_folder
from nrtr_cli.images.files import load_image
from nrtr_cli.images.grey import to_grey
from nrtr_cli.synthesis.text import RARE_SYMBOLS
from nrtr_cli.synthesis.words import WORDFREQ_LISTS

CHECKOUT = Path(__file__).parents[1]
MIB = 1 << 20
MOST_BYTES = 60 * MIB
# In bytes, shared among the folders of each part by their weights.
BUDGETS = {"data": 15 * MIB, "validation": 1.5 * MIB, "fonts": 16 * MIB, "text": 5 * MIB}
BACKGROUND_BYTES = 1.5 * MIB
WHEELS = "msgspec rapidfuzz platformdirs webencodings filetype langcodes ftfy locate wcwidth"
SMALL_LIST_WORDS, CJK_WORDS = 15_000, 600


def within(budget: float, sources: list, make: Callable[..., bytes]) -> Iterator[tuple]:
    """Sources in random order, each with its packed bytes, until the budget is spent."""
    for source in Random(0).sample(sources, len(sources)):
        content = make(source)
        if (budget := budget - len(content)) < 0:
            return
        yield source, content


def small_grey(source: Path | bytes, rows: int = 48, quality: int = 62) -> bytes:
    image, content = Image.fromarray(to_grey(load_image(source))), io.BytesIO()
    image.thumbnail((16_000, rows))
    image.save(content, "WEBP", quality=quality, method=2)
    return content.getvalue()


def pack_crops(path: str, budget: float, root: Path) -> None:
    packed = within(budget, list(open_dataset(Path(path))), lambda one: small_grey(one.image))
    rows = (Row(f"{n}.webp", one.text, content=content) for n, (one, content) in enumerate(packed))
    print(f"{path}: {write_image_folder(root / path, rows):,} crops")


def pack_files(path: str, budget: float, root: Path, make: Callable, suffix: str) -> None:
    (root / path).mkdir(parents=True)
    for file, content in within(budget, sorted(Path(path).iterdir()), make):
        (root / path / file.name).with_suffix(suffix).write_bytes(content)
    print(f"{path}: {len(list((root / path).iterdir())):,} files")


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


def pack_text(path: str, budget: float, root: Path) -> None:
    files = sorted(Path(path).rglob("*.txt")) if Path(path).is_dir() else [Path(path)]
    for file in files:
        lines = within(budget / len(files), file.read_bytes().splitlines(True), bytes)
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_bytes(b"".join(content for _, content in lines))


def pack_libraries(site: Path, python: str) -> None:
    platforms = [f"--platform=manylinux_2_{n}_x86_64" for n in (17, 27, 28)]
    options = ["-q", "--no-deps", "--no-compile", "--only-binary=:all:", *platforms]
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


def shares(part: str, weights: Iterable[tuple[str, float]]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for path, weight in weights:
        totals[path] = totals.get(path, 0) + weight
    return {path: BUDGETS[part] * weight / sum(totals.values()) for path, weight in totals.items()}


def pack_data(recipe: dict, root: Path) -> None:
    for part in ("data", "validation"):
        for path, budget in shares(
            part, ((s["path"], s.get("weight", 1)) for s in recipe[part])
        ).items():
            pack_crops(path, budget, root)
    materials, cut = recipe["synthesis"], font_cutter()
    fonts = chain(materials["fonts"].items(), materials["print_fonts"].items())
    for path, budget in shares("fonts", fonts).items():
        pack_files(path, budget, root, cut, ".woff")
    pack_files(
        materials["backgrounds"],
        BACKGROUND_BYTES,
        root,
        lambda file: small_grey(file, 128, 50),
        ".webp",
    )
    for path, budget in shares("text", materials["text"].items()).items():
        pack_text(path, budget, root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path, help="its paths must be relative")
    parser.add_argument("--python", default="3.12", help="the other machine's version")
    options = parser.parse_args()
    logging.getLogger("fontTools").setLevel(logging.ERROR)
    archive = CHECKOUT / "pack" / "pack.tar.xz"
    archive.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        pack_libraries(Path(scratch, "site"), options.python)
        pack_data(tomllib.loads(options.recipe.read_text("utf-8")), Path(scratch))
        shutil.copyfile(options.recipe, Path(scratch, "recipe.toml"))
        with tarfile.open(archive, "w:xz", format=tarfile.GNU_FORMAT, preset=3) as tarred:
            tarred.add(scratch, ".")
    tracked = subprocess.check_output(["git", "ls-files"], cwd=CHECKOUT, text=True).splitlines()
    total = sum(file.stat().st_size for file in [archive, *map(CHECKOUT.joinpath, tracked)])
    print(f"{total / MIB:.1f} MiB with the checkout")
    if total > MOST_BYTES:
        sys.exit("That is too much: lower the budgets")


if __name__ == "__main__":
    main()
