"""Undiscounted totals, as a model in which every policy that matters comes to an end.

A row is *quiet* if it pays nothing and its state owes nothing. Unless some cycle gains, a policy's
totals are finite only if it ends up playing quiet rows for ever. We make that decision an action,
*settle*, which leads to an added last state, and drop the rows after which settling is not sure.
docs/discounted.md has the definitions.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.errors import GainingCycle, quoted
from exactcmdp.model import DiscountedModel, Distribution, Layer
from exactcmdp.planning.steps import Indexes, Mask, numbers
from exactcmdp.policy.stationary import MostlySure, StationaryPolicy
from exactcmdp.solving.stationary.graph import Graph, mask_of

END = -1  # in place of a row: play ends, for nothing
_ADDED = "(settle)"  # the name of the added action and state


def ending(
    model: DiscountedModel,
    rows: Indexes,
    counts: Sequence[int],
    transitions: Sequence[Distribution] | None = None,
) -> DiscountedModel:
    """The model with only these rows, so many for each state, and a last state for END to lead to.

    `transitions`, one for each of `rows`, replace the model's. The last state's own row has the
    weight 0, so play ends there.
    """
    layer, S, picked = model.layer, len(counts), [*rows.tolist(), END]
    to_end = Distribution((S,), (1,), 1)
    given = transitions or map(model.transitions.__getitem__, picked)
    moves = [to_end if row == END else move for row, move in zip(picked[:-1], given, strict=False)]

    def column(of: Column) -> Column:
        return Column(tuple(map([*of.numerators, fmpz(0)].__getitem__, picked)), of.denominator)

    ends = Layer(
        (*layer.states * (S // len(layer.states)), _ADDED),
        tuple(accumulate([*counts, 1], initial=0)),
        tuple(map([*layer.actions, _ADDED].__getitem__, picked)),
        column(layer.reward),
        tuple(map(column, layer.costs)),
        (*moves, Distribution((S,), (0,), 1)),
    )
    return replace(model, layers=(ends,), owing=())


def pulls(model: DiscountedModel) -> tuple[Mask, Mask]:
    """By [column, row], where a total is pulled up and where down. Owing pulls it up."""
    columns = (model.layer.reward, *model.layer.costs)
    payoffs = np.array([numbers(column.numerators) for column in columns])
    owing = [mask_of(model.owed_at(c), model.state_count) for c in range(len(columns))]
    return (payoffs > 0) | np.repeat(owing, np.diff(model.layer.starts), axis=1), payoffs < 0


class Cycles:
    """What a model's end components do to its totals. Only the `live` rows can be reached.

    A row *helps* if it improves the objective or eases a budget, and *hurts* if it does the
    opposite. `gaining` is a helping row that can be repeated for ever, if there is one. Then the
    value is unbounded, or else the model is refused.
    """

    def __init__(self, model: DiscountedModel) -> None:
        self.model, self.graph = model, Graph(model)
        graph = self.graph
        self.live = graph.reached(graph.start, graph.every_row)[graph.state_of]
        up, down = pulls(model)
        more_is_better = np.array([not model.minimize, *(c.at_least for c in model.constraints)])
        helps = np.where(more_is_better[:, None], up, down)
        self.pays = up | down
        gaining = np.flatnonzero(graph.loops(self.live, self.live & helps.any(0)))
        self.gaining = int(gaining[0]) if len(gaining) else None
        if self.gaining is not None:
            hurts = np.where(more_is_better[:, None], down, up).any(0)
            if model.constraints or graph.loops(self.live, self.live & hurts).any():
                raise self._refusal(int(helps[:, self.gaining].argmax()))

    def _refusal(self, column: int) -> GainingCycle:
        """Why `gaining`, which helps that column, leaves the model without a sure optimum."""
        assert self.gaining is not None
        model, row, layer = self.model, self.gaining, self.model.layer
        state = layer.state_of[row]
        start = (
            f"action {quoted(layer.actions[row])} at state {quoted(layer.states[state])} can be "
            "repeated for ever"
        )
        name = model.constraints[column - 1].name if column else None
        total = "the objective" if not column else "the cost" if name is None else quoted(name)
        if state in model.owed_at(column) and model.constraints:
            return GainingCycle(
                f"{start}, so the target can be missed, which makes {total} infinite; it cannot be "
                "bounded from below, or maximised under constraints"
            )
        effect = f"eases the budget on {total}" if column else f"improves {total}"
        return GainingCycle(
            f"{start}, and each time it {effect}; give a horizon or a discount below 1"
        )


class InUserModel(NamedTuple):
    """A policy of the settling model, brought back."""

    policy: StationaryPolicy
    reached: Mask  # before it settles
    is_idle: Mask  # of those, the ones that stand for settled play, where every total is 0


class Settling:
    """`model` has the policies whose totals are finite, as proper policies, in canonical signs.

    Its states keep their numbers. Those that are not `safe` have no such policy, and only END.
    Without `objective`, only the costs count. If `only_at` is given, play settles at those states,
    on arrival, and nowhere else.
    """

    def __init__(
        self, cycles: Cycles, *, objective: bool = True, only_at: Mask | None = None
    ) -> None:
        self._cycles, graph, live = cycles, cycles.graph, cycles.live
        self.quiet = live & ~cycles.pays[int(not objective) :].any(0)
        # Every quiet play ends up in an end component, so it is enough to settle in those.
        self._resting = graph.loops(self.quiet)
        rest = graph.states_of(self._resting) if only_at is None else only_at
        moving = graph.surely_reaching(
            rest, live if only_at is None else live & ~rest[graph.state_of]
        )
        if only_at is None:
            moving |= self._resting & graph.stays  # of no use, but they are actions that can tie
        self.safe = rest | graph.states_of(moving)
        self.is_possible = bool(self.safe[graph.start].all())
        ends = np.flatnonzero(rest | ~self.safe)
        states = np.r_[ends, graph.state_of[moving]]
        self._rows = np.r_[np.full(len(ends), END), np.flatnonzero(moving)][
            states.argsort(kind="stable")
        ]
        self.in_user_signs = ending(cycles.model, self._rows, np.bincount(states).tolist())
        self.model = self.in_user_signs.canonical()
        if not objective:
            layer = replace(self.model.layer, reward=self.model.layer.reward * fmpq(0))
            self.model = replace(self.model, layers=(layer,))

    def added_rows(self) -> frozenset[int]:
        """The rows of `model` that are END."""
        return frozenset(np.flatnonzero(self._rows == END).tolist())

    def _played(self, plays: MostlySure) -> tuple[Mask, Mask]:
        """The rows of the user's model that it plays, and the states where it may settle."""
        graph, own = self._cycles.graph, np.array(plays.played())
        own = own[own < len(self._rows)]
        rows, states = self._rows[own], np.array(self.model.layer.state_of)[own]
        settles = mask_of(states[rows == END], graph.size) & self.safe
        return mask_of(rows[rows != END], len(graph.state_of)), settles

    def _undisturbed(self, played: Mask) -> Mask:
        """The resting rows that can go on for ever without meeting a state where `played` moves."""
        graph = self._cycles.graph
        moving = graph.reached(graph.start, played) & graph.states_of(played)
        return graph.closed(self._resting & ~moving[graph.state_of])

    def other_resting_places(self, plays: MostlySure) -> list[Mask]:
        """Sets of states for `only_at`, with which a policy as good may need no memory."""
        graph, (played, settles) = self._cycles.graph, self._played(plays)
        free = graph.states_of(self._undisturbed(played))
        used = graph.reached(settles & graph.reached(graph.start, played), self._resting)
        return [places for places in (free, free | used) if places.any()]

    def greedy_policy(self, rows: Sequence[int]) -> StationaryPolicy:
        return self.policy(MostlySure(rows, {}), is_greedy=True).policy

    def policy(self, plays: MostlySure, *, is_greedy: bool = False) -> InUserModel:
        """The same in the user's model, with memory only where settled play meets unsettled play.

        A policy `is_greedy` if it is optimal from every state. Its totals are then 0 all over an
        end component in which it settles, so it may as well settle at once, and needs no memory.
        """
        model, graph = self._cycles.model, self._cycles.graph
        played, settles = self._played(plays)
        free = self._resting if is_greedy else self._undisturbed(played)
        is_free = graph.states_of(free)
        settled = np.where(is_free, graph.first(free), graph.first(self._resting))
        resting = mask_of(settled[settled >= 0], len(played))
        rows = self._rows[np.array(plays.rows[:-1])]
        rows = np.where(is_free & graph.reached(settles, resting), END, rows)
        rows = np.where(rows != END, rows, np.where(settled >= 0, settled, model.layer.starts[:-1]))
        chances = dict.fromkeys(np.flatnonzero(settles & ~is_free).tolist(), fmpq(1))
        changed = {}
        for state, mixture in plays.mixed.items():
            moves = {int(self._rows[row]): p for row, p in mixture.items()}
            if chance := moves.pop(END, fmpq(0)):
                chances[state] = chance
            changed[state] = {row: p / (1 - chance) for row, p in moves.items()}
        reached = graph.reached(graph.start, played)
        chances = {state: chance for state, chance in chances.items() if reached[state]}
        after = np.flatnonzero(graph.reached(mask_of(chances, graph.size), resting)).tolist()
        once_settled = {state: int(settled[state]) for state in after}
        own = MostlySure(rows.tolist(), changed)
        policy = StationaryPolicy(model, own, chances, once_settled)
        unsettled = mask_of(own.played(), len(played))
        unsettled[rows[[state for state, chance in chances.items() if chance == 1]]] = False
        return InUserModel(policy, graph.reached(graph.start, unsettled), ~reached)
