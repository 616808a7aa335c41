"""Writes a Hugging Face image folder."""

import json
from collections.abc import Iterable
from pathlib import Path

from nrtr_cli.datasets.dataset import Row

METADATA_FILE = "metadata.jsonl"


def write_image_folder(folder: Path, rows: Iterable[Row]) -> int:
    """Each row brings its image as `content`. Returns the number written."""
    count = 0
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / METADATA_FILE).open("w", encoding="utf-8") as metadata:
        for name, text, extras, content in rows:
            (folder / name).write_bytes(content or b"")
            fields = {"file_name": name, "text": text, **(extras or {})}
            print(json.dumps(fields, ensure_ascii=False), file=metadata)
            count += 1
    return count
