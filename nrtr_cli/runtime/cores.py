"""How much CPU this process is really given."""

import math
import os
from contextlib import suppress
from pathlib import Path

# Each lists the files that hold a container's CPU quota and its period: cgroup v2, then v1.
_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in _QUOTA_FILES:
        with suppress(OSError):
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            if quota.isdigit():
                return min(cores or 1, math.ceil(int(quota) / int(period)))
    return cores or 1
