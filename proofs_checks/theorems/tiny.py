"""Models that are small enough for every draw of their noise to be listed."""

import itertools
import math
from collections.abc import Callable, Iterator
from fractions import Fraction

from exactcmdp.learning.perturbation import apply_noise
from exactcmdp.model import Model, Row, build_model
from proofs_checks.families import HALF, Family, bandit

# In each, every policy is optimal at the centre of the simplex until noise is added.
THREE_ARMS = bandit((0, 0), (HALF, HALF), (1, 1))
TWO_STEPS = build_model(
    [
        Row("s", "enter", 0, 0, {"x": 1}, step=1),
        Row("s", "pass", HALF, HALF, {"x": HALF, "y": HALF}, step=1),
        Row("x", "go", 1, 1, step=2),
        Row("x", "stay", step=2),
        Row("y", "stay", step=2),
    ],
    horizon=2,
    initial="s",
)
FOUR_ARMS = build_model(
    [
        Row("s", f"a{i}", a + b, {"a": a, "b": b})
        for i, (a, b) in enumerate(itertools.product((Fraction(0), HALF), repeat=2))
    ],
    horizon=1,
    initial="s",
)

_PAYOFFS = {"p": (1, {"a": 1}), "q": (1, {"b": 1}), "stay": (0, {})}
TWINS = Family.of(
    "two constraints, and two states alike",
    build_model(
        [
            Row("start", "left", next={"x": HALF, "y": HALF}, step=1),
            Row("start", "right", next={"x": "1/4", "y": "3/4"}, step=1),
            *(Row(s, a, *payoffs, step=2) for s in "xy" for a, payoffs in _PAYOFFS.items()),
        ],
        horizon=2,
        initial="start",
        budget={"a": "1/4", "b": "1/4"},
    ),
)


def mean_over_noise(
    measure: Callable[[Model], int], model: Model, K: int, sigma: Fraction | int
) -> Fraction:
    """The exact mean, over all Kⁿ draws, of anything that depends only on the actions' gaps.

    Adding one number to all the noise of a step changes no gap. So only the draws with a 1 in each
    step are made, and each counts for as many as can be had by shifting it.
    """
    total = 0
    for steps in itertools.product(*(_up_to_shifts(len(s.actions), K) for s in model.layers)):
        perturbed = apply_noise(model, steps, v=Fraction(sigma, K), alpha=0)
        total += measure(perturbed) * math.prod(K + 1 - max(draws) for draws in steps)
    return Fraction(total, K ** sum(len(layer.actions) for layer in model.layers))


def _up_to_shifts(rows: int, K: int) -> Iterator[tuple[int, ...]]:
    return (draws for draws in itertools.product(range(1, K + 1), repeat=rows) if 1 in draws)
