"""The JSON model file, format exactcmdp/1."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from exactcmdp.errors import InputError, located, quoted
from exactcmdp.formats.json_text import read_document
from exactcmdp.formats.lookalikes import warn_of_lookalikes
from exactcmdp.formats.specs import length_of
from exactcmdp.formats.text import PathLike
from exactcmdp.model import Built, DiscountedModel, Problem, Row, build_model
from exactcmdp.model.build import suggestion

MODEL_FORMAT = "exactcmdp/1"
_MODEL_KEYS = (
    "format",
    "initial",
    "rows",
    "horizon",
    "discount",
    "budget",
    "smoothing",
    "minimize",
    "owes",
)
_ROW_KEYS = ("state", "action", "step", "reward", "cost", "next")
_REQUIRED, _KNOWN = frozenset(_ROW_KEYS[:2]), frozenset(_ROW_KEYS)


def check_keys(document: object, known: tuple[str, ...], required: int) -> None:
    """Refuse anything but an object with known keys, the first `required` of them present."""
    if not isinstance(document, dict):
        raise InputError(f"expected an object, not {quoted(document)}")
    for key in document:
        if key not in known:
            raise InputError(f"unknown key {quoted(key)}{suggestion(key.strip().lower(), known)}")
    for key in known[:required]:
        if key not in document:
            raise InputError(f'"{key}" is missing')


def read(path: PathLike, **overrides: Any) -> Built:
    model = model_from_document(read_document(path), _drained, **overrides)
    layers = set(model.layers)
    warn_of_lookalikes(
        (state for layer in layers for state in layer.states),
        (action for layer in layers for action in layer.actions),
    )
    return model


def model_from_document(document: Any, taking: Any = iter, /, **overrides: Any) -> Built:
    """A model from parsed JSON. Each override replaces a key, and `taking` iterates the rows."""
    # The format comes first: it explains the unknown keys of a result or of a later version.
    if isinstance(document, dict) and document.get("format", MODEL_FORMAT) != MODEL_FORMAT:
        raise InputError(f"format: expected {MODEL_FORMAT!r}, not {quoted(document['format'])}")
    check_keys(document, _MODEL_KEYS, required=0)
    fields = {**document, **overrides}
    check_keys(fields, (*_MODEL_KEYS, "terminal"), required=3)
    if "horizon" not in fields and "discount" not in fields:
        raise InputError('"horizon" is missing; give it, or "discount" for a process without end')
    for key in ("horizon", "discount"):
        if fields.get(key, 0) is None:
            raise InputError(f"{key}: null is not a number")
    del fields["format"]
    if not isinstance(fields["rows"], list):
        raise InputError("rows: expected a list")
    if not isinstance(fields.get("minimize", False), bool):
        raise InputError("minimize: expected true or false")
    rows = _rows(taking(fields.pop("rows")))
    model: Built = build_model(rows, **fields)
    return model


def _drained(entries: list[Any]) -> Iterator[Any]:
    """Let go of each entry once it is read, so that the file and the model are never both held."""
    entries.reverse()
    while entries:
        yield entries.pop()


def _rows(entries: Iterable[Any]) -> Iterator[Row]:
    for position, entry in enumerate(entries, start=1):
        if not (isinstance(entry, dict) and _REQUIRED <= entry.keys() <= _KNOWN):
            with located(f"row {position}"):
                check_keys(entry, _ROW_KEYS, required=2)
        get = entry.get
        reward = get("reward", 0)
        if reward is None or get("cost", 0) is None:  # JavaScript and pandas write NaN so
            key = "reward" if reward is None else "cost"
            raise InputError(f"row {position}: {key}: null is not a number")
        yield Row(entry["state"], entry["action"], reward, get("cost"), get("next"), get("step"))


def _texts(value: object) -> object:
    if isinstance(value, Mapping):
        return {name: str(number) for name, number in value.items()}
    return str(value)


def _header(model: Problem) -> dict[str, Any]:
    initial = model.initial
    header: dict[str, Any] = {
        "format": MODEL_FORMAT,
        **dict([length_of(model)]),
        "initial": next(iter(initial)) if len(initial) == 1 else _texts(initial),
    }
    if (budget := model.per_constraint([c.text for c in model.constraints])) is not None:
        header["budget"] = budget
    if model.smoothing:
        header["smoothing"] = str(model.smoothing)
    if model.minimize:
        header["minimize"] = True
    if isinstance(model, DiscountedModel) and (owes := model.owes):
        header["owes"] = owes
    return header


def _entry(row: Row, has_costs: bool) -> dict[str, Any]:
    return {
        **({} if row.step is None else {"step": row.step}),
        "state": row.state,
        "action": row.action,
        "reward": str(row.reward),
        **({"cost": _texts(row.cost)} if has_costs else {}),
        **({} if row.next is None else {"next": _texts(row.next)}),
    }


def _entries(model: Problem) -> Iterator[dict[str, Any]]:
    has_costs = not model.is_plain
    return (_entry(row, has_costs) for row in model.rows())


def model_document(model: Problem) -> dict[str, Any]:
    """The model as JSON data, with every number an exact string."""
    return {**_header(model), "rows": list(_entries(model))}


def lines(model: Problem) -> Iterator[str]:
    return document_lines(_header(model), _entries(model))


def document_lines(header: Mapping[str, Any], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """The file's text, one row a line."""
    yield "{\n"
    for key, value in header.items():
        yield f'  "{key}": {json.dumps(value, ensure_ascii=False)},\n'
    yield '  "rows": ['
    for position, entry in enumerate(rows):
        yield f"{',' if position else ''}\n    {json.dumps(entry, ensure_ascii=False)}"
    yield "\n  ]\n}\n"


def flags(model: Problem) -> list[str]:
    """None are needed: the file holds the whole model."""
    return []
