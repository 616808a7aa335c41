"""Where downloads are kept, and how they get there whole."""

import hashlib
import os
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
def staged(target: Path) -> Iterator[Path]:
    """A folder to fill. Its files move to `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    # An existing target may be a mount point or a link to another file system.
    beside = target if target.is_dir() else target.parent
    with tempfile.TemporaryDirectory(dir=beside, prefix=f".{target.name}-") as scratch:
        folder = Path(scratch, "staged")
        folder.mkdir()
        yield folder
        if not target.exists():
            folder.rename(target)
            return
        # Other files that the user keeps there stay.
        for file in folder.iterdir():
            file.replace(target / file.name)
