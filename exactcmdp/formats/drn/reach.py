"""The probability of reaching a label, as a total of rewards.

Play goes on after a label is reached, and only the first visit counts. So each state remembers the
labels that have been counted, and a row earns the chance that its move reaches one that has not.
H rows thus see the states after moves 1 … H. A label of the start itself is counted by the first
row, which makes the total Storm's `F<=H`.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from flint import fmpq

from exactcmdp.formats.drn.explicit import State


class Visit(NamedTuple):
    """A state of the file, and the labels that have been counted on the way to it."""

    state: int
    counted: frozenset[str] = frozenset()

    def name(self, names: Sequence[str]) -> str:
        memory = f" [reached {', '.join(sorted(self.counted))}]" if self.counted else ""
        return names[self.state] + memory


class Memory:
    """Follows the labels in `watched`. With none, a visit is just a state."""

    def __init__(self, states: Sequence[State], watched: Iterable[str]) -> None:
        self._states, self._watched = states, frozenset(watched)
        self._labels = [self._watched.intersection(state.labels) for state in states]

    def after(self, visit: Visit, successor: int) -> Visit:
        return Visit(successor, visit.counted | self._labels[visit.state] | self._labels[successor])

    def visits(self, starts: Iterable[int]) -> Iterator[Visit]:
        """Every state. With labels to follow, only what can be reached from `starts`."""
        found = list(map(Visit, starts if self._watched else range(len(self._states))))
        known = set(found)
        for visit in found:  # the list grows on the way
            yield visit
            for action in self._states[visit.state].actions if self._watched else ():
                for successor in action.successors:
                    if (following := self.after(visit, successor)) not in known:
                        known.add(following)
                        found.append(following)


def first_visit(label: str, visit: Visit, moves: Iterable[tuple[Visit, fmpq]]) -> fmpq:
    """The chance that `label` is counted on this move."""
    if label in visit.counted:
        return fmpq(0)
    return sum((p for following, p in moves if label in following.counted), fmpq(0))
