"""`nrtr synth`."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Annotated

from typer import Option

from nrtr_cli.cli import options
from nrtr_cli.cli.process import tune_process
from nrtr_cli.extras import needing_extra
from nrtr_cli.formats.terminal import progress_bar, tell


def synth(
    count: Annotated[int, Option(min=1, metavar="N", help="How many crops to draw.")],
    out: Annotated[Path, Option(metavar="FOLDER", help="A new or empty folder.")],
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same crops.")] = 0,
    fonts: options.FontsOption = None,
    words: options.WordsOption = None,
    backgrounds: options.BackgroundsOption = None,
) -> None:
    """Draw synthetic crops into a labelled folder."""
    options.require_empty(out)
    tune_process()
    from nrtr_cli.alphabet import LATIN_CHARACTERS, Alphabet
    from nrtr_cli.datasets.dataset import Row
    from nrtr_cli.datasets.image_folder import write_image_folder
    from nrtr_cli.images.files import encode_png

    with needing_extra("train", "Drawing crops"):
        from nrtr_cli.synthesis.synthesizer import Materials, Synthesizer

    materials = Materials(**options.materials(fonts, words, backgrounds))
    alphabet = Alphabet(LATIN_CHARACTERS)
    alphabet = Alphabet(alphabet.characters + alphabet.additions(materials.characters()))
    synthesizer, rng = Synthesizer(alphabet, materials), Random(seed)

    def rows() -> Iterator[Row]:
        with progress_bar("Drawing", count, shown=True) as advance:
            for number in range(count):
                drawing = synthesizer.draw(rng)
                name = f"{number:0{len(str(count))}}.png"
                yield Row(name, drawing.text, content=encode_png(drawing.pixels))
                advance()

    write_image_folder(out, rows())
    tell(f"Wrote {count:,} crops and their labels to {out}")
