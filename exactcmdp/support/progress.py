"""Progress on standard error, for work that turns out to be slow. Off unless asked for."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from exactcmdp.support.console import for_console

_T = TypeVar("_T")
_QUIET_SECONDS = 2.0
_TERMINAL_SECONDS, _LOG_SECONDS = 0.2, 5.0  # between two drawings of a bar

_enabled = ContextVar("progress", default=False)


@contextmanager
def showing(enabled: bool = True) -> Iterator[None]:
    token = _enabled.set(enabled)
    try:
        yield
    finally:
        _enabled.reset(token)


def say(line: str) -> None:
    """One line about work that comes in a few large steps."""
    if _enabled.get():
        print(for_console(line), file=sys.stderr, flush=True)


def track(
    items: Iterable[_T],
    label: str,
    total: int | None = None,
    note: Callable[[], str] | None = None,
) -> Iterable[_T]:
    """The same items, with a bar once two seconds have passed.

    Work that has no total can say in a `note` how much is left. It is asked only for a bar.
    """
    if not _enabled.get():
        return items
    return _with_bar(items, label, len(items) if isinstance(items, Sized) else total, note)


def _with_bar(
    items: Iterable[_T], label: str, total: int | None, note: Callable[[], str] | None
) -> Iterator[_T]:
    iterator = iter(items)
    deadline = time.monotonic() + _QUIET_SECONDS
    for done, item in enumerate(iterator, start=1):
        yield item
        if time.monotonic() > deadline:
            from tqdm import tqdm  # slow to import, so quick work never does

            terminal = sys.stderr.isatty()
            with tqdm(
                iterator,
                label,
                total,
                False,
                initial=done,
                mininterval=_TERMINAL_SECONDS if terminal else _LOG_SECONDS,
                position=None if terminal else 0,  # a log cannot move up a line
                postfix=note and note(),
            ) as bar:
                for later in bar:
                    yield later
                    if note:
                        bar.set_postfix_str(note(), refresh=False)
            return
