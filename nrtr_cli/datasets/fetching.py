"""Downloads a benchmark, or takes the user's copy, and converts it to an image folder."""

import shlex
import shutil
import tarfile
import tempfile
import urllib.request
import zipfile
from collections.abc import Sequence
from http.client import HTTPException
from pathlib import Path
from xml.etree.ElementTree import ParseError

from rich.console import Console
from rich.progress import Progress

from nrtr_cli.datasets.benchmarks import BENCHMARKS
from nrtr_cli.datasets.image_folder import write_image_folder
from nrtr_cli.datasets.publishers import Files
from nrtr_cli.errors import NrtrError, UsageError
from nrtr_cli.store.transfers import cache_folder, file_digest, staged

_TIMEOUT_SECONDS = 30
MOST_UNPACKED_BYTES = 4 << 30


def _download(address: str, folder: Path, console: Console) -> Path:
    path = folder / address.rpartition("/")[2]
    with (
        urllib.request.urlopen(address, timeout=_TIMEOUT_SECONDS) as response,
        path.open("wb") as file,
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        task = progress.add_task(path.name, total=response.length)
        while block := response.read(1 << 16):
            progress.advance(task, file.write(block))
    return path


def _download_all(name: str, folder: Path, console: Console) -> list[Path]:
    files = BENCHMARKS[name].files
    paths = []
    for address in files:
        try:
            paths.append(_download(address, folder, console))
        except (OSError, HTTPException) as error:
            options = " ".join(f"--from {one.rpartition('/')[2]}" for one in files)
            raise NrtrError(
                f"Cannot download {address}: {error}\nGet {' and '.join(files)} another way,"
                f" then run: nrtr download {name} {options}"
            ) from error
    for path, (algorithm, expected) in zip(
        paths, (c.split(":") for c in files.values()), strict=True
    ):
        if file_digest(path, algorithm) != expected:
            # Our checksum may be the wrong one, so the files are kept.
            kept = cache_folder() / "unverified" / name
            kept.mkdir(parents=True, exist_ok=True)
            moved = [shutil.move(one, kept / one.name) for one in paths]
            options = " ".join(f"--from {shlex.quote(str(one))}" for one in moved)
            raise NrtrError(
                f"{path.name} does not have the {algorithm} checksum {expected}: it is damaged, or"
                f" its publisher's copy differs from the one that we know.\nTo use it all the same,"
                f" run: nrtr download {name} {options}"
            )
    return paths


def _check_size(archive: Path, total: int) -> None:
    if total > MOST_UNPACKED_BYTES:
        raise UsageError(f"{archive} unpacks to more than {MOST_UNPACKED_BYTES >> 30} GiB")


def _unpacked(path: Path, folder: Path) -> Path:
    """zipfile and tarfile's data filter both keep members inside `folder`."""
    if not path.exists():
        raise UsageError(f"{path}: no such file or folder")
    if path.is_file() and path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            _check_size(path, sum(member.file_size for member in zipped.infolist()))
            zipped.extractall(folder)
        return folder
    if path.is_file() and tarfile.is_tarfile(path):
        with tarfile.open(path) as tarred:
            _check_size(path, sum(member.size for member in tarred))
            tarred.extractall(folder, filter="data")
        return folder
    return path


def fetch_benchmark(name: str, target: Path, supplied: Sequence[Path], console: Console) -> int:
    """Returns the number of crops. `supplied` archives, files and folders replace the download."""
    with staged(target) as folder, tempfile.TemporaryDirectory() as scratch:
        sources = supplied or _download_all(name, Path(scratch), console)
        try:
            places = [_unpacked(path, Path(scratch, str(i))) for i, path in enumerate(sources)]
            rows = enumerate(BENCHMARKS[name].read(Files(places)), start=1)
            named = (row._replace(name=f"{n:04}{Path(row.name).suffix}") for n, row in rows)
            return write_image_folder(folder, named)
        except (zipfile.BadZipFile, tarfile.TarError, EOFError, ParseError, KeyError) as error:
            raise UsageError(f"The files of {name} are damaged or unsafe: {error}") from error
