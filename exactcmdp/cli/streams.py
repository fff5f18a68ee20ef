"""Standard output that is written whole, or else says that it was not."""

import errno
import io
import sys
from typing import TYPE_CHECKING, TextIO

from exactcmdp.errors import InputError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


def _is_closed_pipe(error: OSError) -> bool:
    return error.errno == errno.EPIPE or (error.errno == errno.EINVAL and sys.platform == "win32")


class _Descriptor(io.FileIO):
    """A stream that discards all output after one failure, so the flush at exit cannot fail."""

    _has_failed = False

    def write(self, data: "ReadableBuffer", /) -> int:
        if not self._has_failed:
            try:
                return super().write(data)
            except OSError as error:
                self._has_failed = True
                # A reader that closed the pipe has all that it wants, and the status must stand.
                if self.fileno() == 1 and not _is_closed_pipe(error):
                    raise InputError(f"cannot write to standard output: {error.strerror}") from None
        return memoryview(data).nbytes


def _guarded(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if stream.isatty():
        stream.reconfigure(errors="backslashreplace")
        return stream
    # Buffered even under PYTHONUNBUFFERED, where a short write would pass unnoticed.
    buffered = io.BufferedWriter(_Descriptor(stream.fileno(), "w", closefd=False))
    return io.TextIOWrapper(buffered, stream.encoding, "backslashreplace", line_buffering=True)


def guard_streams() -> None:
    sys.stdout, sys.stderr = _guarded(sys.stdout), _guarded(sys.stderr)
    if sys.stdout is None:
        raise InputError("cannot write to standard output: it is closed")
