"""Label files in JSON: Hugging Face and MMOCR rows, MMOCR's data list and docTR's map."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nrtr_cli.datasets.columns import require_text, row_of
from nrtr_cli.datasets.dataset import Row
from nrtr_cli.errors import UsageError
from nrtr_cli.textfiles import read_lines


def _parse(path: Path, text: str, first_line: int) -> Any:
    try:
        # A bare number stays as it is written: 1.50 is not 1.5.
        return json.loads(text, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UsageError(f"{path}, line {line}: not valid JSON: {error.msg}") from error


def _row(record: Any, place: str) -> Row:
    match record:
        case {"img_path": name, "instances": [{"text": text}, *_]}:
            return row_of({"file_name": name, "text": text}, place)
        case dict():
            return row_of(record, place)
    raise UsageError(f"{place}: expected an object with file_name and text")


def read_json_lines(path: Path) -> Iterator[Row]:
    for number, line in enumerate(read_lines(path), start=1):
        if line.strip():
            yield _row(_parse(path, line, number), f"{path}, line {number}")


def read_json(path: Path) -> Iterator[Row]:
    match _parse(path, "\n".join(read_lines(path)), 1):
        case {"data_list": list(records)} | list(records):
            for number, record in enumerate(records, start=1):
                yield _row(record, f"{path}, entry {number}")
        case dict(labels):
            for name, text in labels.items():
                yield Row(name, require_text(text, "label", f"{path}, entry {name!r}"))
        case _:
            raise UsageError(f"{path}: expected a map from image names to labels, or a data_list")
