"""Verifying a result or a certificate against a model of any format, with the checkers."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, runtime_checkable

from exactcmdp import checker, lemma_checker, totals_checker
from exactcmdp.certificates.coq_file import coq_lines, require_covered
from exactcmdp.certificates.problem import problem_of
from exactcmdp.compat.moved import keep_former_names
from exactcmdp.errors import InputError
from exactcmdp.formats import read_json
from exactcmdp.model import Problem, require_model
from exactcmdp.support.files import require_writable, write_whole
from exactcmdp.support.progress import track

keep_former_names(__name__)


@runtime_checkable
class _Result(Protocol):
    def to_json(self) -> Mapping[str, object]: ...


@dataclass(frozen=True)
class Verification:
    """`reason` says what was proved, or names the condition that failed. True only if valid."""

    valid: bool
    reason: str

    def __bool__(self) -> bool:
        return self.valid


def verify(
    model: Problem,
    result: _Result | Mapping[str, object] | str | os.PathLike[str],
    *,
    coq: str | os.PathLike[str] | None = None,
) -> Verification:
    """Check a result of `solve`, or a certificate of `check` or `frontier`.

    `result` is the object that `solve` returned, JSON data, or the path of a JSON file. If it is
    valid, the file `coq` gets the model and the result as a theorem, for `exactcmdp coq` to check.

    >>> from exactcmdp import Row, build_model, solve
    >>> arms = [Row("s", "pull", reward=1, cost=1), Row("s", "pass")]
    >>> model = build_model(arms, horizon=1, initial="s", budget="1/2")
    >>> result = solve(model)
    >>> verify(model, result).valid
    True
    >>> verify(model, result.to_json() | {"value": "2/3"}).reason
    "value is stated as '2/3', but is 1/2"
    """
    if isinstance(result, Problem):
        raise InputError("verify takes the model first and the result second")
    require_model(model, "verify")
    document = _document(result)
    paths = [os.path.realpath(x) for x in (result, coq) if isinstance(x, str | os.PathLike)]
    if len(set(paths)) < len(paths):
        raise InputError("coq would overwrite the result; choose another name")
    return verify_document(model, document, coq)


def verify_document(
    model: Problem, document: Any, coq: str | os.PathLike[str] | None = None
) -> Verification:
    """`verify` for JSON data of any shape. Whatever is not a proof is rejected."""
    if coq is not None:
        require_writable(coq)
        require_covered(model, is_about_lemmas(document))
    verdict = _checked(model, document)
    if coq is not None and verdict:
        write_whole(coq, coq_lines(model.for_solving(), document))
    return verdict


def _checked(model: Problem, document: Any) -> Verification:
    if is_about_lemmas(document):
        prove, problem = lemma_checker.check, problem_of(model)
    else:
        problem = problem_of(model.for_solving())
        prove = (totals_checker if problem.discount == (1, 1) else checker).check
    try:
        return Verification(True, prove(problem, document, partial(track, label="verify")))
    except checker.Rejected as rejection:
        return Verification(False, str(rejection))


def is_about_lemmas(document: Any) -> bool:
    """Whether a document is for the lemmas' checker.

    The `--json` output of `check` or `frontier` counts too, so that its rejection says why.
    """
    if not isinstance(document, dict) or document.get("format") == checker.RESULT_FORMAT:
        return False
    return document.get("format") == checker.LEMMAS_FORMAT or bool(
        document.keys() & {"lemma1", "breakpoints"}
    )


def read_result(path: str) -> Any:
    try:
        return checker.read_json(path)
    except checker.Rejected as error:
        if os.path.isfile(path):
            read_json(path)  # if this fails too, its message says more about the cause
        raise InputError(f"{path}: {error}") from None


def _document(result: object) -> Any:
    if isinstance(result, str | os.PathLike):
        return read_result(os.fspath(result))
    # A Policy is a mapping too, but its keys are not strings.
    if isinstance(result, Mapping) and all(isinstance(key, str) for key in result):
        return dict(result)
    document = result.to_json() if isinstance(result, _Result) else None
    if isinstance(document, dict) and document.get("format") == checker.RESULT_FORMAT:
        return document
    raise InputError(
        f"verify takes a result of solve, JSON data or a path, not a {type(result).__name__}; "
        "check and frontier write theirs with certificate=PATH"
    )
