"""Dataclass fields that are computed when they are first read.

A frontier can hold thousands of numbers of 10⁵ bits, of which a summary shows a few.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")


class Deferred(Generic[_T]):
    """A field that is given its value, or a function of no arguments that returns it.

    >>> from dataclasses import dataclass
    >>> @dataclass(frozen=True)
    ... class Answer(Record):
    ...     value: Deferred[int] = Deferred()
    >>> Answer(lambda: 6 * 7) == Answer(42)
    True
    """

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, record: object, value: _T | Callable[[], _T]) -> None:
        vars(record)[self._name] = value

    def __get__(self, record: object, owner: type | None = None) -> _T:
        if record is None:
            raise AttributeError(self._name)  # tells `dataclass` that the field has no default
        stored = vars(record)
        if callable(stored[self._name]):
            stored[self._name] = stored[self._name]()
        value: _T = stored[self._name]
        return value


class Record:
    """The base of a dataclass with deferred fields. Pickling computes them all."""

    def __getstate__(self: Any) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
