"""Between rows and single transitions, for the formats that list those one by one."""

from collections.abc import Collection, Iterator, Sequence

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.errors import InputError
from exactcmdp.model import Problem
from exactcmdp.model.probabilities import ProbabilityReader, Shares


class Outcomes:
    """The outcomes of one action. A successor may repeat, with another reward each time.

    Rounded probabilities are mended first, so that three times 0.333333333333 weighs as 1/3 each.

    >>> outcomes = Outcomes(["a", "b", "a", "c"], [0.25, 0.5, 0.25, 0], ProbabilityReader(), "row")
    >>> dict(outcomes.next), outcomes.mean([fmpq(4), fmpq(0), fmpq(8), fmpq(100)])
    ({'a': 1/2, 'b': 1/2}, 3)
    """

    def __init__(
        self,
        successors: Sequence[str],
        probabilities: Collection[object],
        reader: ProbabilityReader,
        place: object,
    ) -> None:
        try:
            self._weights, self._total = reader.read(successors, probabilities, place)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        merged = dict(zip(successors, self._weights, strict=True))
        if len(merged) < len(successors) or 0 in self._weights:
            merged = {}
            for successor, weight in zip(successors, self._weights, strict=True):
                if weight:
                    merged[successor] = merged.get(successor, 0) + weight
        self.next = Shares(merged, self._total)

    def mean(self, values: Sequence[fmpq]) -> fmpq:
        """The expectation of one value an outcome."""
        if values.count(values[0]) == len(values):
            return values[0]
        terms = (weight * x for weight, x in zip(self._weights, values, strict=True))
        return sum(terms, fmpq(0)) / self._total


def moves(model: Problem, step: int, row: int) -> Iterator[tuple[int, fmpq]]:
    """Each successor's index and its positive probability, (1−α)·P + α·uniform."""
    transitions, after = model.layers[step - 1].transitions, model.following(step)
    assert transitions and after, "only the last step has none"
    if not model.smoothing:
        yield from transitions[row].probabilities()
        return
    alpha, count = to_fmpq(model.smoothing), len(after.states)
    given, kept, spread = dict(transitions[row].probabilities()), 1 - alpha, alpha / count
    for successor in range(count):
        yield successor, kept * given[successor] + spread if successor in given else spread
