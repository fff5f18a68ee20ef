"""The cap on breakpoints. Two states can have 2^(H−1) − 1 of them, so a sweep needs one."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from exactcmdp.arithmetic.rationals import to_count
from exactcmdp.errors import InputError, LimitReached, located
from exactcmdp.model import Model, Problem

_LEAST_DEFAULT, _DEFAULT_PER_TRIPLE = 500_000, 10

_given: ContextVar[int | None] = ContextVar("max_breakpoints", default=None)


def to_cap(model: Problem, max_breakpoints: object) -> int | None:
    """The cap that a user gave, or None. It is refused for a model that is never swept."""
    if max_breakpoints is None:
        return None
    with located("max_breakpoints"):
        if not isinstance(model, Model) or len(model.constraints) != 1:
            raise InputError("it is for a model with a horizon and one constraint")
        return to_count(max_breakpoints)


@contextmanager
def capped(model: Problem, max_breakpoints: object) -> Iterator[None]:
    """Inside, a sweep of `model` stops past that many breakpoints. None keeps the present cap."""
    cap = to_cap(model, max_breakpoints)
    token = _given.set(_given.get() if cap is None else cap)
    try:
        yield
    finally:
        _given.reset(token)


class BreakpointCount:
    """Counts the breakpoints of one sweep, and raises LimitReached past the cap."""

    def __init__(self, model: Model) -> None:
        triples, given = sum(len(layer.actions) for layer in model.layers), _given.get()
        self._cap = max(_LEAST_DEFAULT, _DEFAULT_PER_TRIPLE * triples) if given is None else given
        self._found = 0

    def add(self, count: int) -> None:
        self._found += count
        if self._found > self._cap:
            raise LimitReached(
                f"the model has more than {self._cap:,} breakpoints; `check` and `frontier` "
                "take a higher cap from --max-breakpoints"
            )
