"""The Bellman equations of a model without a horizon, and exact advantages.

The *advantage* of a row is Q − V: what is gained by playing it once, and the policy afterwards. A
policy is optimal from every state exactly when no row has a positive advantage.

At γ = 1 the model's last state must be one where play ends, as `settling` arranges. Only a *proper*
policy, which gets there with probability 1 from every state, has values. If no cycle gains,
switching to rows of positive advantage keeps a policy proper: a new cycle would have to gain.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import common_denominator, to_fmpq
from exactcmdp.model import DiscountedModel
from exactcmdp.planning.steps import Indexes, Mask, Moves, Numbers, Step, numbers
from exactcmdp.policy.stationary import MostlySure, Plays
from exactcmdp.solving.stationary.equations import Equation

if TYPE_CHECKING:
    from exactcmdp.solving.stationary.graph import Graph

Choices: TypeAlias = tuple[int, ...]  # a deterministic policy: each state's row

# Up to so many states, dense linear algebra costs less than importing SciPy's sparse kind.
_FEW_STATES = 512
_PICKLED = ("model", "layer", "payoffs", "moves", "follow", "spread")


def surely(choices: Choices) -> Plays:
    return MostlySure(choices, {})


def on_rows(column: Column, rows: Indexes) -> Column:
    return Column(tuple(map(column.numerators.__getitem__, rows.tolist())), column.denominator)


def weighted(weights: Sequence[fmpq], columns: Sequence[Column]) -> Column:
    """Σ weight·column."""
    factors = Column.of(weights)
    common = common_denominator(column.denominator for column in columns)
    first, *others = (
        numbers(c.numerators) * numbers([w * (common // c.denominator)])
        for w, c in zip(factors.numerators, columns, strict=True)
    )
    return Column(tuple(sum(others, first)), common * factors.denominator)


class Advantages(NamedTuple):
    """Fractions that are not in lowest terms, which spares a long gcd for each."""

    numerators: Numbers
    denominators: Numbers  # positive

    def reduced(self) -> list[fmpq]:
        return list(map(fmpq, *self))


class Bellman:
    """The operator V ↦ payoff + γ·((1−α)·P·V + α·mean(V)) of one model."""

    def __init__(self, model: DiscountedModel) -> None:
        self.model, self.layer = model, model.layer
        self.payoffs = (model.layer.reward, *model.layer.costs)
        self.moves = Moves(model.transitions, model.state_count)
        gamma, alpha = to_fmpq(model.discount), to_fmpq(model.smoothing)
        self.follow = gamma * (1 - alpha)  # the weight of P·V
        self.spread = gamma * alpha / model.state_count  # the weight of ΣV

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PICKLED}

    @cached_property
    def factored(self) -> dict[Choices, Any]:
        """Where `valuation` keeps the last policy's factors. They do not pickle."""
        return {}

    @cached_property
    def step(self) -> Step:
        return Step(self.layer, self.payoffs, self.moves)

    @property
    def is_large(self) -> bool:
        return len(self.layer.states) > _FEW_STATES

    @property
    def is_undiscounted(self) -> bool:
        return self.follow == 1

    @cached_property
    def graph(self) -> "Graph":
        from exactcmdp.solving.stationary.graph import Graph

        return Graph(self.model, self.moves)

    def mask(self, rows: Iterable[int]) -> Mask:
        mask = np.zeros(len(self.layer.actions), bool)
        mask[list(rows)] = True
        return mask

    def policy_among(self, rows: Mask, otherwise: Indexes | None = None) -> Indexes:
        """One of `rows` for each state: the first, or at γ = 1 one that makes the policy proper.

        Where none of them leads to the end, it follows the proper policy `otherwise`.
        """
        if not self.is_undiscounted:
            return self.step.first(rows)
        end = np.arange(len(self.layer.states)) == len(self.layer.states) - 1
        chosen = self.graph.towards(end, rows)
        chosen[-1] = len(rows) - 1
        assert otherwise is not None or chosen.min() >= 0, "some policy of these rows is proper"
        return chosen if otherwise is None else np.where(chosen < 0, otherwise, chosen)

    def equations(self, plays: Plays, payoffs: Sequence[Column]) -> list[Equation]:
        equations = [self._equation(rows, payoffs) for rows in plays]
        if self.spread:  # ΣV is one more unknown, so that the others stay sparse
            equations.append(dict.fromkeys(range(len(plays)), fmpq(1)))
        return equations

    def _equation(self, rows: Mapping[int, fmpq], payoffs: Sequence[Column]) -> Equation:
        equation = {len(self.layer.states): self.spread} if self.spread else {}
        for row, p in rows.items():
            successors, weights, total = self.model.transitions[row]
            terms = {~c: p * x[row] for c, x in enumerate(payoffs) if x.numerators[row]}
            if unit := p * self.follow / total:
                terms.update(zip(successors, map(unit.__mul__, weights), strict=True))
            equation |= terms | {j: equation[j] + terms[j] for j in equation.keys() & terms.keys()}
        return equation

    def at_start(self, values: Column) -> fmpq:
        states, weights, total = self.model.start
        summed = sum((values.numerators[s] * w for s, w in zip(states, weights, strict=True)), 0)
        return fmpq(summed, values.denominator * total)

    def states_around(self, rows: Indexes) -> Indexes:
        """Those whose values give the total from the start, and the advantages of `rows`."""
        if self.spread and len(rows):
            return np.arange(len(self.layer.states))
        successors = self.moves.successors[self.moves.entries(rows)]
        return np.unique(np.r_[self.model.start.successors, self.step.state_of[rows], successors])

    def advantages(self, payoff: Column, values: Column, rows: Indexes) -> Advantages:
        """Of `rows`, times `values.denominator`. `payoff` has one entry for each of `rows`."""
        if not len(rows):
            return Advantages(numbers([]), numbers([]))
        V, totals = numbers(values.numerators), self.moves.totals[rows]
        terms = (
            fmpq(values.denominator, payoff.denominator),
            self.follow,
            self.spread and self.spread * sum(values.numerators),
            fmpq(1),
        )
        unit, follow, smoothed, one = numbers(Column.of(terms).numerators)[:, None]
        now = numbers(payoff.numerators) * unit + smoothed - V[self.step.state_of[rows]] * one
        later = self.moves.weighted_sums(rows, V[:, None])[:, 0] * follow
        return Advantages(now * totals + later, totals * one)

    def reached(self, plays: Plays) -> set[int]:
        """The states of positive occupancy."""
        if self.spread:
            return set(range(len(plays)))
        found, transitions = set(self.model.start.successors), self.model.transitions
        waiting = list(found) if self.follow else []
        for state in waiting:
            for row in plays[state]:
                new = set(transitions[row].successors) - found
                found |= new
                waiting += new
        return found

    def entered(self, rows: Collection[int]) -> set[int]:
        """Of the `rows` to which an LP gives a positive occupancy, those that its policy reaches.

        At γ = 1 the others go round a cycle that nothing enters. It does not gain, so the LP's
        answer is as good without it.
        """
        if not self.is_undiscounted:
            return set(rows)
        graph, played = self.graph, self.mask(rows)
        entered = played & graph.reached(graph.start, played)[graph.state_of]
        return set(np.flatnonzero(entered).tolist())
