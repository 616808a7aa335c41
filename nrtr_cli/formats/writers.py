"""The output formats of `recognize`. None holds more than a page of rows."""

import csv
import io
import json
import re
import sys
from collections.abc import Container
from enum import StrEnum
from typing import Any

from nrtr_cli.formats.terminal import console, printable, table, tell

Row = dict[str, Any]

_COLUMNS = ("file", "text", "confidence", "angle", "page", "doubtful", "warning", "error")
_ROWS_PER_TABLE = 500
# What could act on a terminal, end a row early or spoil the encoding.
_CONTROL = re.compile("[\0-\b\v-\x1f\x7f-\x9f\ud800-\udfff]")
_PLAIN_NUMBER = re.compile(r"-[0-9]*[.,]?[0-9]+")


class Format(StrEnum):
    TABLE = "table"
    TEXT = "text"
    JSONL = "jsonl"
    JSON = "json"
    CSV = "csv"
    TSV = "tsv"


def passed_through(fields: Row, results: Container[str]) -> Row:
    """A detector's own confidence or angle, say, goes under another name."""
    return {f"input_{name}" if name in results else name: value for name, value in fields.items()}


def to_json(row: object) -> str:
    """Bytes of a file name that are not UTF-8 become escapes, which Python reads back."""
    return _CONTROL.sub(
        lambda found: f"\\u{ord(found[0]):04x}", json.dumps(row, ensure_ascii=False)
    )


def use_utf8() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")


class Writer:
    def write(self, row: Row) -> None:
        print(to_json(row))

    def flush(self) -> None:
        sys.stdout.flush()

    def close(self) -> None:
        self.flush()


class _JsonWriter(Writer):
    _started = False

    def write(self, row: Row) -> None:
        print(",\n" if self._started else "[\n", to_json(row), sep="", end="")
        self._started = True

    def close(self) -> None:
        print("\n]" if self._started else "[]", flush=True)


class _TextWriter(Writer):
    def write(self, row: Row) -> None:
        print(row.get("text", ""))
        for remark in ("error", "warning"):
            if remark in row:
                tell(f"{row['file']}: {row[remark]}")
        if row.get("doubtful"):
            tell(f"{row['file']}: doubtful, confidence {row['confidence']:.2f}")


def cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else to_json(value)
    value = _CONTROL.sub(lambda found: printable(found[0]), value)
    is_formula = value.startswith(tuple("=+-@\t\n")) and value != "-"
    return f"'{value}" if is_formula and not _PLAIN_NUMBER.fullmatch(value) else value


class _DelimitedWriter(Writer):
    def __init__(self, separator: str) -> None:
        self._separator = separator
        self._line([*_COLUMNS, "extra"])

    def _line(self, cells: list[str]) -> None:
        csv.writer(sys.stdout, delimiter=self._separator, lineterminator="\n").writerow(cells)

    def write(self, row: Row) -> None:
        extra = {name: value for name, value in row.items() if name not in _COLUMNS}
        self._line([cell(value) for value in (*map(row.get, _COLUMNS), extra or None)])


def _notes(row: Row) -> str:
    notes = [
        row.get("error"),
        row.get("warning"),
        row.get("doubtful") and "doubtful",
        row.get("angle") and f"turned {row['angle']}°",
        *(f"or {other['text']}" for other in row.get("alternatives", [])[1:]),
        " ".join(f"{c['character']}:{c['confidence']:.2f}" for c in row.get("characters", [])),
    ]
    return "; ".join(filter(None, notes))


def _shortened(path: str, room: int) -> str:
    return path if len(path) <= room else "…" + path[1 - room :]


class _TableWriter(Writer):
    def __init__(self) -> None:
        self._rows: list[list[str]] = []

    def write(self, row: Row) -> None:
        place = "".join(f" {name} {row[name]}" for name in ("page", "box") if name in row)
        confidence = f"{row['confidence']:.2f}" if "confidence" in row else ""
        self._rows.append([f"{row['file']}{place}", row.get("text", ""), confidence, _notes(row)])
        if len(self._rows) == _ROWS_PER_TABLE:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            shown = 4 if any(row[3] for row in self._rows) else 3
            headings = ("File", "Text", "Confidence", "Note")[:shown]
            terminal = console()
            # A path gives way to the text, down to a third of the width.
            others = sum(
                max(len(row[column]) for row in [headings, *self._rows]) + 3
                for column in range(1, shown)
            )
            room = max(terminal.width // 3, terminal.width - others)
            rows = ([_shortened(file, room), *cells[: shown - 1]] for file, *cells in self._rows)
            terminal.print(table(headings, rows, range(2, 3)))
            self._rows.clear()
        super().flush()


def open_writer(kind: Format) -> Writer:
    use_utf8()
    if kind in (Format.CSV, Format.TSV):
        return _DelimitedWriter("," if kind is Format.CSV else "\t")
    writers = {Format.TABLE: _TableWriter, Format.TEXT: _TextWriter, Format.JSON: _JsonWriter}
    return writers.get(kind, Writer)()
