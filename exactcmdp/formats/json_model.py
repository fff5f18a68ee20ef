"""The JSON model file, format exactcmdp/1."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from exactcmdp.errors import InputError, quoted
from exactcmdp.formats.json_text import read_document
from exactcmdp.formats.lookalikes import warn_of_lookalikes
from exactcmdp.formats.text import PathLike
from exactcmdp.model import Model, Row, build_model
from exactcmdp.model.build import suggestion

MODEL_FORMAT = "exactcmdp/1"
_MODEL_KEYS = ("format", "horizon", "initial", "rows", "budget", "smoothing", "minimize")
_ROW_KEYS = ("state", "action", "step", "reward", "cost", "next")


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


def read(path: PathLike, **overrides: Any) -> Model:
    model = model_from_document(read_document(path), _drained, **overrides)
    layers = set(model.layers)
    warn_of_lookalikes(
        (state for layer in layers for state in layer.states),
        (action for layer in layers for action in layer.actions),
    )
    return model


def model_from_document(document: Any, taking: Any = iter, /, **overrides: Any) -> Model:
    """A model from parsed JSON, `taking` its rows in turn. Each override replaces a key."""
    # The format comes first: it explains the unknown keys of a result or of a later version.
    if isinstance(document, dict) and document.get("format", MODEL_FORMAT) != MODEL_FORMAT:
        raise InputError(f"format: expected {MODEL_FORMAT!r}, not {quoted(document['format'])}")
    check_keys(document, _MODEL_KEYS, required=0)
    fields = {**document, **overrides}
    check_keys(fields, (*_MODEL_KEYS, "terminal"), required=4)
    del fields["format"]
    if not isinstance(fields["rows"], list):
        raise InputError("rows: expected a list")
    if not isinstance(fields.get("minimize", False), bool):
        raise InputError("minimize: expected true or false")
    return build_model(_rows(taking(fields.pop("rows"))), **fields)


def _drained(entries: list[Any]) -> Iterator[Any]:
    """Let go of each entry once it is read, so that the file and the model are never both held."""
    entries.reverse()
    while entries:
        yield entries.pop()


def _rows(entries: Iterable[Any]) -> Iterator[Row]:
    for position, entry in enumerate(entries, start=1):
        try:
            check_keys(entry, _ROW_KEYS, required=2)
            for key in ("reward", "cost"):
                if entry.get(key, 0) is None:  # JavaScript and pandas write NaN this way
                    raise InputError(f"{key}: null is not a number")
        except InputError as error:
            raise InputError(f"row {position}: {error}") from None
        yield Row(**entry)


def _texts(value: object) -> object:
    if isinstance(value, Mapping):
        return {name: str(number) for name, number in value.items()}
    return str(value)


def _header(model: Model) -> dict[str, Any]:
    initial = model.initial
    header: dict[str, Any] = {
        "format": MODEL_FORMAT,
        "horizon": model.horizon,
        "initial": next(iter(initial)) if len(initial) == 1 else _texts(initial),
    }
    if (budget := model.per_constraint([c.text for c in model.constraints])) is not None:
        header["budget"] = budget
    if model.smoothing:
        header["smoothing"] = str(model.smoothing)
    if model.minimize:
        header["minimize"] = True
    return header


def _entry(row: Row) -> dict[str, Any]:
    return {
        **({} if row.step is None else {"step": row.step}),
        "state": row.state,
        "action": row.action,
        "reward": str(row.reward),
        "cost": _texts(row.cost),
        **({} if row.next is None else {"next": _texts(row.next)}),
    }


def model_document(model: Model) -> dict[str, Any]:
    """The model as JSON data, with every number an exact string."""
    return {**_header(model), "rows": [_entry(row) for row in model.rows()]}


def lines(model: Model) -> Iterator[str]:
    """The file's text, one row a line."""
    yield "{\n"
    for key, value in _header(model).items():
        yield f'  "{key}": {json.dumps(value, ensure_ascii=False)},\n'
    yield '  "rows": ['
    for position, row in enumerate(model.rows()):
        yield f"{',' if position else ''}\n    {json.dumps(_entry(row), ensure_ascii=False)}"
    yield "\n  ]\n}\n"


def flags(model: Model) -> list[str]:
    """None are needed: the file holds the whole model."""
    return []
