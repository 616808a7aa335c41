"""Tunes the C allocator of a process that the command owns."""

import ctypes
import sys

# From glibc's malloc.h; it accepts no larger threshold for mapping.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_LARGEST_REUSED, _MOST_KEPT = 32 << 20, 1 << 30


def keep_freed_memory() -> None:
    """glibc returns a large array's pages at once, and the next batch faults them all in again."""
    if sys.platform == "linux":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_MMAP_THRESHOLD, _LARGEST_REUSED)
        mallopt(_TRIM_THRESHOLD, _MOST_KEPT)
