"""What a user chooses about the constants and the perturbation of Algorithm 1."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from random import Random
from typing import Any, TypeAlias

from exactcmdp.arithmetic.rationals import Number, Rational
from exactcmdp.model import Model, Row

# Some of {"N", "K", "v", "alpha", "b_prime"}, or a function that gives them for (model, ε, δ, ζ).
OwnConstants: TypeAlias = (
    Mapping[str, Any] | Callable[[Model, Rational, Rational, Rational], Mapping[str, Any]]
)
# From (model, `Parameters`, source of randomness) to the noisy model, or to its rows.
Perturbation: TypeAlias = Callable[[Model, Any, Random], Model | Iterable[Row]]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Whatever perturbs a model takes these as keywords. `parameters` checks and applies them."""

    epsilon: Number = "1/10"  # the accuracy
    delta: Number = "1/10"  # the probability of failure
    zeta: Number | None = None  # the margin; by default min(1, Slater number)
    constants: str | OwnConstants = "repaired"  # what gives N, K, v, α and B′
    # Each of the rest replaces a part of what `constants` gives.
    grid: Number | None = None  # K, the number of noise levels; v follows it
    v: Number | None = None  # the step between two levels
    alpha: Number | None = None  # the smoothing
    b_prime: Number | Mapping[str, Number] | None = None  # the oracle's budget; "B" is the true one
    perturbation: Perturbation | None = None  # adds the noise; the smoothing follows it
