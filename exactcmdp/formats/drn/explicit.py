"""A model as Storm holds it: numbered states with labels, and any number of reward models.

A *row* is one action of one state. Numbers are still text, since most of them repeat and each
need be read only once. A *note* holds what Storm has no place for, such as a name or a step.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from exactcmdp.formats.properties.expressions import Expression


@dataclass
class Rewards:
    """One reward model. A PRISM or JANI file may leave a list empty, for all zeros."""

    name: str
    of_states: list[str] = field(default_factory=list)
    of_actions: list[str] = field(default_factory=list)  # one for each row


@dataclass
class Explicit:
    names: list[str] = field(default_factory=list)  # of the states
    starts: list[int] = field(default_factory=list)  # state i has rows starts[i] … starts[i+1] − 1
    actions: list[str | None] = field(default_factory=list)  # each row's label, if it has one
    successors: list[tuple[int, ...]] = field(default_factory=list)
    chances: list[tuple[str, ...]] = field(default_factory=list)
    rewards: list[Rewards] = field(default_factory=list)
    labels: dict[str, list[int]] = field(default_factory=dict)  # each label's states, maybe none
    # Only PRISM and JANI have these: a variable's value at each state, if a property uses it.
    variables: dict[Expression, Sequence[Any]] = field(default_factory=dict)
    # Only DRN has these.
    lines: list[int] = field(default_factory=list)  # where each row stands
    state_notes: dict[int, dict[str, Any]] = field(default_factory=dict)
    row_notes: dict[int, dict[str, Any]] = field(default_factory=dict)

    def rows_of(self, state: int) -> range:
        return range(self.starts[state], self.starts[state + 1])

    def place(self, row: int) -> str:
        """For messages."""
        if self.lines:
            return f"line {self.lines[row]}"
        return f"state {self.names[bisect_right(self.starts, row) - 1]}"

    def add_loop(self, state: int, action: str) -> None:
        """Let a state of a DRN file that has no rows stay where it is, for no reward."""
        row = self.starts[state]
        self.starts[state + 1 :] = [start + 1 for start in self.starts[state + 1 :]]
        self.row_notes = {old + (old >= row): note for old, note in self.row_notes.items()}
        self.actions.insert(row, action)
        self.successors.insert(row, (state,))
        self.chances.insert(row, ("1",))
        self.lines.insert(row, 0)
        for rewards in self.rewards:
            rewards.of_states[state] = "0"
            rewards.of_actions.insert(row, "0")
