"""Times and scores nrtr beside RapidOCR and Tesseract, in one run.

pip install rapidocr openvino && apt-get install tesseract-ocr
python benchmarks/compare.py DATA_DIR [--pages FOLDER...] [--baseline CHECKOUT] [--plot FILE]

DATA_DIR holds the six benchmarks and receipt-lines as image folders. nrtr and Tesseract are
timed as whole processes on files; RapidOCR is timed loaded, on images decoded beforehand.
CHECKOUT is another commit of nrtr. The pages are compared as by pages.py.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import pages
import peers
from matplotlib.figure import Figure
from timing import NRTR, compile_as_pip_does, median_run, process_seconds, run, timed

from nrtr_cli import Recognizer
from nrtr_cli.datasets.benchmarks import GROUPS
from nrtr_cli.evaluation.metrics import score
from nrtr_cli.evaluation.protocols import Protocol
from nrtr_cli.evaluation.selection import open_test_set
from nrtr_cli.runtime.cores import usable_cores

BASELINE = "nrtr, baseline"
OPTIONS = ((), ("--allow", "A-Za-z0-9"), ("--pattern", "[A-Za-z0-9]{1,20}"), ("--details",))


def median_milliseconds(read: Callable[[str], object], files: list[str]) -> float:
    return 1000 * statistics.median(timed(read, file)[0] for file in files)


def recognize(files: list[str], *options: str, checkout: Path | None = None) -> list[str]:
    command = [sys.executable, "-m", "nrtr_cli"] if checkout else [NRTR]
    rows = run(*command, "recognize", *files, *options, cwd=checkout).stdout.splitlines()
    return [json.loads(line)["text"] for line in rows]


def read_with_all(files: list[str], rapids: dict, baseline: Path | None) -> dict[str, tuple]:
    """Each tool's seconds and texts."""
    images, earlier = [cv2.imread(file) for file in files], partial(recognize, checkout=baseline)
    return {
        "nrtr": median_run(recognize, files),
        **({BASELINE: median_run(earlier, files)} if baseline else {}),
        **{name: timed(rapid.read_decoded, images) for name, rapid in rapids.items()},
        "Tesseract": timed(peers.tesseract, files, usable_cores()),
    }


def compare_words(sets: dict[str, list], rapids: dict, baseline: Path | None) -> dict[str, tuple]:
    crops = [(name, sample) for name in GROUPS["six"] for sample in sets[name]]
    print(f"| {len(crops):,} crops | crops/s | {' | '.join(GROUPS['six'])} | the six |")
    points = {}
    for tool, (seconds, texts) in read_with_all(
        [str(s.image) for _, s in crops], rapids, baseline
    ).items():
        read = [(name, (s.text, text)) for (name, s), text in zip(crops, texts, strict=True)]
        accuracies = [
            score((pair for name, pair in read if name in names), Protocol.STANDARD).accuracy
            for names in [*([name] for name in GROUPS["six"]), GROUPS["six"]]
        ]
        points[tool] = len(crops) / seconds, accuracies[-1]
        print(f"| {tool} | {points[tool][0]:,.0f} |", *(f"{a:.1f} |" for a in accuracies))
    return points


def compare_lines(samples: list, rapids: dict, baseline: Path | None) -> None:
    print(f"\n| {len(samples):,} receipt lines | lines/s | character error rate |")
    for tool, (seconds, texts) in read_with_all(
        [str(s.image) for s in samples], rapids, baseline
    ).items():
        scores = score(zip((s.text for s in samples), texts, strict=True), Protocol.CASELESS)
        print(f"| {tool} | {len(samples) / seconds:,.0f} | {scores.character_error_rate:.1f}% |")


