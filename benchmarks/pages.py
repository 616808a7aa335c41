"""Word F1 and time of `nrtr read` beside RapidOCR and Tesseract, in one run.

    pip install rapidocr openvino && apt-get install tesseract-ocr
    python benchmarks/pages.py FOLDER...

Each folder holds labelled pages. nrtr and Tesseract are timed as whole processes, Tesseract with
one on each core; RapidOCR is timed loaded. The peers get PNG copies of AVIF files.
"""

import argparse
import csv
import json
import os
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import numpy as np
import peers
from PIL import Image
from timing import NRTR, compile_as_pip_does, median_run, run, timed

from nrtr_cli.datasets.pages import open_pages
from nrtr_cli.evaluation.pages import judge_lines, score_pages
from nrtr_cli.runtime.cores import usable_cores


def nrtr(files: list[str], *options: str) -> list[list]:
    rows = map(json.loads, run(NRTR, "read", "--json", *files, *options).stdout.splitlines())
    return [[(line["text"], line["quad"]) for line in row["lines"]] for row in rows]


def tesseract_page(file: str) -> list:
    done = run("tesseract", file, "-", "tsv", env=os.environ | {"OMP_THREAD_LIMIT": "1"})
    rows = csv.DictReader(done.stdout.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    lines = []
    for _, (line, *words) in groupby(rows, lambda r: (r["block_num"], r["par_num"], r["line_num"])):
        left, top, width, height = (int(line[key]) for key in ("left", "top", "width", "height"))
        text = " ".join(word["text"] or "" for word in words)
        lines.append((text, [(left, top), (left + width, top + height)]))
    return lines


def tesseract(files: list[str]) -> list[list]:
    with ThreadPoolExecutor(usable_cores()) as pool:
        return list(pool.map(tesseract_page, files))


def compare_set(folder: Path, rapids: dict, scratch: str) -> dict[str, tuple]:
    """Each tool's pages, seconds and word F1."""
    samples = list(open_pages(folder))
    files = [str(sample.image) for sample in samples]
    copies = [f"{scratch}/{n}.png" if f.endswith(".avif") else f for n, f in enumerate(files)]
    for file, copy in zip(files, copies, strict=True):
        if copy != file:
            Image.open(file).save(copy)
    runs = {
        "nrtr": median_run(nrtr, files),
        **{name: timed(rapid.read, copies) for name, rapid in rapids.items()},
        "Tesseract": timed(tesseract, copies),
    }
    results = {}
    for tool, (seconds, pages) in runs.items():
        f1 = score_pages(list(map(judge_lines, samples, pages))).word_f1
        print(f"| {folder.name} | {len(files)} | {tool} | {f1:.2f} | {seconds:.2f} |")
        results[tool] = len(files), seconds, f1
    with_pdf, _ = median_run(nrtr, files, "--pdf", f"{scratch}/out.pdf", "--overwrite")
    alone = [
        statistics.median(timed(read, [f])[0] for f in copies[:5]) for read in (nrtr, tesseract)
    ]
    print(f"  with --pdf: {with_pdf:.2f} s")
    print(f"  one page: nrtr {alone[0]:.2f} s, Tesseract {alone[1]:.2f} s")
    return results


def compare(folders: list[Path]) -> dict[str, tuple[float, float]]:
    """Each tool's pages a second, and its mean word F1."""
    rapids = {"RapidOCR": peers.RapidPages(False), "RapidOCR, fastest": peers.RapidPages(True)}
    print("| Set | Pages | Tool | Word F1 | Seconds |")
    with tempfile.TemporaryDirectory() as scratch:
        sets = [compare_set(folder, rapids, scratch) for folder in folders]
    sums = {tool: np.sum([results[tool] for results in sets], 0) for tool in sets[0]}
    return {tool: (pages / seconds, f1 / len(sets)) for tool, (pages, seconds, f1) in sums.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    compile_as_pip_does()
    compare(parser.parse_args().folders)
