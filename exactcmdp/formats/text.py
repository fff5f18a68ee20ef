"""Text files as people save them: any byte-order mark, any line ending, old 8-bit accents."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TypeAlias, cast

from exactcmdp.errors import InputError, InputWarning
from exactcmdp.support.limits import MAX_FILE_BYTES

PathLike: TypeAlias = str | os.PathLike[str]

_ENCODINGS = ["utf_8", "cp1252", *(f"utf_{n}{end}" for n in (16, 32) for end in ("", "_le", "_be"))]
_HEAD = 1 << 24  # bytes that decide the encoding of a file that streams
_SIGNATURES = {
    b"PK\x03\x04": "a workbook or a zip archive; save the table as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the table as CSV",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"\xfd7zXZ\0": "compressed with xz; unpack it first",
    b"BZh9": "compressed with bzip2; unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it first",
    b"\x93NUMPY": "a numpy array, not text",
    b"{\\rtf": "rich text; save it as plain text",
}


@contextmanager
def opened(path: PathLike) -> Iterator[io.BufferedReader]:
    """The file's bytes. Whatever the system refuses becomes an InputError."""
    if "\0" in os.fspath(path):
        raise InputError("no such file")
    try:
        with open(path, "rb", buffering=_HEAD) as file:
            yield cast(io.BufferedReader, file)
    except FileNotFoundError:
        raise InputError("no such file") from None
    except IsADirectoryError:
        raise InputError("this is a directory, not a file") from None
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror or error}") from None


def _strangeness(reading: object) -> int:
    """Every format here is mostly ASCII, so the right reading has the fewest other characters."""
    text = str(reading).rstrip("\0")
    return len(text) - len(text.encode("ascii", "ignore")) + text.count("\0")


def _refuse_binary(data: bytes, path: PathLike) -> None:
    kind = next((kind for start, kind in _SIGNATURES.items() if data.startswith(start)), None)
    if kind or data[257:263] in (b"ustar\0", b"ustar "):
        import tarfile
        import zlib

        with suppress(EOFError, zlib.error):
            if os.path.isfile(path) and tarfile.is_tarfile(path):
                kind = "a tar archive, as Storm's compressed files are; extract it with tar -xf"
    if kind:
        raise InputError(f"the file is {kind}")


def _encoding(data: bytes, path: PathLike) -> str:
    _refuse_binary(data, path)
    if data.isascii() and b"\0" not in data:  # nothing to ask, and the import takes 16 ms
        return "utf_8"
    from charset_normalizer import from_bytes

    # Its own ranking is for prose: it garbled 5% of small UTF-8 tables with names such as λ≤½.
    readings = from_bytes(data, threshold=100, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    reading = min(readings, key=_strangeness, default=None)
    if reading is None or "\0" in str(reading)[:1024].rstrip("\0"):
        raise InputError("the file is cut short, or is not text: it has zero bytes or stray ones")
    if reading.encoding == "cp1252":
        if not data.decode("utf-8", "ignore").isascii():
            raise InputError("the file mixes UTF-8 with another encoding; save it all as UTF-8")
        message = f"{os.fspath(path)} is not UTF-8; it was read as Windows-1252"
        warnings.warn(message, InputWarning, stacklevel=1)  # from one place, so it is shown once
    return reading.encoding


def read_text(path: PathLike) -> str:
    """The whole file."""
    with opened(path) as file:
        size = os.fstat(file.fileno()).st_size  # 0 for a pipe
        blocks, left = [], MAX_FILE_BYTES
        while size <= MAX_FILE_BYTES and left >= 0 and (block := file.read(max(size, _HEAD))):
            blocks.append(block)
            left -= len(block)
    if size > MAX_FILE_BYTES or left < 0:
        raise InputError(f"the file is past the limit of {MAX_FILE_BYTES // 2**30} GiB")
    data = b"".join(blocks)
    text = data.decode(_encoding(data, path))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff").rstrip("\0\x1a")


@contextmanager
def read_lines(path: PathLike, *, whole: bool = False) -> Iterator[Iterator[str]]:
    """The file's lines, one at a time. With `whole` they are to be kept, so the size is limited."""
    if whole:
        yield (line.removeprefix("\ufeff") for line in io.StringIO(read_text(path)))
        return
    with opened(path) as file:
        head = file.peek()
        cuts = range(_HEAD, 0, -4) if len(head) == _HEAD else ()  # never inside a character
        end = next((cut for cut in cuts if head[cut - 4 : cut].isascii()), None)
        try:
            with io.TextIOWrapper(file, _encoding(head[:end], path)) as text:
                # Files joined end to end keep their byte-order marks.
                yield (line.removeprefix("\ufeff") for line in text)
        except UnicodeDecodeError:
            raise InputError(
                f"the file is cut short, or its encoding changes after {_HEAD >> 20} MiB; "
                "save it as UTF-8"
            ) from None
