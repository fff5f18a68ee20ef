"""Exact probabilities over the noise, where K is small enough to list every draw."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import TypeVar

from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.perturbation import apply_noise
from exactcmdp.model import Model

_T = TypeVar("_T")


def every_draw(model: Model, chosen: Parameters) -> Iterator[Model]:
    """The Kⁿ equally likely perturbations of a model with n rows. The budget stays."""
    levels = range(1, chosen.K + 1)
    steps = (itertools.product(levels, repeat=len(layer.actions)) for layer in model.layers)
    for noise in itertools.product(*steps):
        yield apply_noise(model, noise, v=chosen.v, alpha=chosen.alpha)


def probability(event: Callable[[_T], object], outcomes: Iterable[_T]) -> Fraction:
    """The share of equally likely outcomes that are in an event."""
    inside = [bool(event(outcome)) for outcome in outcomes]
    return Fraction(sum(inside), len(inside))
