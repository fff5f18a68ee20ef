"""Verifying a result against a model of any format, with the independent checker."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from exactcmdp import checker
from exactcmdp.errors import InputError
from exactcmdp.formats import read_json
from exactcmdp.formats.json_model import model_document
from exactcmdp.lp.results import Solution
from exactcmdp.model import Model
from exactcmdp.moved import keep_former_names
from exactcmdp.progress import track

keep_former_names(__name__)


@dataclass(frozen=True)
class Verification:
    """`reason` says what was proved, or names the condition that failed. True only if valid."""

    valid: bool
    reason: str

    def __bool__(self) -> bool:
        return self.valid


def verify(
    model: Model, result: Solution | Mapping[str, object] | str | os.PathLike[str]
) -> Verification:
    """Check by duality a result of `solve`: the object, its JSON data, or the path of that JSON.

    >>> from exactcmdp import Row, build_model, solve
    >>> arms = [Row("s", "pull", reward=1, cost=1), Row("s", "pass")]
    >>> model = build_model(arms, horizon=1, initial="s", budget="1/2")
    >>> result = solve(model)
    >>> verify(model, result).valid
    True
    >>> verify(model, result.to_json() | {"value": "2/3"}).reason
    "value is stated as '2/3', but is 1/2"
    """
    model.require_budgets()
    if isinstance(result, str | os.PathLike):
        result = _read(os.fspath(result))
    document = result.to_json() if isinstance(result, Solution) else result
    reread = checker.Model(model_document(model))
    try:
        return Verification(
            True, checker.check(reread, document, lambda steps: track(steps, "verify"))
        )
    except checker.Rejected as rejection:
        return Verification(False, str(rejection))


def _read(path: str) -> Mapping[str, object]:
    try:
        document: Mapping[str, object] = checker.read_json(path)
    except checker.Rejected as error:
        if os.path.isfile(path):
            read_json(path)  # where it fails too, it says more of the cause
        raise InputError(f"{path}: {error}") from None
    return document
