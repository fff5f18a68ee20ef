"""The name of a campaign in a journal: a digest, equal from one run of a program to the next.

A pickle will not do: its bytes depend on which equal objects are shared, on the order of sets and
on what has been cached so far.
"""

import copyreg
import hashlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import MISSING, fields, is_dataclass, replace
from fractions import Fraction
from functools import cached_property
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any

from flint import fmpq, fmpz

from exactcmdp.compat.digests import former_class, former_digest
from exactcmdp.errors import InputError
from exactcmdp.model import Model


def plain_data(value: Any) -> object:
    """Records and numbers without their classes, so that renaming code changes no digest.

    A field at its default is left out, so that adding one changes none either.
    """
    if isinstance(value, Fraction | fmpq):
        return int(value.numerator), int(value.denominator)
    if isinstance(value, Model):  # a stationary model's one layer is listed once
        numbers = {layer: n for n, layer in enumerate(dict.fromkeys(value.layers))}
        return _fields(replace(value, layers=tuple(numbers))), [*map(numbers.get, value.layers)]
    if isinstance(value, tuple | list | Mapping):
        return tuple(map(plain_data, value.items() if isinstance(value, Mapping) else value))
    return _fields(value) if is_dataclass(value) and not callable(value) else value


def _fields(record: Any) -> dict[str, object]:
    entries = ((field, getattr(record, field.name)) for field in fields(record))
    return {f.name: plain_data(x) for f, x in entries if f.default is MISSING or x != f.default}


def fingerprint(value: object) -> str:
    try:
        return _Digests().of(value).hex()[:32]
    except (TypeError, RecursionError) as error:
        raise InputError(f"a journal cannot tell this trial from others: {error}") from None


def _hashed(kind: str, parts: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256(kind.encode())
    for part in parts:
        digest.update(len(part).to_bytes(8))
        digest.update(part)
    return digest.digest()


class _Digests:
    def __init__(self) -> None:
        self._known: dict[int, tuple[object, bytes]] = {}  # the object is held, so ids stay unique

    def of(self, value: Any) -> bytes:
        if type(value) in (int, fmpz):
            return b"i%x" % int(value)
        if value is None or type(value) in (bool, float, complex, str):
            return b"r" + ascii(value).encode()
        if type(value) is bytes:
            return b"b" + value
        if isinstance(value, FunctionType) and (former := former_digest(value)):
            return former
        if id(value) not in self._known:
            self._known[id(value)] = value, b"cycle"
            parts = map(self.of, _parts(value))
            unordered = isinstance(value, set | frozenset)
            digest = _hashed(type(value).__qualname__, sorted(parts) if unordered else parts)
            self._known[id(value)] = value, digest
        return self._known[id(value)][1]


def _parts(value: Any) -> Iterable[object]:
    if type(value) in (tuple, list) or isinstance(value, set | frozenset):
        return list(value)
    if type(value) is dict:
        return value.items()
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, PurePath):  # from Python 3.12 on, it pickles as it was put together
        return [str(value)]
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, FunctionType):
        return _function_parts(value)
    if isinstance(value, type):
        members = vars(value).values() if value.__module__ == "__main__" else ()
        methods = [member for member in members if isinstance(member, FunctionType)]
        return former_class(value)[0], value.__qualname__, methods
    reducer = copyreg.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [reduced]
    return [_settled(part, type(value)) for part in reduced]


def _settled(part: object, owner: type) -> object:
    if isinstance(part, dict):
        return {name: x for name, x in part.items() if not _is_incidental(owner, str(name), x)}
    return list(part) if isinstance(part, Iterator) else part


def _is_incidental(owner: type, name: str, entry: object) -> bool:
    """A cached value, or a field that is newer than version 0.2 and at its default."""
    default, old_fields = getattr(owner, name, MISSING), former_class(owner)[1]
    if old_fields and name not in old_fields and entry == default:
        return True
    return isinstance(default, cached_property)


def _function_parts(function: FunctionType) -> Iterator[object]:
    yield function.__module__, function.__qualname__
    if function.__module__ in sys.stdlib_module_names and not function.__closure__:
        return
    yield function.__code__, function.__defaults__, function.__kwdefaults__
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # an empty cell
            yield cell.cell_contents
    if function.__module__ == "__main__":
        # A script keeps its model and its settings in globals.
        yield [function.__globals__.get(name) for name in _names(function.__code__)]


def _names(code: CodeType) -> Iterator[str]:
    import dis

    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
