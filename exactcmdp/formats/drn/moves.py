"""The rows of an explicit model, read in bulk: their names, probabilities and rewards."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, pairwise, repeat

from exactcmdp.arithmetic.rationals import Ratio, to_fmpq
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.formats.drn.explicit import Explicit
from exactcmdp.model import Distribution
from exactcmdp.model.names import to_name
from exactcmdp.model.probabilities import ProbabilityReader
from exactcmdp.support.progress import track


def action_names(explicit: Explicit) -> list[str]:
    """An action's label, or where that does not tell it from the others, its position too."""

    @cache
    def named(given: tuple[str | None, ...]) -> list[str]:
        labels = [label or str(position) for position, label in enumerate(given)]
        uses = Counter(labels)
        names = [f"{x}#{position}" if uses[x] > 1 else x for position, x in enumerate(labels)]
        if len(set(names)) < len(names):
            raise InputError(f"the actions {quoted(labels)} of one state cannot be told apart")
        return names

    labels = tuple(explicit.actions)
    names = list(chain.from_iterable(named(labels[a:b]) for a, b in pairwise(explicit.starts)))
    for row, note in explicit.row_notes.items():
        with located(explicit.place(row)):
            names[row] = to_name(note.get("name", names[row]))
    return names


def distributions(explicit: Explicit, reader: ProbabilityReader) -> list[Distribution]:
    known: dict[tuple[str, ...], tuple[tuple[int, ...], int]] = {}
    moves, count = [], len(explicit.names)
    for row, successors in enumerate(track(explicit.successors, "reading rows")):
        if successors and max(successors) >= count:
            cause = f"unknown successor {max(successors)}: the last state is {count - 1}"
            raise InputError(f"{explicit.place(row)}: {cause}")
        if (read := known.get(texts := explicit.chances[row])) is None:
            place, mended = explicit.place(row), reader.changes
            with located(place):
                weights, total = reader.read([explicit.names[s] for s in successors], texts, place)
            read = tuple(weights), total
            if reader.changes == mended:  # a mended row is read each time, and so counted
                known[texts] = read
        is_simple = len(successors) == 1 or (all(read[0]) and len(set(successors)) == len(texts))
        moves.append(Distribution(successors, *read) if is_simple else merged(successors, read[0]))
    return moves


def merged(successors: Iterable[int], weights: Iterable[int]) -> Distribution:
    """Where a successor may repeat, or have no weight."""
    sums: dict[int, int] = {}
    for successor, weight in zip(successors, weights, strict=True):
        if weight:
            sums[successor] = sums.get(successor, 0) + weight
    common = math.gcd(*sums.values())
    reduced = tuple([weight // common for weight in sums.values()])
    return Distribution(tuple(sums), reduced, sum(reduced))


def payments(
    starts: Sequence[int], of_states: Sequence[str], of_rows: Sequence[str]
) -> list[Ratio]:
    """What each row pays: its state's reward and its own."""

    @cache
    def total(first: str, second: str) -> Ratio:
        value = to_fmpq(first) + to_fmpq(second)
        return int(value.p), int(value.q)

    zeros = ["0"] * starts[-1]
    counts = (b - a for a, b in pairwise(starts))
    spread = chain.from_iterable(map(repeat, of_states, counts)) if of_states else zeros
    return list(map(total, spread, of_rows or zeros))