def compare_latency(files: list[str], rapids: dict[str, peers.Rapid]) -> None:
    print("\nOne crop, whole process, seconds")
    print(f"  nrtr {process_seconds(NRTR, 'recognize', files[0]):.2f}")
    print(f"  RapidOCR {process_seconds(sys.executable, peers.__file__, files[0]):.2f}")
    print(f"  Tesseract {process_seconds('tesseract', files[0], '-', '--psm', '7'):.2f}")
    print(f"  nrtr --help {process_seconds(NRTR, '--help'):.2f}")
    print("One crop, warm, milliseconds")
    print(f"  Recognizer {median_milliseconds(Recognizer().read, files):.2f}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([NRTR, "recognize", "--files-from", "-"], **pipes) as process:

        def ask(file: str) -> str:
            print(file, file=process.stdin, flush=True)
            return process.stdout.readline()

        print(f"  --files-from - {median_milliseconds(ask, files):.2f}")
    for name, rapid in rapids.items():
        print(f"  {name} {median_milliseconds(rapid.read_file, files):.2f}")


def compare_large_inputs(word: str, line: str, rapids: dict[str, peers.Rapid]) -> None:
    readers = {"nrtr": Recognizer().read} | {name: r.read_file for name, r in rapids.items()}
    readers["decoding the file with OpenCV"] = cv2.imread
    strip = cv2.imread(line)
    images = {
        "12-megapixel JPEG": cv2.resize(cv2.imread(word), (4000, 3000)),
        "Line 100 times as wide as high": cv2.hconcat([strip] * 99)[:, : 100 * len(strip)],
    }
    with tempfile.NamedTemporaryFile(suffix=".jpg") as file:
        for title, image in images.items():
            cv2.imwrite(file.name, image)
            print(f"{title}, warm, milliseconds")
            for name, read in readers.items():
                print(f"  {name} {median_milliseconds(read, [file.name] * 5):.0f}")


def measure_eval(svt: list[str], data_dir: Path) -> None:
    evaluating = process_seconds(
        NRTR, "eval", "-d", "svt", "--lexicon", "50", "--data-dir", data_dir
    )
    print(f"eval svt --lexicon 50: {evaluating:.2f} s;", end=" ")
    print(f"recognize on the same crops: {process_seconds(NRTR, 'recognize', *svt):.2f} s")


def measure_options(files: list[str]) -> None:
    for options in OPTIONS:
        print("recognize", *options, f"{median_run(recognize, files, *options)[0]:.2f} s")


def plot(panels: dict[tuple[str, str], dict[str, tuple]], path: Path) -> None:
    """Each panel has the titles of its axes, and each tool's speed and accuracy."""
    figure = Figure((4.8 * len(panels), 3.2), dpi=110, layout="constrained")
    for index, ((speed, accuracy), points) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(1, len(panels), index)
        points.pop(BASELINE, None)
        for tool, point in points.items():
            axes.scatter(*point, s=60, color="tab:blue" if tool == "nrtr" else "grey", zorder=2)
            offset = 0, (9 if "fastest" in tool else -17)
            axes.annotate(tool, point, xytext=offset, textcoords="offset points", ha="center")
        axes.set(xscale="log", xlabel=speed, ylabel=accuracy, ylim=(40, 104))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter("")
        axes.margins(x=0.2)
        axes.grid(alpha=0.3)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--pages", type=Path, nargs="+", default=[])
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every nth crop, for a quick run")
    options = parser.parse_args()
    compile_as_pip_does()
    if options.baseline:
        compile_as_pip_does(options.baseline)
    sets = {
        name: list(open_test_set(name, options.data_dir.absolute(), None).samples)
        for name in (*GROUPS["six"], "receipt-lines")
    }
    svt = [str(sample.image) for sample in sets["svt"]]
    sets = {name: samples[:: options.every] for name, samples in sets.items()}
    files = [str(sample.image) for name in GROUPS["six"] for sample in sets[name]]
    rapids = {
        "RapidOCR": peers.Rapid(fastest=False),
        "RapidOCR, fastest": peers.Rapid(fastest=True),
    }
    for rapid in rapids.values():
        rapid.read_file(files[0])

    panels = {("Crops a second", "Word accuracy, %"): compare_words(sets, rapids, options.baseline)}
    compare_lines(sets["receipt-lines"], rapids, options.baseline)
    measure_options(files)
    compare_latency(files[::25], rapids)
    compare_large_inputs(files[0], str(sets["receipt-lines"][0].image), rapids)
    measure_eval(svt, options.data_dir)
    if options.pages:
        panels["Pages a second", "Word F1, mean of the sets"] = pages.compare(options.pages)
    if options.plot:
        plot(panels, options.plot)


if __name__ == "__main__":
    main()
