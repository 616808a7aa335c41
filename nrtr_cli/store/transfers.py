"""Where downloads are kept, and how they get there whole."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("NRTR_CACHE_DIR") or user_cache_path("nrtr"))


def file_digest(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


@contextmanager
def staged(target: Path, scratch: Path | None = None) -> Iterator[Path]:
    """A folder to fill, in `scratch` or beside `target`. Its files move only on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        dir=scratch or target.parent, prefix=f".{target.name}-"
    ) as own:
        folder = Path(own, "staged")
        folder.mkdir()
        yield folder
        if not target.exists():
            shutil.move(folder, target)
            return
        # Other files that the user keeps there stay. It may be on another file system.
        for file in folder.iterdir():
            shutil.move(file, target / file.name)
