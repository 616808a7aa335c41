"""A page as an output row, and as plain text."""

from dataclasses import asdict

from nrtr_cli.errors import ImageError
from nrtr_cli.formats.terminal import printable, tell
from nrtr_cli.formats.writers import Row, Writer, use_utf8
from nrtr_cli.pages.page import Page

_RESULT_FIELDS = {*Page.__slots__, "error"}


def page_row(fields: Row, result: Page | ImageError, page: int | None) -> Row:
    row = {f"input_{k}" if k in _RESULT_FIELDS else k: value for k, value in fields.items()}
    if isinstance(result, ImageError):
        return row | ({"page": page} if page else {}) | {"error": str(result)}
    return row | {name: value for name, value in asdict(result).items() if value is not None}


class _TextWriter(Writer):
    """A page that cannot be read is left empty, so that the others keep their places."""

    def __init__(self, headings: bool) -> None:
        self._headings, self._started, self._file = headings, False, object()

    def write(self, row: Row) -> None:
        if self._headings and row["file"] != self._file:
            print("\n" * self._started + f"==> {printable(str(row['file']))} <==")
        elif self._started:
            print("\f", end="")
        self._started, self._file = True, row["file"]
        if row.get("text"):
            print(row["text"])
        if "error" in row:
            place = f", page {row['page']}" if "page" in row else ""
            tell(f"{row['file']}{place}: {row['error']}")


def open_page_writer(as_json: bool, *, headings: bool) -> Writer:
    use_utf8()
    return Writer() if as_json else _TextWriter(headings)
