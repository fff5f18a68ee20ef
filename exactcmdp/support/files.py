"""Writing a file whole or not at all."""

import os
from collections.abc import Iterable
from pathlib import Path

from exactcmdp.errors import InputError, quoted


def require_writable(path: str | os.PathLike[str]) -> None:
    """Refuse now a path that would otherwise fail only after long work."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the name of a file, not {quoted(path)}")
    folder = _target(path).parent
    if os.path.isdir(path):
        raise InputError(f"cannot write {path}: it is a folder")
    if not os.path.isdir(folder):
        raise InputError(f"cannot write {path}: its folder does not exist")
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is read-only")


def write_whole(path: str | os.PathLike[str], content: str | bytes | Iterable[str]) -> None:
    """Write beside the target and rename, so that a failure leaves an older file as it was."""
    chunks = [content] if isinstance(content, str | bytes) else content
    encoded = (chunk if isinstance(chunk, bytes) else chunk.encode() for chunk in chunks)
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe must not be replaced by a file.
            with open(path, "wb") as device:
                device.writelines(encoded)
        else:
            _replace(_target(path), encoded)
    except OSError as error:
        raise InputError(f"cannot write {os.fspath(path)}: {error.strerror}") from None


def _target(path: str | os.PathLike[str]) -> Path:
    """Where the links on `path` lead."""
    target = Path(os.path.realpath(path))
    if os.path.islink(target):
        raise InputError(f"cannot write {path}: it is a loop of links")
    return target


def _replace(target: Path, chunks: Iterable[bytes]) -> None:
    draft = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with open(draft, "xb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
