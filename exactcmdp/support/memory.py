"""Refuses work that cannot fit in memory.

GMP aborts the process when an allocation fails, and a control group's limit kills it. Neither can
be caught, so whoever is about to make many long numbers asks here first.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from exactcmdp.errors import LimitReached

SMALL_BYTES = 16 * 2**20  # less is granted unseen, so quick work never pays 20 ms to import psutil

_OBJECT_BYTES = 80  # a Python object, GMP's header and a pointer to them
_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def bytes_of(count: int, bits: int) -> int:
    """The memory that `count` integers of `bits` bits take."""
    return count * (_OBJECT_BYTES + bits // 8)


def require_room(count: int, bits: int, what: str) -> None:
    """Raise LimitReached unless `count` more integers of `bits` bits fit. `what` is a plural."""
    needed = bytes_of(count, bits)
    if needed > SMALL_BYTES and needed > (free := free_bytes()):
        raise LimitReached(
            f"{what} have up to {bits:,} bits each and need about {needed >> 20:,} MiB of memory, "
            f"but this process can have only {free >> 20:,} MiB more"
        )


def free_bytes() -> int:
    """What the machine, the process's own limits and its control groups all still allow."""
    import psutil

    used = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available, *(limit - used.rss for limit in _group_limits())]
    if sys.platform == "linux":  # other systems do not enforce these
        import resource

        for kind, taken in (resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                room.append(limit - taken)
    return max(0, int(min(room)))


def _group_limits() -> Iterator[int]:
    """The memory limits of this process's control groups and their parents, in versions 1 and 2."""
    places = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in places:
            folder, name = places[controller]
            own = PurePosixPath(path.lstrip("/"))
            for group in (own, *own.parents):
                with suppress(OSError, ValueError):  # no such file, or "max"
                    yield int((_GROUPS / folder / group / name).read_text())
