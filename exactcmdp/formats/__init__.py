"""Reading and writing models. A format is a module, imported on first use, and a line in a table.

A reader is `read(source, **flags)`. A writer is `lines(model)`, with `flags(model)` for what its
file leaves out.
"""

import importlib
import os
import warnings
from collections.abc import Collection, Iterable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from exactcmdp.arithmetic.rationals import one_input
from exactcmdp.errors import InputError, InputWarning, located, quoted
from exactcmdp.formats.json_text import read_document
from exactcmdp.formats.text import PathLike, encoded_as, read_lines
from exactcmdp.model import Built, DiscountedModel, Problem, require_model
from exactcmdp.model.samples import SampleLog
from exactcmdp.policy.mixture import Mixture
from exactcmdp.support.files import require_writable, write_whole


class _Reader(NamedTuple):
    module: str
    noun: str
    flags: tuple[str, ...]  # besides the budget, which every input takes


_LENGTH = ("horizon", "discount")
_FILE_FLAGS = (*_LENGTH, "initial", "terminal", "encoding")
_STORM_FLAGS = (*_FILE_FLAGS, "maximize", "minimize", "limit", "property")
_TABLE = _Reader("table", "a table", (*_FILE_FLAGS, "unseen_terminal", "maximize", "minimize"))
_PRISM = _Reader("prism", "a PRISM model", (*_STORM_FLAGS, "const"))
_READERS = {
    "builtin:": _Reader("builtin", "a built-in model", _LENGTH),
    "gym:": _Reader("gym", "a Gymnasium environment", (*_LENGTH, "initial", "cost")),
    ".json": _Reader("json_model", "a JSON model", _FILE_FLAGS),
    ".csv": _TABLE,
    ".tsv": _TABLE,
    ".drn": _Reader("drn", "a DRN file", _STORM_FLAGS),
    ".nm": _PRISM,
    ".pm": _PRISM,
    ".sm": _PRISM,
    ".prism": _PRISM,
    ".jani": _Reader("prism", "a JANI model", (*_STORM_FLAGS, "const")),
}
_WRITERS = {".json": "json_model", ".csv": "table", ".tsv": "table", ".drn": "drn", ".lp": "lp"}
_POLICY_ENDINGS = (".csv", ".tsv", ".json", ".npy")


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{name}")


def _ending(path: PathLike) -> str:
    return os.path.splitext(path)[1].lower()


def _path(source: object) -> str:
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"expected the name of a file, not {quoted(source)}")
    return os.fsdecode(source)


def _reader(source: str) -> _Reader:
    scheme, colon, _ = source.partition(":")
    if reader := (colon and _READERS.get(scheme + colon)) or _READERS.get(_ending(source)):
        return reader
    if _ending(source) in _WRITERS:
        raise InputError(f"{_ending(source)} files are written, but not read")
    _module("foreign").refuse_foreign(source)
    return _READERS[_ending_by_content(source)]


def _ending_by_content(source: str) -> str:
    """The ending that the file's first line suggests, for a name such as Excel's table.txt."""
    start = ""
    if os.path.isfile(source):  # a pipe can be read only once, so it is taken for JSON
        with read_lines(source) as lines:
            start = next(filter(None, map(str.strip, lines)), "")
    if start.startswith(("//", "@type")):
        return ".drn"
    return ".json" if start[:1] in ("", "{", "[") else ".csv"


def load_source(source: PathLike, *, budget: object = None, **flags: Any) -> Built | SampleLog:
    """As `load`, but a log of samples keeps its counts."""
    source = _path(source)
    given = {name: value for name, value in flags.items() if not _is_absent(value)}
    place = source if source.isprintable() and source else quoted(source)
    with located(place), one_input(), encoded_as(given.get("encoding")):
        reader = _reader(source)
        for name in given:
            if name not in reader.flags:
                flag, *known = (f"--{x.replace('_', '-')}" for x in (name, "budget", *reader.flags))
                takes = ", ".join(known)
                raise InputError(f"{flag} does not apply to {reader.noun}, which takes {takes}")
        given.pop("encoding", None)
        if budget is not None and "limit" in reader.flags and not {"limit", "property"} & {*given}:
            raise InputError("--budget does not say what it bounds; write --limit 'NAME<=B'")
        loaded: Built | SampleLog = _module(reader.module).read(source, **given)
        lacks_cost = "cost" in reader.flags and "cost" not in given and model_of(loaded).is_plain
        if budget is not None and lacks_cost:
            warnings.warn("no --cost was given, so every cost is 0", InputWarning, stacklevel=2)
        return loaded if budget is None else loaded.with_budget(budget)


