"""How many CPUs this process may use. ONNX Runtime counts the machine's, and a container then throttles it."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def cpu_limit(root: Path = Path("/")) -> int | None:
    """The least of OMP_NUM_THREADS, the affinity mask and cgroup quotas. None if they allow every CPU."""
    limits = list(_quotas(root))
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    with suppress(KeyError, ValueError):
        limits.append(int(os.environ["OMP_NUM_THREADS"]))
    return min((limit for limit in limits if 0 < limit < (os.cpu_count() or 1)), default=None)


def _quotas(root: Path) -> Iterator[int]:
    try:
        memberships = (root / "proc/self/cgroup").read_text(encoding="utf-8").splitlines()
    except OSError:
        return
    for _, controllers, path in (line.split(":", 2) for line in memberships):
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
        group = Path(path.lstrip("/"))
        for folder in (root / "sys/fs/cgroup" / controllers / part for part in (group, *group.parents)):
            with suppress(OSError, ValueError):  # No quota at this level.
                quota, period = b" ".join((folder / name).read_bytes() for name in files).split()
                yield math.ceil(int(quota) / int(period))
