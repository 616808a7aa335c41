"""Clocks for functions and for whole processes."""

import compileall
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

NRTR = str(Path(sys.executable).with_name("nrtr"))


def compile_as_pip_does(checkout: Path = Path(__file__).parents[1]) -> None:
    """Where Python writes no bytecode, each process would compile the checkout anew."""
    compileall.compile_dir(checkout / "nrtr_cli", quiet=1)


def timed(work: Callable, *arguments: object) -> tuple[float, object]:
    started = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - started, result


def median_run(work: Callable, *arguments: object, runs: int = 3) -> tuple[float, object]:
    return sorted((timed(work, *arguments) for _ in range(runs)), key=lambda one: one[0])[runs // 2]


def run(*command: object, **options: object) -> subprocess.CompletedProcess:
    words = list(map(str, command))
    return subprocess.run(words, capture_output=True, check=True, text=True, **options)


def process_seconds(*command: object) -> float:
    return median_run(run, *command, runs=5)[0]
