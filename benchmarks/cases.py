"""Exact readings of print, marks, languages and plates, and how far confidence can be trusted.

python benchmarks/cases.py CASES PLATES [--model MODEL]

CASES holds an image folder for each kind, and PLATES is one of number plates.
"""

import argparse
from pathlib import Path

import numpy as np

from nrtr_cli import DEFAULT_MODEL, Recognizer
from nrtr_cli.alphabet import UNKNOWN
from nrtr_cli.datasets.formats import open_dataset
from nrtr_cli.evaluation.protocols import Protocol

JUDGING_CONFIDENCE = ("print", "screen", "numbers", "symbols", "languages", "codes")
SAME = str.maketrans("−μ", "-µ")


def read(recognizer: Recognizer, folder: Path) -> list[tuple[str, str, float]]:
    samples = list(open_dataset(folder))
    readings = zip(samples, recognizer.read_many(one.image for one in samples), strict=True)
    return [(sample.text.translate(SAME), one.text, one.confidence) for sample, one in readings]


def plate(text: str) -> str:
    return Protocol.STANDARD.normalize(text).replace("o", "0")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("plates", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()
    recognizer, judged = Recognizer(options.model), []
    for kind in (*JUDGING_CONFIDENCE, "stacked", "two-lines"):
        rows = read(recognizer, options.cases / kind)
        judged += rows * (kind in JUDGING_CONFIDENCE)
        print(f"{kind}, {len(rows)} crops: {np.mean([a == b for a, b, _ in rows]):.1%} exact")
    rows = read(recognizer, options.cases / "other-scripts")
    print(f"other-scripts, {len(rows)}: {np.mean([UNKNOWN in b for _, b, _ in rows]):.1%} marked")
    sure = [a.lower() == b.lower() for a, b, confidence in judged if confidence >= 0.9]
    print(f"{len(sure)} of {len(judged)} have a confidence of 0.9; {sure.count(False)} are wrong")
    for allow in (None, "A-Z0-9"):
        rows = read(Recognizer(options.model, allow=allow), options.plates)
        right = [confidence for a, b, confidence in rows if plate(a) == plate(b)]
        doubted = np.mean(np.less(right, 0.5))
        print(
            f"plates, allow {allow}: {len(right) / len(rows):.1%}; {doubted:.1%} of those under 0.5"
        )


if __name__ == "__main__":
    main()
