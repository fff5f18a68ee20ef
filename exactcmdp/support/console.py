"""Text that `print` can write, also where the output is not UTF-8, as in a pipe on Windows."""

import functools
import sys
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")

_SIGNS = {"≈": "~", "≤": "<=", "≥": ">=", "←": "<-", "→": "->", "−": "-", "–": "-", "…": "..."}
_LETTERS = {"α": "alpha", "γ": "gamma", "δ": "delta", "ε": "epsilon", "ζ": "zeta", "θ": "theta"}
_SPELLINGS = _SIGNS | _LETTERS | {"λ": "lambda", "μ": "mu", "′": "'"}


def for_console(text: str) -> str:
    """The text, with each character that the output cannot encode spelt in ASCII or escaped."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    lacking = {ord(x): word for x, word in _SPELLINGS.items() if not x.encode(encoding, "ignore")}
    return text.translate(lacking).encode(encoding, "backslashreplace").decode(encoding)


def printed(method: Callable[[_T], str]) -> Callable[[_T], str]:
    """Decorate a `__repr__` so that its text goes through `for_console`."""

    @functools.wraps(method)
    def fitting(self: _T) -> str:
        text = method(self)
        return text if text.isascii() else for_console(text)

    return fitting
