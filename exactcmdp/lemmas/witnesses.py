"""The parts of a witness. They need only the ties at one weight, and one policy optimal there.

Such a policy is given as its choices: for each step, the row that each state takes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

import numpy as np
from flint import fmpq

from exactcmdp.arithmetic.rationals import to_rational
from exactcmdp.breakpoints.records import Tie
from exactcmdp.breakpoints.sweep.points import Ties
from exactcmdp.lemmas.verdicts import CrossedEntries, Entry
from exactcmdp.model import Distribution, Model
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.steps import Indexes, steps_of


def endings(model: Model) -> Iterator[Model]:
    """The model's last H/64, H/16 and H/4 steps, where an early stop looks for a witness.

    A sweep's time grows as the square of the horizon, so they add about 1/16 to a full one.
    """
    for length in sorted({model.horizon // part for part in (64, 16, 4)} - {0}):
        yield replace(model, layers=model.layers[-length:], start=Distribution((0,), (1,), 1))


def named_ties(model: Model, ties: Ties) -> tuple[Tie, ...]:
    return tuple(Tie.of(model, *pair, rows) for pair, rows in sorted(ties.items()))


def tied_policies(base: Sequence[Indexes], ties: Ties, count: int) -> list[list[Indexes]]:
    """Up to `count` distinct optimal policies, which differ from `base` at the first ties."""
    pairs = sorted(ties)[: (count - 1).bit_length()]  # each tie at least doubles the policies
    policies = []
    for rows in islice(product(*(ties[pair] for pair in pairs)), count):
        policies.append([choice.copy() for choice in base])
        for (h, state), row in zip(pairs, rows, strict=True):
            policies[-1][h][state] = row
    return policies


def crossed_entries(
    model: Model, first: Sequence[Indexes], second: Sequence[Indexes], columns: Sequence[int]
) -> CrossedEntries:
    """An entry where the first policy's value is higher, and one where the second's is.

    Column 0 is the reward, and column i the i-th cost. The two must cross in one of `columns`.
    """
    exact = ExactBackup(steps_of(model), model.smoothing)
    found: dict[tuple[int, int], Entry] = {}  # by (column, the policy that is higher)
    values = [None, None]
    for h, layer in reversed(list(enumerate(model.layers))):
        pair = [exact.backup(h, p[h], v) for p, v in zip((first, second), values, strict=True)]
        for column, higher in product(columns, (0, 1)):
            states = np.flatnonzero(pair[higher][:, column] > pair[1 - higher][:, column])
            if len(states) and (column, higher) not in found:
                a, b = (to_rational(fmpq(v[states[0], column], exact.denominator(h))) for v in pair)
                found[column, higher] = Entry(h + 1, layer.states[states[0]], (a, b))
            if (column, 0) in found and (column, 1) in found:
                return CrossedEntries(
                    "cost" if column else "reward",
                    model.constraints[column - 1].name if column else None,
                    (found[column, 0], found[column, 1]),
                )
        values = pair  # type: ignore[assignment]
    raise AssertionError("the two policies' vectors are ordered")
