"""Names that look mistyped. Unnoticed, each would be read as one more state or action."""

import re
import unicodedata
import warnings
from collections.abc import Iterable

from exactcmdp.errors import InputWarning, quoted
from exactcmdp.support.display import exact_text

_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.0+|(?:\.[0-9]{1,30})?[eE]\+[0-9]{2})?")
_MISSING = re.compile(r"nan|-?inf|n/a|<na>|#(?:n/a|div/0!|value!|ref!|name\?|num!)", re.IGNORECASE)


def respelt(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """For each unknown name, the one known name that is the same whole number.

    pandas writes a column of integers as floats once it has an empty cell, and numpy always does.

    >>> respelt(["1.0", "2", "3.0", "04"], ["1", "2.000e+00", "4"])
    {'1.0': '1', '2': '2.000e+00'}
    """
    known = set(known)
    unknown = [name for name in names if name not in known and _NUMBER.fullmatch(name)]
    spellings: dict[str, list[str]] = {}
    for name in filter(_NUMBER.fullmatch, known if unknown else ()):
        spellings.setdefault(exact_text(name), []).append(name)
    matches = {name: spellings.get(exact_text(name), []) for name in unknown}
    return {name: found[0] for name, found in matches.items() if len(found) == 1}


def warn_of_lookalikes(states: Iterable[str], actions: Iterable[str]) -> None:
    """Point out two names that differ only in case, spaces, width or a final "." or ".0"."""
    for kind, names in (("states", states), ("actions", actions)):
        seen: dict[str, str] = {}
        for name in sorted(set(names)):
            key = unicodedata.normalize("NFKC", name).strip().removesuffix(".0").rstrip(".")
            # Single letters such as a and A are often meant to differ.
            first = seen.setdefault(key.casefold() if len(key) > 1 else key, name)
            if first != name and key[:1].isalnum():
                message = f"{quoted(first)} and {quoted(name)} were read as two different {kind}"
                warnings.warn(message, InputWarning, stacklevel=2)
                break


def warn_of_missing_values(states: Iterable[str]) -> None:
    """Warn of a state whose name is what pandas or a spreadsheet writes for a missing value."""
    if name := min(filter(_MISSING.fullmatch, states), default=None):
        message = f"{quoted(name)} was read as a state; if it means a missing one, empty its cell"
        warnings.warn(message, InputWarning, stacklevel=2)
