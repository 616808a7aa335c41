"""Peak memory of `nrtr recognize` on a folder of many files, or of `read` on a long PDF, on Linux.

python benchmarks/memory.py IMAGE|PDF COUNT...

Workers share pages with their parent, so the sum counts each page once.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import pikepdf

# Below the file systems' limits on links to one file.
LINKS_PER_COPY = 30_000


def megabytes(pid: int) -> float:
    """The proportional set sizes of a process and its descendants."""
    with suppress(OSError, TypeError):
        own = re.search(r"Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return int(own) * 1024 / 1e6 + sum(megabytes(int(child)) for child in children)
    return 0.0


def many_crops(image: Path, count: int, folder: str) -> list[str]:
    for number in range(count):
        path = Path(folder, f"crop-{number}{image.suffix}")
        if number % LINKS_PER_COPY == 0:
            original = shutil.copyfile(image, path)
        else:
            os.link(original, path)
    return ["recognize", folder]


def many_pages(document: Path, count: int, folder: str) -> list[str]:
    with pikepdf.open(document) as source, pikepdf.new() as long:
        for page in islice(cycle(source.pages), count):
            long.pages.append(page)
        long.save(f"{folder}/long.pdf")
    return ["read", "--json", f"{folder}/long.pdf"]


def measure(file: Path, count: int) -> None:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        arguments = (many_pages if file.suffix == ".pdf" else many_crops)(file, count, folder)
        started, peak = time.perf_counter(), 0.0
        command = [sys.executable, "-m", "nrtr_cli", *arguments]
        with subprocess.Popen(command, stdout=output) as process:
            while process.poll() is None:
                peak = max(peak, megabytes(process.pid))
                time.sleep(0.1)
        seconds = time.perf_counter() - started
        output.seek(0)
        print(f"{sum(1 for _ in output):,} rows in {seconds:.0f} s: {peak:.0f} MB in all processes")


if __name__ == "__main__":
    for count in sys.argv[2:]:
        measure(Path(sys.argv[1]), int(count))
