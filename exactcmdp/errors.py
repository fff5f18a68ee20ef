"""What the toolkit raises and warns about."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message names the place and the cause."""


class GainingCycle(InputError):
    """A model without a horizon is refused, since a cycle may leave it without an optimum."""


class LimitReached(RuntimeError):
    """A stated cap, or the memory at hand, leaves the answer undecided. Commands exit with 3."""


class InputWarning(UserWarning):
    """Input that was accepted, but not quite as it was given or not as the theory assumes."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place` in front of the message of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def quoted(value: object) -> str:
    """A user's value for a message: escaped, and cut where it is long."""
    try:
        text = repr(value)
    except (ValueError, RecursionError):
        return f"a very large {type(value).__name__}"
    return text if len(text) <= 60 else f"{text[:40]}…{text[-12:]}"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"this needs {module.partition('.')[0]}, which is not installed; "
            f'in the exactcmdp checkout, run: pip install ".[{extra}]"'
        ) from None
