"""Recognizes a data set's format from its path."""

from itertools import chain
from pathlib import Path

from nrtr_cli.datasets.containers import open_lmdb, read_parquet
from nrtr_cli.datasets.dataset import Dataset, with_image_files
from nrtr_cli.datasets.delimited import read_delimited
from nrtr_cli.datasets.json_labels import read_json, read_json_lines
from nrtr_cli.errors import UsageError

_USUAL_NAMES = ("metadata.jsonl", "metadata.csv", "labels.json", "gt.txt", "annotation.txt")
_READERS = {".jsonl": read_json_lines, ".json": read_json, ".parquet": read_parquet}
_LABEL_SUFFIXES = (".txt", ".csv", ".tsv", ".json", ".jsonl")


def _open_file(path: Path, image_root: Path | None) -> Dataset:
    if path.name == "data.mdb":
        return open_lmdb(path.parent, [path.parent])
    rows = _READERS.get(path.suffix.lower(), read_delimited)(path)
    dataset = with_image_files(path, rows, image_root or path.parent)
    first, doctr = dataset[0].image, path.parent / "images"
    misplaced = isinstance(first, Path) and not first.exists()
    if path.suffix == ".json" and misplaced and not image_root and doctr.is_dir():
        return with_image_files(path, read_json(path), doctr)
    return dataset


def _open_folder(folder: Path, image_root: Path | None) -> Dataset:
    if (folder / "data.mdb").is_file():
        return open_lmdb(folder, [folder])
    files = [folder / name for name in _USUAL_NAMES if (folder / name).is_file()]
    if not files:
        if shards := sorted([*folder.glob("*.parquet"), *folder.glob("data/*.parquet")]):
            # The Hub names shards train-00000-of-00002.parquet; splits must not be mixed.
            splits = {shard.stem.split("-")[0].rstrip("0123456789_") for shard in shards}
            if len(splits) > 1:
                raise UsageError(
                    f"{folder} has the splits {', '.join(sorted(splits))}; name a file"
                )
            rows = chain.from_iterable(map(read_parquet, shards))
            return with_image_files(folder, rows, image_root or folder)
        files = sorted(file for file in folder.iterdir() if file.suffix.lower() in _LABEL_SUFFIXES)
    if len(files) == 1:
        return _open_file(files[0], image_root)
    if files:
        names = ", ".join(file.name for file in files[:5])
        raise UsageError(f"{folder} has several label files ({names}); name the one to use")
    if databases := sorted(file.parent for file in folder.rglob("data.mdb")):
        return open_lmdb(folder, databases)
    raise UsageError(f"{folder} has no label file, such as metadata.jsonl or gt.txt")


def open_dataset(path: Path, image_root: Path | None = None) -> Dataset:
    """Image names are relative to `image_root`, by default the label file's folder."""
    if not path.exists():
        raise UsageError(f"{path}: no such file or folder")
    return (_open_folder if path.is_dir() else _open_file)(path, image_root)
