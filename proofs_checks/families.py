"""The models that trials run on.

Lemma 1 holds on a generic random model without any perturbation, so such a model tests nothing.
These are full of ties instead.
"""

import itertools
import weakref
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from random import Random
from typing import TypeVar, cast

from exactcmdp.examples import example1, gridworld
from exactcmdp.model import Model, Row, build_model
from exactcmdp.planning.greedy import best_response

_T = TypeVar("_T")

Arm = tuple[Fraction | int, Fraction | int]  # (reward, cost)

HALF = Fraction(1, 2)
_LEVELS = (Fraction(0), HALF, Fraction(1))
_STATES, _HORIZON = 3, 3


@dataclass(frozen=True)
class Family:
    """Models with what Algorithm 1 is told about them. δ is 1/10, and ζ the Slater number."""

    name: str
    make: Callable[[Random], Model]
    epsilon: Fraction = Fraction(1, 10)
    rewards: str = "exact"

    @classmethod
    def of(
        cls, name: str, model: Model, epsilon: Fraction = Fraction(1, 10), rewards: str = "exact"
    ) -> "Family":
        """A family of one model, where only the samples and the noise vary."""
        return cls(name, partial(_always, model), epsilon, rewards)


def _always(model: Model, _: Random) -> Model:
    return model


def per_model(work: Callable[..., _T]) -> Callable[..., _T]:
    """Keep `work(model, …)` while that model lives: a family of one brings it to every trial.

    Models are told apart by identity, because comparing two costs as much as the work.
    """
    known: dict[Hashable, _T] = {}

    def kept(model: Model, *arguments: Hashable) -> _T:
        if (key := (id(model), *arguments)) not in known:
            known[key] = work(model, *arguments)
            weakref.finalize(model, known.pop, key)
        return known[key]

    return kept


def bandit(*arms: Arm, budget: Fraction = HALF, horizon: int = 1) -> Model:
    """One state `s`, with the actions a1, a2, … at every step."""
    rows = (Row("s", f"a{i}", *arm, next={"s": 1}) for i, arm in enumerate(arms, start=1))
    return build_model(rows, horizon=horizon, initial="s", budget=budget)


def every_estimate(model: Model, N: int) -> Iterator[Model]:
    """The estimates from all sequences of N samples a row. Rewards and costs are seen exactly."""
    rows = list(model.rows(per_step=True))
    assert all(len({*row.next.values()}) == 1 for row in rows if row.next), "equally likely"
    sequences = (itertools.product(row.next, repeat=N) if row.next else [()] for row in rows)
    for drawn in itertools.product(*sequences):
        estimated = (
            row._replace(next={state: Fraction(seen.count(state), N) for state in seen})
            for row, seen in zip(rows, drawn, strict=True)
        )
        yield build_model(
            estimated, horizon=model.horizon, initial=model.initial, budget=model.budget
        )


def _coarse_arm(rng: Random) -> Arm:
    return rng.choice(_LEVELS), rng.choice(_LEVELS)


def _level_arm(rng: Random) -> Arm:
    level = rng.choice(_LEVELS)
    return level, level


def _same_arm(_: Random) -> Arm:
    return HALF, HALF


def layered(
    rng: Random,
    arm: Callable[[Random], Arm] = _coarse_arm,
    first_states: int = 1,
    extra: tuple[Row, ...] = (),
) -> Model:
    """Three steps, three states and two or three actions; probabilities are 1/2 or 1.

    The budget is 1/2 above the least cost.
    """
    rows = list(extra)
    for step in range(1, _HORIZON + 1):
        for state in range(first_states if step == 1 else _STATES):
            for action in range(rng.randint(2, 3)):
                successors = Counter(f"s{rng.randrange(_STATES)}" for _ in range(2))
                moves = {name: count * HALF for name, count in successors.items()}
                rows.append(Row(f"s{state}", f"a{action}", *arm(rng), moves, step))
    model = build_model(rows, horizon=_HORIZON, initial="s0")
    _, (_, least_cost) = best_response(model, (0, -1))
    return model.with_budget(least_cost + HALF)


_HIDDEN = (Row("hidden", "good", 1, 0, step=_HORIZON), Row("hidden", "bad", 0, 1, step=_HORIZON))

EXAMPLE_1 = Family.of("Example 1, S = 4", example1(4))
COARSE = Family("random, with rewards and costs of 0, 1/2 or 1", layered, rewards="bernoulli")
LEVEL = Family("random, with reward = cost", partial(layered, arm=_level_arm))
ALIKE = Family("random, with all rewards and costs 1/2", partial(layered, arm=_same_arm))
GRID = Family.of("2 × 3 gridworld, H = 4", cast(Model, gridworld(2, 3, 4)))
UNREACHED = Family("random, with a state that nothing leads to", partial(layered, extra=_HIDDEN))
MANY_STARTS = Family("random, with three states at step 1", partial(layered, first_states=_STATES))

TIE_HEAVY = (EXAMPLE_1, COARSE, LEVEL, ALIKE, GRID)
