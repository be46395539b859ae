"""How much memory a fit may take, and how much it has taken."""

from contextlib import suppress
from pathlib import Path

import psutil

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_budget(granted: int | None = None) -> float:
    """The bytes that all fits together may use, of those granted or of the machine's."""
    total = granted or psutil.virtual_memory().total
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # absent, or "max"
            total = min(total, int(Path(path).read_text()))
    return float(0.8 * total)


def memory_in_use(process: psutil.Process) -> int:
    """Resident bytes, less the mapped files that the system can drop."""
    try:
        memory = process.memory_info()
    except psutil.Error:
        return 0
    return int(memory.rss - getattr(memory, "shared", 0))
