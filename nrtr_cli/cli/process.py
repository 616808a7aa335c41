"""Settings for a process that a command owns, and that a library must leave alone."""

import atexit
import ctypes
import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130
# From glibc's malloc.h; it accepts no larger threshold for mapping.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_LARGEST_REUSED, _MOST_KEPT = 32 << 20, 1 << 30


def keep_freed_memory() -> None:
    """glibc returns a large array's pages at once, and the next batch faults them all in again."""
    if sys.platform == "linux":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, _LARGEST_REUSED)
        mallopt(_TRIM_THRESHOLD, _MOST_KEPT)


def collect_seldom() -> None:
    """The libraries' objects live to the end, so searching them for cycles is wasted."""
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    # Triton, which torch brings, would list all its objects as leaked.
    if "torch" not in sys.modules:
        gc.freeze()


def quiet_pillow() -> None:
    """Oversized and damaged files get errors of our own."""
    warnings.filterwarnings("ignore", module=r"PIL\.")


@contextmanager
def second_interrupt_kills() -> Iterator[None]:
    """One that broke into the clean-up after the first would leave the workers waiting for good."""
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield
        return

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)


def tune_process() -> None:
    """Call this before numpy or OpenCV is imported."""
    # The commands keep the cores busy themselves.
    for name in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ[name] = "1"
    keep_freed_memory()
    quiet_pillow()
