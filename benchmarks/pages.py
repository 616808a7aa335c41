"""Word F1 and time of `nrtr read` beside RapidOCR and Tesseract as installed, in one run.

    pip install rapidocr && apt-get install tesseract-ocr
    python benchmarks/pages.py FOLDER...

Each folder holds labelled pages. nrtr and Tesseract are timed as whole processes, Tesseract with
one on each core; RapidOCR is timed loaded. The peers get PNG copies of AVIF files.
"""

import argparse
import csv
import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import peers
from compare import NRTR, run, timed
from PIL import Image

from nrtr_cli.datasets.pages import open_pages
from nrtr_cli.evaluation.pages import judge_lines, score_pages
from nrtr_cli.runtime.cores import usable_cores


def nrtr(files: list[str]) -> list[list]:
    rows = map(json.loads, run(NRTR, "read", "--json", *files).stdout.splitlines())
    return [[(line["text"], line["quad"]) for line in row["lines"]] for row in rows]


def tesseract_page(file: str) -> list:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(
        ["tesseract", file, "-", "tsv"], capture_output=True, env=environment, check=True
    )
    rows = csv.DictReader(done.stdout.decode().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    lines = []
    for _, (line, *words) in groupby(rows, lambda r: (r["block_num"], r["par_num"], r["line_num"])):
        left, top, width, height = (int(line[key]) for key in ("left", "top", "width", "height"))
        text = " ".join(word["text"] or "" for word in words)
        lines.append((text, [(left, top), (left + width, top + height)]))
    return lines


def tesseract(files: list[str]) -> list[list]:
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(tesseract_page, files))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    options, rapid = parser.parse_args(), peers.RapidPages()
    print("| Set | Pages | Tool | Word F1 | Seconds |")
    for folder in options.folders:
        samples = list(open_pages(folder))
        files = [str(sample.image) for sample in samples]
        with tempfile.TemporaryDirectory() as scratch:
            copies = [
                f"{scratch}/{n}.png" if f.endswith(".avif") else f for n, f in enumerate(files)
            ]
            for file, copy in zip(files, copies, strict=True):
                if copy != file:
                    Image.open(file).save(copy)
            for tool, read, given in (
                ("nrtr", nrtr, files),
                ("RapidOCR", rapid.read, copies),
                ("Tesseract", tesseract, copies),
            ):
                seconds, pages = timed(read, given)
                f1 = score_pages(list(map(judge_lines, samples, pages))).word_f1
                print(
                    f"| {folder.name} | {len(files)} | {tool} | {f1:.1f} | {seconds:.1f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
