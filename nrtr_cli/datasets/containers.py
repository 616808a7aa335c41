"""Formats that hold the images themselves: Parquet and LMDB."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from nrtr_cli.datasets.columns import IMAGE_COLUMNS, LABEL_COLUMNS, one_label, require_columns
from nrtr_cli.datasets.dataset import Dataset, Row
from nrtr_cli.errors import UsageError
from nrtr_cli.extras import needing_extra


def read_parquet(path: Path) -> Iterator[Row]:
    with needing_extra("train", "Reading Parquet"):
        from pyarrow import ArrowException, parquet

    try:
        table = parquet.ParquetFile(path)
        names = table.schema_arrow.names
        images = require_columns(names, ("image", *IMAGE_COLUMNS), str(path))[0]
        labels = require_columns(names, LABEL_COLUMNS, str(path))
        batches = table.iter_batches(1024, columns=[images, *labels])
        for number, record in enumerate((r for batch in batches for r in batch.to_pylist()), 1):
            place, image = f"{path.name}, row {number}", record.pop(images)
            text = one_label(record, place)
            if not isinstance(image, dict):
                image = {"path" if isinstance(image, str) else "bytes": image}
            if image.get("path") and not image.get("bytes"):
                yield Row(image["path"], text)
            else:
                yield Row(image.get("path") or place, text, content=image.get("bytes") or b"")
    except ArrowException as error:
        raise UsageError(f"{path} is not a readable Parquet file: {error}") from error


@cache
def _environment(folder: str) -> Any:
    """LMDB refuses to open one database twice in a process."""
    import lmdb

    try:
        return lmdb.open(folder, readonly=True, lock=False, readahead=False)
    except lmdb.Error as error:
        raise UsageError(f"Not a readable LMDB database: {error}") from error


def open_lmdb(root: Path, folders: Sequence[Path]) -> Dataset:
    """A sample is named by its database's place under `root`, and its key."""

    def rows() -> Iterator[Row]:
        for folder in folders:
            prefix = folder.relative_to(root).as_posix()
            with _environment(os.path.realpath(folder)).begin() as database:
                key = "num-samples"
                try:
                    for number in range(1, int(database.get(key.encode())) + 1):
                        key = f"label-{number:09}"
                        yield Row(
                            f"{prefix}/image-{number:09}", database.get(key.encode()).decode()
                        )
                except (TypeError, AttributeError, ValueError) as error:
                    raise UsageError(f"{folder}: the key {key} is missing or damaged") from error

    places = {folder.relative_to(root).as_posix(): os.path.realpath(folder) for folder in folders}

    def fetch(name: str) -> bytes:
        prefix, _, key = name.rpartition("/")
        with _environment(places[prefix]).begin() as database:
            return bytes(database.get(key.encode(), b""))

    return Dataset(root, rows(), fetch)
