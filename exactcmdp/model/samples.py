"""A log of samples, reduced to its empirical model and its counts."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from exactcmdp.errors import quoted
from exactcmdp.model.discounted import Built

_PAIRS_SHOWN = 5


class Pair(NamedTuple):
    """A state and an action. The step is None where the samples of all steps are pooled."""

    step: int | None
    state: str
    action: str

    def __str__(self) -> str:
        step = "" if self.step is None else f"step {self.step}, "
        return f"{step}state {quoted(self.state)}, action {quoted(self.action)}"


@dataclass(frozen=True, eq=False)
class SampleLog:
    """The empirical model of a log, and how many samples each of its rows rests on."""

    model: Built
    counts: Mapping[Pair, int]  # 0 for a pair that the log lists without a sample
    outside_unit: str | None = None  # the first reward or cost that is not in [0, 1], in words
    # The fields below hold what the empirical model forgets, but a guarantee needs.
    named_states: frozenset[str] = frozenset()  # all that the file names, even if never reached
    terminal: frozenset[str] = frozenset()  # without samples, but the user says the process ends
    end: str | None = None  # the state that is added for the column `done`, if there is that column
    # In a log of episodes, how many of a pair's samples went on to a state that is not recorded.
    cut_off: Mapping[Pair, int] | None = None

    @property
    def has_episodes(self) -> bool:
        """Whether the lines are known to come from episodes, so that luck decided the counts."""
        return self.cut_off is not None

    @cached_property
    def states(self) -> frozenset[str]:
        """Every state that the file or the flags name, in the model or not."""
        in_model = (state for layer in set(self.model.layers) for state in layer.states)
        return self.named_states.union(in_model, (x.state for x in self.counts), self.known_ends)

    @property
    def known_ends(self) -> frozenset[str]:
        """The states that are known to pay nothing, and never to be left."""
        return self.terminal if self.end is None else self.terminal | {self.end}

    @cached_property
    def actions(self) -> frozenset[str]:
        return frozenset(pair.action for pair in self.counts)

    @property
    def pooled(self) -> bool:
        """Whether steps share their samples, which Theorem 1 does not cover."""
        return any(pair.step is None for pair in self.counts)

    @property
    def smallest_count(self) -> int:
        """The fewest samples of any pair that has some."""
        return min(filter(None, self.counts.values()))

    @cached_property
    def never_sampled(self) -> tuple[Pair, ...]:
        """The pairs that the model lacks, as far as the log can tell.

        A state is taken to have each action that the log shows at its step, in any state, and each
        that the log shows in that state, at any step.
        """
        at_step: dict[int | None, dict[str, None]] = defaultdict(dict)
        in_state: dict[str, dict[str, None]] = defaultdict(dict)
        for step, state, action in self.counts:
            at_step[step][action] = in_state[state][action] = None
        return tuple(
            Pair(step, state, action)
            for step, state in dict.fromkeys(pair[:2] for pair in self.counts)
            for action in in_state[state] | at_step[step]
            if not self.counts.get(Pair(step, state, action))
            and not self.counts.get(Pair(None, state, action))
        )

    def never_sampled_text(self) -> str:
        """The first few of them, for a message."""
        shown = "; ".join(map(str, self.never_sampled[:_PAIRS_SHOWN]))
        rest = len(self.never_sampled) - _PAIRS_SHOWN
        return f"{shown}; and {rest:,} more" if rest > 0 else shown

    def with_budget(self, budget: object) -> "SampleLog":
        return replace(self, model=self.model.with_budget(budget))
