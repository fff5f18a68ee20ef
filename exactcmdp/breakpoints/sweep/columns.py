"""What the sweep adds up. It tracks T = R + C and C, so that a row's score is λT − C.

If some payoffs dwarf the rest, it also tracks |T| and |C|, to bound each row's error.
"""

from collections.abc import Sequence
from statistics import median_low

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.scaling import exponent_of
from exactcmdp.model import Layer, Model
from exactcmdp.planning.steps import Step

# Scale only past this ratio. Once the costs are scaled, the paper's noise no longer cancels in T.
_LOPSIDED_BITS = 12
_ONE = fmpq(1)


def total_and_cost(layer: Layer, cost_scale: fmpq = _ONE) -> Sequence[Column]:
    cost = layer.costs[0]
    if cost_scale != 1:
        numerators = tuple(p * cost_scale.p for p in cost.numerators)
        cost = Column(numerators, cost.denominator * cost_scale.q)
    return layer.reward + cost, cost


def balance(model: Model) -> tuple[fmpq, bool]:
    """A power of two to multiply the costs by, and whether the model has a penalty.

    If rewards and costs differ much in size, the breakpoints crowd at λ = 0 or 1, where floats
    cannot tell them apart. Scaling the costs spreads them out. A *penalty* is a payoff far larger
    than most of its column, and than all of the other column. With one, the breakpoints crowd in
    two places. The scale then spreads the upper crowd, and leaves the lower one near 0, where
    floats are dense enough.
    """
    layers = set(model.layers)
    rewards, costs = [layer.reward for layer in layers], [layer.costs[0] for layer in layers]
    gap = exponent_of(rewards) - exponent_of(costs)
    if abs(gap) <= _LOPSIDED_BITS:
        return _ONE, False
    excess = _excess(rewards if gap > 0 else costs)
    has_penalty = excess > _LOPSIDED_BITS
    if has_penalty and gap > 0:
        gap = max(gap - excess, 0)
    return fmpq(2) ** (gap if abs(gap) > _LOPSIDED_BITS else 0), has_penalty


def _excess(columns: Sequence[Column]) -> int:
    """By how many bits the largest entry exceeds the median one. A 0 counts as 1."""
    sizes = [
        p.bit_length() - c.denominator.bit_length() if p else 0
        for c in columns
        for p in c.numerators
    ]
    return max(sizes) - median_low(sizes)


def with_sizes(steps: Sequence[Step]) -> list[Step]:
    """The same steps with |T| and |C| as two more columns, whose values bound those of T and C."""
    sized = {}
    for step in set(steps):
        sizes = (Column(tuple(map(abs, c.numerators)), c.denominator) for c in step.columns)
        sized[step] = Step(step.layer, [*step.columns, *sizes], step.moves)
    return [sized[step] for step in steps]
