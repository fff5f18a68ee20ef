"""Rewriting a JSON model in place.

A model forgets some of its file: a discount beside a horizon is multiplied in, rows without a step
are copied to each step, and the last step's successors are dropped. So the file's own keys and rows
are kept, and only what a flag changes is replaced.
"""

import warnings
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from exactcmdp.errors import InputError, located
from exactcmdp.formats.json_model import document_lines, model_document, model_from_document
from exactcmdp.formats.json_text import read_document
from exactcmdp.formats.text import PathLike, encoded_as
from exactcmdp.model import Problem
from exactcmdp.model.length import is_infinite, to_horizon, to_share
from exactcmdp.model.names import TERMINAL_ACTION, to_name, to_names
from exactcmdp.support.display import exact_text
from exactcmdp.support.files import write_whole

_SAFE_BITS = 53  # other programs read a longer integer as a float


def update(path: PathLike, model: Problem, flags: Mapping[str, Any]) -> None:
    """Make the file hold `model`, which was loaded from it with these flags."""
    with located(str(path)), encoded_as(flags["encoding"]):
        document = _exact(read_document(path))
    rows, written = document.pop("rows"), model_document(model)
    document |= {key: written[key] for key in ("initial", "budget") if flags[key]}
    if (horizon := flags["horizon"]) is not None:
        document["horizon"] = "inf" if is_infinite(horizon) else to_horizon(horizon)
    if flags["discount"] is not None:
        document["discount"] = str(to_share(flags["discount"], "discount"))
    rows += [row for name in to_names(flags["terminal"]) for row in _stays(name, rows, model)]
    with warnings.catch_warnings(action="ignore"):  # the first reading has warned already
        if model_from_document({**document, "rows": rows}) != model:
            raise InputError(f"cannot put these flags into {path}; write another file")
    write_whole(path, document_lines(document, rows))


def _exact(value: Any) -> Any:
    """Decimals and long integers as strings, with the digits that they had."""
    if isinstance(value, dict):
        return {key: _exact(x) for key, x in value.items()}
    if isinstance(value, list):
        return list(map(_exact, value))
    if isinstance(value, int) and value.bit_length() > _SAFE_BITS:
        return exact_text(value)
    return str(value) if isinstance(value, Decimal) else value


def _stays(name: str, rows: list[dict[str, Any]], model: Problem) -> Iterator[dict[str, Any]]:
    """The rows that --terminal stands for: one at each step where the state has none."""
    stay = {"state": name, "action": TERMINAL_ACTION, "next": {name: 1}}
    taken = {row.get("step") for row in rows if to_name(row["state"]) == name}
    if not taken:
        yield stay
    elif None not in taken:
        free = set(range(1, len(model.layers) + 1)).difference(map(to_horizon, taken))
        yield from ({"step": step, **stay} for step in sorted(free))
