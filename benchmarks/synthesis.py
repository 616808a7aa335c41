"""Crops a second that one core draws: with cold glyph caches, then warm.

python benchmarks/synthesis.py [RECIPE]
"""

import sys
import time
from pathlib import Path
from random import Random

import cv2

from nrtr_cli.alphabet import LATIN_CHARACTERS, Alphabet
from nrtr_cli.synthesis.synthesizer import Materials, Synthesizer
from nrtr_cli.training.recipe import make_recipe, read_settings

CROPS_PER_ROUND = 10_000

cv2.setNumThreads(1)
materials = make_recipe(read_settings(Path(sys.argv[1]))).synthesis if sys.argv[1:] else Materials()
synthesizer, rng = Synthesizer(Alphabet(LATIN_CHARACTERS), materials), Random(0)
for drawn in range(0, 5 * CROPS_PER_ROUND, CROPS_PER_ROUND):
    started = time.perf_counter()
    for _ in range(CROPS_PER_ROUND):
        synthesizer.draw(rng)
    print(
        f"after {drawn:6,} crops: {CROPS_PER_ROUND / (time.perf_counter() - started):,.0f} a second"
    )
