"""The files that `nrtr read` writes beside its standard output."""

import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from nrtr_cli.api.page_reader import PageOutcome
from nrtr_cli.cli.inputs import STDIN, Item
from nrtr_cli.errors import ImageError, UsageError
from nrtr_cli.formats.pages import place_of
from nrtr_cli.formats.terminal import tell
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

    @contextmanager
    def writing(self, path: Path) -> Iterator[BinaryIO]:
        target = path.resolve()
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as folder:
            with (partial := Path(folder, "partial")).open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            self.check(path)
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)


def require_writable(folder: Path) -> None:
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise UsageError(f"Cannot write in {folder}: {str(error.strerror).lower()}") from error


class Drawings:
    def __init__(self, folder: Path, guard: Guard) -> None:
        with suppress(OSError):
            folder.mkdir(parents=True)
        require_writable(folder)
        self._folder, self._guard, self._uses = folder, guard, Counter[str]()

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
            path = self._folder / f"{stem}.lines{f'-{turn}' * (turn > 1)}.png"
            self._guard.check(path)
            with self._guard.writing(path) as picture:
                draw_lines(sheet.load()[0], page).save(picture, "PNG", compress_level=1)


class PdfFile:
    def __init__(self, path: Path, guard: Guard, alphabet: str) -> None:
        from nrtr_cli.formats.searchable import SearchablePdf

        guard.check(path)
        require_writable(path.resolve().parent)
        self._path, self._guard = path, guard
        self._pdf, self.failed = SearchablePdf(alphabet, path.resolve().parent), False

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
            with self._guard.writing(self._path) as file:
                self._pdf.save(file)
        else:
            self.failed = True
            tell(f"{self._path} was not written, since there is no page to put in it")
        self._pdf.close()
