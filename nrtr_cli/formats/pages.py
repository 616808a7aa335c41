"""Pages on standard output, as plain text and as JSON."""

import msgspec

from nrtr_cli.errors import ImageError
from nrtr_cli.formats.terminal import printable, tell
from nrtr_cli.formats.writers import Row, passed_through, to_json
from nrtr_cli.pages.page import Page


class PageWriter:
    """A page that cannot be read is left empty, so that the others keep their places."""

    def write(self, fields: Row, page: Page | None) -> None:
        raise NotImplementedError

    def write_error(self, fields: Row, error: ImageError, number: int | None) -> None:
        self.write(fields, None)
        tell(f"{place_of(fields['file'], number)}: {error}")

    def close(self) -> None:
        pass


def place_of(file: object, number: int | None) -> str:
    return f"{file}, page {number}" if number else str(file)


class TextWriter(PageWriter):
    def __init__(self, headings: bool) -> None:
        self._headings, self._started, self._file = headings, False, object()

    def write(self, fields: Row, page: Page | None) -> None:
        if self._headings and fields["file"] != self._file:
            print("\n" * self._started + f"==> {printable(str(fields['file']))} <==")
        elif self._started:
            print("\f", end="")
        self._started, self._file = True, fields["file"]
        if page and page.text:
            print(page.text)


class JsonWriter(PageWriter):
    def write(self, fields: Row, page: Page | None) -> None:
        self._row(fields, msgspec.to_builtins(page))

    def write_error(self, fields: Row, error: ImageError, number: int | None) -> None:
        self._row(fields, {"page": number, "error": str(error)})

    def _row(self, fields: Row, result: Row) -> None:
        known = {name: value for name, value in result.items() if value is not None}
        print(to_json(passed_through(fields, (*Page.__slots__, "error")) | known))
