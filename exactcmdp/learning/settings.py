"""What a user chooses about Algorithm 1, and how the public functions offer it as keywords.

Each such function ends in `**settings: Unpack[...]`, which is what an editor or a type checker
reads. `shows_keywords` spells the same keywords out for `help`, with their defaults.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, TypeAlias, TypedDict, TypeVar

from exactcmdp.arithmetic.rationals import Number, Rational
from exactcmdp.errors import InputError, quoted
from exactcmdp.model import Problem, Row
from exactcmdp.model.names import suggestion
from exactcmdp.oracles.asking import AnyOracle

# Some of {"N", "K", "v", "alpha", "b_prime"}, or a function that gives them for (model, ε, δ, ζ).
OwnConstants: TypeAlias = (
    Mapping[str, Any] | Callable[[Any, Rational, Rational, Rational], Mapping[str, Any]]
)
# From (model, `Parameters`, source of randomness) to the noisy model, or to its rows.
Perturbation: TypeAlias = Callable[[Any, Any, Random], Problem | Iterable[Row]]

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The targets and the constants:

    epsilon, delta  The accuracy ε, and the probability of failure δ.
    zeta            The margin ζ. By default min(1, Slater number).
    constants       What gives N, K, v, α and B′: a set's name, a dictionary or a function.
    grid, v, alpha  In place of the number of noise levels K, their step v, and the smoothing α.
    b_prime         In place of B′, the budget that the oracle gets. "B" is the true budget.
    perturbation    Your own noise: a function of (model, constants, rng).
    """

    epsilon: Number = "1/10"
    delta: Number = "1/10"
    zeta: Number | None = None
    constants: str | OwnConstants = "repaired"
    grid: Number | None = None
    v: Number | None = None
    alpha: Number | None = None
    b_prime: Number | Mapping[str, Number] | None = None
    perturbation: Perturbation | None = None


class KeywordsButGrid(TypedDict, total=False):
    """The fields of `Settings` but `grid`, for a function whose own `grid` may be a list."""

    epsilon: Number
    delta: Number
    zeta: Number | None
    constants: str | OwnConstants
    v: Number | None
    alpha: Number | None
    b_prime: Number | Mapping[str, Number] | None
    perturbation: Perturbation | None


class Keywords(KeywordsButGrid, total=False):
    """The fields of `Settings`."""

    grid: Number | None


class RunKeywords(Keywords, total=False):
    """The keywords of `prepare`."""

    rewards: str
    theta: Number | None
    perturb: bool
    oracle: str | AnyOracle
    pool: bool


class UnknownKeyword(InputError, TypeError):
    """Bad input, and also the TypeError that Python itself would raise."""


def shows_keywords(source: Callable[..., Any]) -> Callable[[_Function], _Function]:
    """Let `help` show, in place of a function's `**settings`, the keywords of `source`.

    The docstring of `source` must describe them, and is added to the function's own.
    """

    def spell_out(function: _Function) -> _Function:
        own = inspect.signature(function)
        named = [x for x in own.parameters.values() if x.kind != x.VAR_KEYWORD]
        passed_on = [
            x
            for x in inspect.signature(source).parameters.values()
            if x.kind == x.KEYWORD_ONLY and x.name not in own.parameters
        ]
        vars(function)["__signature__"] = own.replace(parameters=[*named, *passed_on])
        function.__doc__ = f"{inspect.getdoc(function)}\n\n{inspect.getdoc(source)}"
        return function

    return spell_out


def refuse_unknown(function: Callable[..., Any], given: Iterable[str]) -> None:
    """Refuse a keyword that `help(function)` does not show, and suggest one that it does."""
    known = inspect.signature(function).parameters
    for name in given:
        if name not in known:
            hint = suggestion(name, known) or f"; it takes {', '.join(known)}"
            raise UnknownKeyword(f"{function.__name__} has no keyword {quoted(name)}{hint}")
