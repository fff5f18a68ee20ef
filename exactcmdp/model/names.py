"""The names of states, actions and constraints. Inside, each is a string."""

import numbers
import unicodedata
from collections.abc import Iterable

from exactcmdp.errors import InputError, quoted
from exactcmdp.support.display import exact_text

# A state that a reader adds where the process has ended, and the one action of any such state.
TERMINAL_STATE, TERMINAL_ACTION = "terminal", "stay"


def to_name(value: object) -> str:
    """A state's or an action's name: a string, or an integer or a tuple that stands for its text.

    >>> to_name(7), to_name((0, "key", True))
    ('7', "(0, 'key', True)")
    """
    if type(value) is str and value.isascii():
        return value
    if type(value) is int and value.bit_length() < 64:
        return str(value)
    if isinstance(value, str):
        if any("\ud800" <= letter <= "\udfff" for letter in value):
            raise InputError(f"the name {quoted(value)} is not valid Unicode")
        return str(value)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return exact_text(value)
    if isinstance(value, tuple):
        return repr(_plain(value))
    raise InputError(f"a name must be a string, an integer or a tuple, not {quoted(value)}")


def _plain(part: object) -> object:
    """A tuple, or a part of one, in Python's own types: numpy's would print as np.int64(1)."""
    if isinstance(part, tuple):
        return tuple(map(_plain, part))
    plain = part.item() if getattr(part, "ndim", None) == 0 else part  # type: ignore[attr-defined]
    if plain is None or type(plain) in (str, int, bool, float):
        return plain
    if isinstance(plain, str | numbers.Integral):  # an enumeration's member, say
        return str.__str__(plain) if isinstance(plain, str) else int(plain)
    raise InputError(f"a tuple that is a name holds strings and numbers, not {quoted(part)}")


def to_names(given: Iterable[object]) -> list[str]:
    """A list of distinct names, from one name or several."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return list(dict.fromkeys(map(to_name, several)))


def suggestion(name: str, known: Iterable[str]) -> str:
    """The tail of a message about a name that is not among the known ones."""
    import difflib

    known, composed = list(known), unicodedata.normalize("NFC", name)
    for other in known:
        if other != name and unicodedata.normalize("NFC", other) == composed:
            return f" (the model spells it {other[:100]!a}, and this is {name[:100]!a})"
    folded = {other[:100].casefold(): other for other in reversed(known)}
    close = difflib.get_close_matches(name[:100].casefold(), folded, n=1, cutoff=0.7)
    return f" (did you mean {quoted(folded[close[0]])}?)" if close else ""
