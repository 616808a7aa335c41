"""What word accuracy does not show: int8, calibration, spelling, turns, blanks, lexicons.

python benchmarks/quality.py DATA_DIR BACKGROUNDS [--model MODEL]
"""

import argparse
import string
import time
from itertools import cycle
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np
import wordfreq

from nrtr_cli import DEFAULT_MODEL, Recognizer
from nrtr_cli.alphabet import LATIN_CHARACTERS, Alphabet
from nrtr_cli.datasets.benchmarks import GROUPS
from nrtr_cli.decoding import lexicon
from nrtr_cli.evaluation.protocols import Protocol
from nrtr_cli.evaluation.selection import open_test_set
from nrtr_cli.images.files import load_image
from nrtr_cli.networks.weights import load_network
from nrtr_cli.recognition.pipeline import Pipeline
from nrtr_cli.runtime.torch_engine import TorchEngine
from nrtr_cli.store.registry import locate_model
from nrtr_cli.synthesis.synthesizer import Materials, Synthesizer
from nrtr_cli.synthesis.text import TextSource

plain = Protocol.STANDARD.normalize


def right(readings: list, labels: list[str]) -> np.ndarray:
    return np.array(
        [plain(r.text) == plain(label) for r, label in zip(readings, labels, strict=True)]
    )


def calibration_error(readings: list, correct: np.ndarray) -> float:
    """Over ten bins of equal width."""
    confidence = np.array([reading.confidence for reading in readings])
    bins = np.minimum(confidence * 10, 9).astype(int)
    return np.abs(np.bincount(bins, confidence - correct)).sum() / len(correct)


def measure_precision(model: str, images: list, labels: list[str]) -> None:
    recognizer = Recognizer(model)
    readings = list(recognizer.read_many(images))
    correct = right(readings, labels)
    print(f"int8: {correct.mean():.2%} of {len(labels):,} crops")
    print(f"expected calibration error: {calibration_error(readings, correct):.3f}")
    unspelled = list(Recognizer(model, spelling=False).read_many(images))
    print(f"without spelling: {calibration_error(unspelled, right(unspelled, labels)):.3f}")
    for least in (0.5, 0.9):
        kept = np.array([reading.confidence >= least for reading in readings])
        print(
            f"confidence >= {least}: {kept.mean():.1%} of crops, {correct[kept].mean():.1%} right"
        )
    engine = TorchEngine(load_network(locate_model(model)))
    recognizer.pipeline = Pipeline(engine, recognizer.config, recognizer.pipeline.options)
    exact = list(recognizer.read_many(images))
    differing = np.mean([a.text != b.text for a, b in zip(readings, exact, strict=True)])
    print(f"float32: {right(exact, labels).mean():.2%}; {differing:.1%} of the texts differ")


def measure_spelling(model: str, images: list, labels: list[str]) -> None:
    """Random capitals, drawn as training draws its words, show what a dictionary can spoil."""
    rng, synthesizer = Random(0), Synthesizer(Alphabet(LATIN_CHARACTERS), Materials())
    codes = ["".join(rng.choices(string.ascii_uppercase, k=rng.randint(3, 8))) for _ in range(2000)]
    with patch.object(TextSource, "item", side_effect=cycle(codes)):
        drawn = [one for _ in codes if (one := synthesizer.draw(rng, "scene")).text in codes]
    for title, crops, texts in (
        ("the six", images, labels),
        ("random capitals", [one.pixels for one in drawn], [one.text for one in drawn]),
    ):
        on, off = (
            right(list(Recognizer(model, spelling=spelling).read_many(crops)), texts)
            for spelling in (True, False)
        )
        print(
            f"{title}, {len(texts):,} crops: {on.mean():.1%}, without spelling {off.mean():.1%};"
            f" {(on & ~off).sum()} mended, {(off & ~on).sum()} spoiled"
        )


def measure_turns(recognizer: Recognizer, images: list, labels: list[str]) -> None:
    for turns in range(4):
        readings = list(recognizer.read_many(np.rot90(image, turns) for image in images))
        print(f"turned {90 * turns}: {right(readings, labels).mean():.1%} of {len(labels):,} crops")


def measure_blanks(recognizer: Recognizer, folder: Path) -> None:
    readings = list(recognizer.read_many(sorted(folder.iterdir())))
    print(f"patches without text read as empty: {np.mean([not r.text for r in readings]):.1%}")


def measure_large_lexicon(model: str, images: list, labels: list[str]) -> None:
    """The labels, among frequent English words."""
    words = [*map(plain, labels), *map(plain, wordfreq.top_n_list("en", 130_000))]
    entries = list(filter(None, dict.fromkeys(words)))[:100_000]
    for title, listed in (("no lexicon", None), (f"{len(entries):,} entries", entries)):
        started = time.perf_counter()
        readings = list(Recognizer(model, lexicon=listed).read_many(images))
        print(f"{title}: {time.perf_counter() - started:.2f} s for {len(images):,} crops")
    # Where the free reading is a confident entry, neither method searches.
    free = Recognizer(model, spelling=False).read_many(images)
    searched = [
        i for i, r in enumerate(free) if r.confidence <= 0.5 or plain(r.text) not in entries
    ]
    tried = Random(0).sample(searched, min(40, len(searched)))
    with patch.object(lexicon, "SMALL", len(entries)):
        scored = Recognizer(model, lexicon=entries)
        same = sum(scored.read(images[i]).text == readings[i].text for i in tried)
    print(f"{len(searched)} needed a search; the trie equals scoring all on {same} of {len(tried)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("backgrounds", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()
    samples = [
        s for name in GROUPS["six"] for s in open_test_set(name, options.data_dir, None).samples
    ]
    images, labels = [load_image(s.image) for s in samples], [s.text for s in samples]
    recognizer = Recognizer(options.model)
    measure_precision(options.model, images, labels)
    measure_spelling(options.model, images, labels)
    measure_turns(recognizer, images[::5], labels[::5])
    measure_blanks(recognizer, options.backgrounds)
    measure_large_lexicon(options.model, images[::5], labels[::5])


if __name__ == "__main__":
    main()
