"""Refuses work that cannot fit in memory.

GMP aborts the process when an allocation fails, and a control group's limit kills it. Neither can
be caught, so whoever is about to make many long numbers asks here first.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from exactcmdp.errors import LimitReached

# Requests are not checked until they add up to this, so quick work never imports psutil.
SMALL_BYTES = 16 * 2**20

_OBJECT_BYTES = 80  # a Python object, GMP's header and a pointer to them
_MEMBERSHIP, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# A control group's limit, its usage and the prefix of its statistics, in versions 2 and 1.
_GROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}

_granted_unseen = 0  # bytes, since the free memory was last looked at


def bytes_of(count: int, bits: int) -> int:
    """The memory that `count` integers of `bits` bits take."""
    return count * (_OBJECT_BYTES + bits // 8)


def require_room(count: int, bits: int, what: str) -> None:
    """Raise LimitReached unless `count` more integers of `bits` bits fit. `what` is a plural.

    Small requests add up. So it looks again after every SMALL_BYTES of them, and wants room for
    twice that beyond the request.
    """
    global _granted_unseen
    _granted_unseen += bytes_of(count, bits)
    if _granted_unseen <= SMALL_BYTES:
        return
    _granted_unseen, needed = 0, bytes_of(count, bits) + 2 * SMALL_BYTES
    if needed > (free := free_bytes()):
        raise LimitReached(
            f"{what} have up to {bits:,} bits each and need about {(needed >> 20) + 1:,} MiB of "
            f"memory, but this process can have only {free >> 20:,} MiB more"
        )


def free_bytes() -> int:
    """What the machine, the process's own limits and its control groups all still allow."""
    import psutil

    used = psutil.Process().memory_info()
    room = [psutil.virtual_memory().available, *_group_room()]
    if sys.platform == "linux":  # other systems do not enforce these
        import resource

        for kind, taken in (resource.RLIMIT_AS, used.vms), (resource.RLIMIT_DATA, used.data):
            if (limit := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
                room.append(limit - taken)
    return max(0, int(min(room)))


def _group_room() -> Iterator[int]:
    """What each control group above this process has left. Its other processes count too."""
    for line in _MEMBERSHIP.read_text().splitlines() if _MEMBERSHIP.exists() else ():
        _, controller, path = line.split(":", 2)
        if controller in _GROUP_FILES:
            limit, usage, prefix = _GROUP_FILES[controller]
            own = PurePosixPath(path.lstrip("/"))
            for group in (own, *own.parents):
                folder = _GROUPS / controller / group
                with suppress(OSError, ValueError):  # no such file, or "max"
                    room = int((folder / limit).read_text())
                    with suppress(OSError):
                        room -= int((folder / usage).read_text())
                        room += _cached_files(folder, prefix)
                    yield room


def _cached_files(group: Path, prefix: str) -> int:
    """The bytes of a group's file cache. They count as used, but the kernel can free them."""
    sizes = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
    return sum(int(sizes.get(prefix + key, 0)) for key in ("active_file", "inactive_file"))
