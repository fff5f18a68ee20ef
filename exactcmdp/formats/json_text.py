"""JSON with exact numbers of any size, and with errors that name the place and the cause."""

import json
import re
from collections import Counter
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from exactcmdp.arithmetic.rationals import split_decimal, to_ratio
from exactcmdp.errors import InputError, quoted
from exactcmdp.formats.text import PathLike, read_text
from exactcmdp.support.limits import MAX_NESTING

_AS_BRACES = bytes.maketrans(b"[]", b"{}")
_NOT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))
_TOO_DEEP = f"the JSON is nested deeper than the limit of {MAX_NESTING}"
_REMEMBERED_NUMBERS = 1024  # a written model repeats a few
_PYTHON_DIGITS = 600  # `int` takes this many under any setting of the interpreter's limit

# What stands where the parser stopped, and what the writer probably meant by it.
_HINTS = (
    (r"//|/\*|#", "JSON has no comments"),
    (r"['‘’“”„]", 'JSON needs straight double quotes, "'),
    ("```", "remove the code fence around it"),
    (r"True|False|None", "JSON writes true, false and null"),
    (r"(?i)[+-]?(nan|inf)", "that is not a finite number"),
    (r"/\s*\d", 'a fraction needs quotes, as in "1/3"'),
    (r"%", "write a percentage as a decimal or a fraction"),
    (r"(?<=\d,)\d", "a decimal needs a point, not a comma"),
    (r"[+-]?\.|\+\d", "a number is written as in 0.5 or -2, or else in quotes"),
    ("\xa0", "that is a no-break space"),
)


class _Digits(Decimal):
    """A decimal that messages show as it was typed."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


class _Flaw(NamedTuple):
    """Stands in for a bad value until the parse ends and its place can be named."""

    cause: str


class _Hooks:
    def __init__(self, allows_nan: bool) -> None:
        self._allows_nan = allows_nan
        self.keys = 0
        self.first_flaw: _Flaw | None = None

    def _flaw(self, cause: str) -> _Flaw:
        flaw = _Flaw(cause)
        self.first_flaw = self.first_flaw or flaw
        return flaw

    def loads(self, text: str, **objects: Any) -> Any:
        number = lru_cache(_REMEMBERED_NUMBERS)(self.number)
        return json.loads(
            text, parse_int=number, parse_float=number, parse_constant=self.constant, **objects
        )

    def counted(self, members: dict[str, Any]) -> object:
        self.keys += len(members)
        return members

    def members(self, pairs: list[tuple[str, Any]]) -> object:
        members = dict(pairs)
        if len(members) == len(pairs):
            return members
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        return self._flaw(f"duplicate key {quoted(key)}: it is given twice")

    def number(self, text: str) -> object:
        try:
            if text.lstrip("-").isdigit():
                return int(text if len(text) <= _PYTHON_DIGITS else to_ratio(text)[0])
            if len(text) > _PYTHON_DIGITS or len(text.lower().partition("e")[2]) > 4:
                split_decimal(text)  # holds the limits on digits and exponents
            return _Digits(text)
        except InputError as error:
            return self._flaw(str(error))

    def constant(self, text: str) -> object:
        if self._allows_nan and text == "NaN":
            return None
        return self._flaw(f"{text} is not a finite number")


def parse_json(text: str, *, allows_nan: bool = False) -> Any:
    """Integers come out as `int` and decimals as `Decimal`, so that nothing is rounded.

    >>> parse_json('{"cost": [0.1, 2]}')
    {'cost': [0.1, 2]}
    >>> parse_json('{"cost": [0.1, NaN]}')
    Traceback (most recent call last):
    exactcmdp.errors.InputError: 'cost', entry 2: NaN is not a finite number
    """
    hooks = _Hooks(allows_nan)
    try:
        # Listing each object's pairs doubles the time. If every colon belongs to a key that was
        # kept, then no key is given twice, and we need not look.
        document = hooks.loads(text, object_hook=hooks.counted)
        if hooks.keys != text.count(":"):
            hooks.first_flaw = None
            document = hooks.loads(text, object_pairs_hook=hooks.members)
    except json.JSONDecodeError as error:
        raise InputError(_syntax_message(error)) from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    _check_nesting(text)
    if hooks.first_flaw:
        place, flaw = _find_flaw(document, ()) or ((), hooks.first_flaw)
        raise InputError(f"{', '.join(place)}: {flaw.cause}" if place else flaw.cause)
    return document


def read_document(path: PathLike) -> Any:
    return parse_json(read_text(path))


def _check_nesting(text: str) -> None:
    """Refuse valid JSON that is nested too deeply. Stripping brackets is faster than a walk."""
    data = text.encode(errors="surrogatepass")
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = data.translate(_AS_BRACES, _NOT_MARKS).replace(b'""', b"")
    braces = b"".join(marks.split(b'"')[::2])  # those outside strings
    for _ in range(MAX_NESTING):
        braces = braces.replace(b"{}", b"")
    if braces:
        raise InputError(_TOO_DEEP)


def _find_flaw(value: object, place: tuple[str, ...]) -> tuple[tuple[str, ...], _Flaw] | None:
    if isinstance(value, _Flaw):
        return place, value
    if isinstance(value, dict):
        children = [((*place, quoted(key)), child) for key, child in value.items()]
    elif isinstance(value, list):
        label = ("row",) if place == ("'rows'",) else (*place, "entry")
        children = [((*label[:-1], f"{label[-1]} {i}"), x) for i, x in enumerate(value, start=1)]
    else:
        return None
    return next(filter(None, (_find_flaw(child, where) for where, child in children)), None)


def _syntax_message(error: json.JSONDecodeError) -> str:
    text, at = error.doc, error.pos
    if not text.strip():
        return "the file is empty"
    rest = text[at:].strip()
    words = "true", "false", "null", "-", ".", "e-", "e+"
    cut_word = any(word.startswith(rest) for word in words)
    if error.msg.startswith("Unterminated") or (cut_word and error.msg != "Extra data"):
        cause = "it ends too soon; the file is truncated, or a bracket or quote is not closed"
    elif error.msg == "Extra data":
        cause = "more text follows the end of the first value"
    elif "trailing comma" in error.msg or (rest[:1] in "]}" and text[:at].rstrip().endswith(",")):
        cause = "a trailing comma stands before the closing bracket"
    else:
        hints = (hint for pattern, hint in _HINTS if re.compile(pattern).match(text, at))
        expected = error.msg[0].lower() + error.msg[1:].removesuffix(" at")
        cause = f"{next(hints, expected)}, at {quoted(text[at : at + 20])}"
    return f"line {error.lineno}, column {error.colno}: not valid JSON: {cause}"