def _is_absent(flag: object) -> bool:
    return flag is None or flag is False or (isinstance(flag, tuple | list) and not flag)


def load(
    source: PathLike,
    *,
    budget: object = None,
    horizon: object = None,
    initial: object = None,
    terminal: Iterable[object] = (),
    maximize: str | None = None,
    minimize: str | None = None,
    limit: str | Iterable[str] | Mapping[str, object] = (),
    cost: str | None = None,
    discount: object = None,
    const: str | Iterable[str] | Mapping[str, object] = (),
    unseen_terminal: bool = False,
    encoding: str | None = None,
    property: str | None = None,
) -> Built:
    """A model from a .json, .csv, .tsv, .drn, .nm, .prism or .jani file, "builtin:…" or "gym:…".

    The keywords are the command line's flags. They supply what the source lacks, and one that does
    not apply to it is an error. A log of samples gives its empirical model. With
    `horizon="inf"`, or a discount and no horizon, the result is a `DiscountedModel`.
    """
    return model_of(load_source(**locals()))


def model_of(loaded: Built | SampleLog) -> Built:
    """The model itself, or a log's empirical model with a warning about what it lacks."""
    if not isinstance(loaded, SampleLog):
        return loaded
    if loaded.never_sampled:
        message = f"never sampled, and so not in the model: {loaded.never_sampled_text()}"
        warnings.warn(message, InputWarning, stacklevel=3)
    return loaded.model


def _ending_among(endings: Collection[str], path: PathLike) -> str:
    if _ending(_path(path)) not in endings:
        raise InputError(f"cannot write {_path(path)}: its name must end in {', '.join(endings)}")
    return _ending(path)


def require_savable(path: str, *, policy: bool = False) -> None:
    """Refuse now what `save` would refuse only after long work."""
    _ending_among(_POLICY_ENDINGS if policy else _WRITERS, path)
    require_writable(path)


def save(model: Problem | Mapping[Any, Any] | Mixture, path: PathLike) -> None:
    """Write a model or a policy, whole or not at all.

    A model's file ends in .json, .csv, .tsv, .drn or .lp, and a policy's in .csv, .tsv, .json or
    .npy. Only .npy rounds.
    """
    if isinstance(model, Mixture) or (isinstance(model, Mapping) and hasattr(model, "to_array")):
        ending = _ending_among(_POLICY_ENDINGS, path)
        write_whole(path, _module("policy_file").content(model, ending))
        return
    require_model(model, "save")
    ending = _ending_among(_WRITERS, path)
    if isinstance(model, DiscountedModel) and model.owes and ending not in (".json", ".lp"):
        raise InputError(
            f"cannot write {_path(path)}: a total of this model is infinite if its target is "
            f"missed, and a {ending} file cannot say which states owe it; write .json"
        )
    options = {"delimiter": "\t"} if ending == ".tsv" else {}
    write_whole(path, _module(_WRITERS[ending]).lines(model, **options))


def flags_to_load(model: Problem, path: PathLike) -> list[str] | None:
    """The flags that give the model back from the file that `save` writes. None if none can."""
    return _module(_WRITERS[_ending(path)]).flags(model) if _ending(path) in _READERS else None


def read_json(path: PathLike) -> Any:
    """A JSON file, with integers of any size as `int` and decimals as `Decimal`."""
    with located(_path(path)):
        return read_document(path)


def load_policy(path: PathLike, *, encoding: str | None = None) -> Any:
    """A policy from a JSON, CSV or .npy file, for `evaluate`.

    It is a `Policy` if the file names steps and actions. Otherwise it stays a mapping or an array,
    since only a model can complete it.
    """
    source = _path(path)
    with located(source), one_input(), encoded_as(encoding):
        ending = _ending(source)
        if ending == ".npy" and encoding is not None:
            raise InputError("a .npy file is not text, so it has no encoding")
        if ending not in _POLICY_ENDINGS:
            ending = _ending_by_content(source)
        return _module("policy_file").read(source, ending)
