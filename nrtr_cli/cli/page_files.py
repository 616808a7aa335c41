"""The files that `nrtr read` writes beside its standard output."""

import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from nrtr_cli.api.page_reader import PageOutcome
from nrtr_cli.cli.inputs import STDIN, Item
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.formats.pages import place_of
from nrtr_cli.formats.terminal import tell
from nrtr_cli.images.kinds import IMAGE_SUFFIXES
from nrtr_cli.pages.page import Page

_LONGEST_STEM_BYTES = 200


class Guard:
    """Lets a file appear whole or not at all, and never in the place of an input."""

    def __init__(self, overwrite: bool) -> None:
        self._overwrite, self._inputs = overwrite, set[tuple[int, int]]()

    def protect(self, paths: Iterable[object]) -> None:
        # Without overwriting, nothing that exists is at risk.
        for path in paths if self._overwrite else ():
            with suppress(OSError, ValueError):
                status = os.stat(sys.stdin.fileno() if path == STDIN else str(path))
                self._inputs.add((status.st_dev, status.st_ino))

    def protecting(self, items: Iterable[Item]) -> Iterator[Item]:
        """For a list, whose files are known only as they come."""
        for item in items:
            self.protect([item.fields["file"]])
            yield item

    def check(self, path: Path) -> None:
        if not path.exists():
            return
        if not path.is_file():
            raise UsageError(f"{path} is a folder or a device, not a file")
        if not self._overwrite:
            raise UsageError(f"{path} exists; choose another name, or add --overwrite")
        if ((status := path.stat()).st_dev, status.st_ino) in self._inputs:
            raise UsageError(f"Writing {path} would overwrite an input")

    def publish(self, staged: Path, path: Path) -> None:
        self.check(path)
        if path.exists():
            shutil.copymode(path, staged)
        shutil.move(staged, os.path.realpath(path))


def _staging(folder: Path) -> tempfile.TemporaryDirectory[str]:
    """Hidden, and on the target's disk, so that a file moves from it in one step."""
    return tempfile.TemporaryDirectory(prefix=".", dir=folder)


def _require_writable(folder: Path) -> None:
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(f"Cannot write in {folder}: {str(error.strerror).lower()}") from error


class Drawings:
    def __init__(self, folder: Path, guard: Guard) -> None:
        with suppress(OSError):
            folder.mkdir(parents=True)
        _require_writable(folder)
        self._folder, self._guard, self._uses = folder, guard, Counter[str]()
        self._staging, self._replacements, self.failed = _staging(folder), list[str](), False

    def add(self, file: object, outcome: PageOutcome) -> None:
        from nrtr_cli.formats.drawing import draw_lines

        sheet, page = outcome.sheet, outcome.result
        if sheet and isinstance(page, Page):
            stem = "stdin" if file == STDIN else Path(str(file)).stem
            stem = os.fsencode(stem)[:_LONGEST_STEM_BYTES].decode(errors="ignore")
            stem += f"-p{page.page}" * (outcome.page_count > 1 or page.page > 1)
            # Files of different folders or kinds may share a name, and some disks ignore case.
            self._uses[stem.casefold()] += 1
            turn = self._uses[stem.casefold()]
            name = f"{stem}.lines{f'-{turn}' * (turn > 1)}.png"
            draw_lines(sheet.load()[0], page).save(Path(self._staging.name, name), compress_level=1)
            # A list may yet name the file that is there as an input.
            if (self._folder / name).exists():
                self._replacements.append(name)
            else:
                self._publish(name)

    def _publish(self, name: str) -> None:
        try:
            self._guard.publish(Path(self._staging.name, name), self._folder / name)
        except UsageError as error:
            self.failed = True
            tell(str(error))

    def finish(self) -> None:
        with self._staging:
            for name in self._replacements:
                self._publish(name)


class PdfFile:
    def __init__(self, path: Path, guard: Guard, alphabet: str) -> None:
        from nrtr_cli.formats.searchable import SearchablePdf

        # As when a glob of scans follows --pdf, and its own name is forgotten.
        if path.suffix.lower() in IMAGE_SUFFIXES or str(path) == STDIN:
            raise UsageError(f"--pdf takes the name of the PDF to write, which cannot be {path}")
        guard.check(path)
        self._folder = Path(os.path.realpath(path)).parent
        _require_writable(self._folder)
        self._path, self._guard = path, guard
        self._pdf, self.failed = SearchablePdf(alphabet, self._folder), False

    def add(self, file: object, outcome: PageOutcome) -> None:
        self._guard.check(self._path)
        result, sheet = outcome.result, outcome.sheet
        try:
            if sheet:
                self._pdf.add_page(sheet, result if isinstance(result, Page) else None)
        except ImageError as error:
            self._stand_in(file, outcome.page, error, is_told=isinstance(result, ImageError))
        if not sheet:
            self._stand_in(file, None, result, is_told=True)
        try:
            if outcome.ends_input:
                self._pdf.end_file()
        except ImageError as error:
            self._stand_in(file, None, error, is_told=False)

    def _stand_in(self, file: object, number: int | None, cause: object, *, is_told: bool) -> None:
        # The folders are the user's own business.
        self._pdf.add_notice(f"{place_of(Path(str(file)).name, number)} is missing here: {cause}")
        self.failed = True
        if not is_told:
            tell(f"{place_of(file, number)}: {cause}")

    def finish(self) -> None:
        if self._pdf.has_content:
            with _staging(self._folder) as folder:
                with (staged := Path(folder, self._path.name)).open("wb") as file:
                    self._pdf.save(file)
                    file.flush()
                    os.fsync(file.fileno())
                self._guard.publish(staged, self._path)
        else:
            self.failed = True
            tell(f"{self._path} was not written, since there is no page to put in it")
        self._pdf.close()
