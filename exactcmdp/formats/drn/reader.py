"""Models from DRN, Storm's explicit format."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from exactcmdp.errors import InputError, quoted
from exactcmdp.formats.drn.parser import parse_drn
from exactcmdp.formats.drn.query import Query, horizon_of, reading_property
from exactcmdp.formats.properties.syntax import parse_property
from exactcmdp.formats.text import PathLike, read_lines
from exactcmdp.model import Built
from exactcmdp.model.build import to_horizon, to_name
from exactcmdp.model.length import is_infinite


def read(path: PathLike, **flags: Any) -> Built:
    query = Query(**flags)
    with reading_property():
        asked = None if query.property is None else parse_property(query.property)
        steps = asked and horizon_of(asked)
    with read_lines(path, whole=True) as lines:
        explicit, note = parse_drn(lines)
    names = _reward_models([rewards.name for rewards in explicit.rewards], note)
    for rewards, name in zip(explicit.rewards, names, strict=True):
        rewards.name = name
    if (unrolled := note.get("unrolled")) is not None:
        if asked is None:
            query = replace(query, horizon=_unrolled_horizon(unrolled, query))
        elif steps != unrolled:
            raise InputError(
                f"--property: the file's steps were unrolled for {quoted(unrolled)}, so that must "
                "be the step bound"
            )
    return query.model_of(explicit, asked)


def _reward_models(identifiers: list[str], note: Mapping[str, Any]) -> list[str]:
    names = note.get("reward_models", identifiers)
    if not isinstance(names, list) or len(names) != len(identifiers):
        raise InputError("the note at the top does not match @reward_models")
    if len(set(map(to_name, names))) < len(names):
        raise InputError("@reward_models: a name is given twice")
    return [to_name(name) for name in names]


def _unrolled_horizon(unrolled: object, query: Query) -> int:
    steps = f"the file's steps were unrolled for {quoted(unrolled)}"
    if query.horizon is None and query.discount is not None:
        raise InputError(f"--discount: {steps}, so it cannot run for ever; give --horizon too")
    if is_infinite(query.horizon):
        raise InputError(f"--horizon: {steps}, so it cannot run for ever")
    H = to_horizon(unrolled if query.horizon is None else query.horizon)
    if unrolled != H:
        raise InputError(f"--horizon: {steps}, not {H}")
    return H
