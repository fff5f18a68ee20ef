"""Text files as people save them: any byte-order mark, any line ending, old 8-bit accents."""

import codecs
import io
import json
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeAlias, cast

from exactcmdp.errors import InputError, InputWarning, quoted
from exactcmdp.support.limits import MAX_FILE_BYTES

PathLike: TypeAlias = str | os.PathLike[str]

_named_encoding: ContextVar[str | None] = ContextVar("encoding", default=None)
# The first four bytes, at a multiple of four, that are ASCII text in UTF-16 or UTF-32.
_WIDE_ASCII = re.compile(
    rb"(?s:....){0,999}?((?:[ -~]\0){2}|(?:\0[ -~]){2}|[ -~]\0\0\0|\0\0\0[ -~])"
)
_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # what `json.detect_encoding` calls a byte-order mark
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


@contextmanager
def encoded_as(encoding: object) -> Iterator[None]:
    """Within this block, text files have this encoding. None leaves it to each file's bytes."""
    name = None
    if encoding is not None:
        try:
            "a".encode(name := codecs.lookup(cast(str, encoding)).name)  # base64 is a codec too
        except (LookupError, TypeError, ValueError):
            raise InputError(
                f"--encoding: {quoted(encoding)} is no text encoding that Python knows, such as "
                "cp1250, latin-1 or shift_jis"
            ) from None
    token = _named_encoding.set(name)
    try:
        yield
    finally:
        _named_encoding.reset(token)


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


def _decoded(data: bytes, encoding: str, is_whole: bool) -> str | None:
    try:
        return codecs.getincrementaldecoder(encoding)().decode(data, is_whole)
    except UnicodeError:
        return None


def _warn(path: PathLike, message: str) -> None:
    """Warn from this one line, so that a file that is opened twice gets the warning once."""
    warnings.warn(f"{os.fspath(path)} {message}", InputWarning, stacklevel=1)


def _encoding(data: bytes, path: PathLike, *, is_whole: bool = True) -> str:
    """The file's encoding: by its byte-order mark, else the user's, else UTF, else Windows-1252."""
    _refuse_binary(data, path)
    named, found = _named_encoding.get(), json.detect_encoding(data)
    if found in _MARKED:
        if named and not named.startswith(found.removesuffix("-sig")):
            _warn(path, f"has the byte-order mark of {found}, which overrides --encoding")
    else:
        # `detect_encoding` expects ASCII first, but a table's title may be in any script.
        wide = _WIDE_ASCII.match(data[:4096].rstrip(b"\0"))
        found = json.detect_encoding(wide[1]) if wide else "utf-8"
        if named and not found.startswith(named):
            if _decoded(data, named, is_whole) is None:
                raise InputError(f"the file is cut short, or is not in {named}, as --encoding says")
            if not data.isascii() and _decoded(data, "utf-8", is_whole):
                _warn(path, f"looks like UTF-8, but was read as {named}, as --encoding says")
            return named
    text = _decoded(data, found, is_whole)
    if text is None and found == "utf-8" and b"\0" not in data[:1024].rstrip(b"\0"):
        is_mixed = not data.decode("utf-8", "ignore").isascii()
        if named or is_mixed or _decoded(data, "cp1252", is_whole) is None:
            raise InputError(
                "the file is not UTF-8, or mixes UTF-8 with another encoding; save it all as "
                "UTF-8, or name its encoding with --encoding"
            )
        _warn(path, "is not UTF-8; it was read as Windows-1252, and --encoding can name another")
        return "cp1252"
    if text is None or "\0" in text[:1024].rstrip("\0"):
        raise InputError("the file is cut short, or is not text: it has zero bytes or stray ones")
    return found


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
        is_whole = len(head) == os.fstat(file.fileno()).st_size  # else it may stop mid-character
        try:
            with io.TextIOWrapper(file, _encoding(head, path, is_whole=is_whole)) as text:
                # Files joined end to end keep their byte-order marks.
                yield (line.removeprefix("\ufeff") for line in text)
        except UnicodeDecodeError:
            raise InputError(
                f"the file is cut short, or its encoding changes after {_HEAD >> 20} MiB; "
                "save it as UTF-8, or name its encoding with --encoding"
            ) from None
