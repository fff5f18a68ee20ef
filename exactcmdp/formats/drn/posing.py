"""From Storm's kind of model and a question about it, to a model of our own."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from flint import fmpq

from exactcmdp.arithmetic.rationals import Ratio, to_rational
from exactcmdp.errors import InputError, InputWarning, located, quoted
from exactcmdp.formats.drn.explicit import Explicit, Rewards
from exactcmdp.formats.drn.moves import action_names, distributions, payments
from exactcmdp.formats.drn.reach import ENDED, Memory
from exactcmdp.formats.properties.evaluation import constant, evaluate, is_exact
from exactcmdp.formats.properties.expressions import Expression, names_in, to_text
from exactcmdp.formats.properties.question import REACH, Quantity, Question
from exactcmdp.model import (
    Built,
    Column,
    Constraint,
    DiscountedModel,
    Distribution,
    Layer,
    Row,
    build_model,
)
from exactcmdp.model.build import model_of_layer
from exactcmdp.model.names import TERMINAL_ACTION, suggestion, to_name, to_names
from exactcmdp.model.owing import with_owing
from exactcmdp.model.probabilities import ProbabilityReader

_LISTED = 12  # labels in a message


def offer(explicit: Explicit) -> str:
    """What may stand for NAME."""
    labels, text = sorted(explicit.labels.keys() - {"init"}), "the file has no reward models"
    if explicit.rewards:
        text = f"the file's reward models are {', '.join(quoted(x.name) for x in explicit.rewards)}"
    if labels:
        listed = [quoted(REACH + label) for label in labels[:_LISTED]]
        text += f", and its labels give {', '.join(listed)}{', …' if labels[_LISTED:] else ''}"
    return text


class Posing:
    """Making one looks up all that the question names, so an error there is the question's."""

    def __init__(self, explicit: Explicit, question: Question) -> None:
        self._explicit, self._question = explicit, question
        self._constraints = _constraints(question)
        self._rewards = {q: _rewards(q, explicit) for q in question.quantities if q.kind == "R"}
        conditions = {x: None for t in question.targets for x in (t.goal, t.decided)}
        self._holds = {condition: _truths(condition, explicit) for condition in conditions}
        if question.is_for_chain and any(b - a > 1 for a, b in pairwise(explicit.starts)):
            raise InputError("the model has choices, so =? needs min or max, as in Pmax=?")

    def model(
        self, steps: int | None, discount: object, initial: object, terminal: Iterable[object]
    ) -> Built:
        """`steps` is None for a process that never ends."""
        explicit, question, reader = self._explicit, self._question, ProbabilityReader()
        ends = _end_at(explicit, to_names(terminal))
        moves = distributions(explicit, reader)
        initial = _start(explicit, moves) if initial is None else initial
        deciding = {target: self._holds[target.decided] for target in question.targets}
        all_end = steps is None and all(quantity.target for quantity in question.quantities)
        memory = Memory(explicit, moves, deciding, _indexes(explicit, initial), ends=all_end)
        layer = self._layer(memory, steps)
        horizon = "inf" if steps is None else max(steps, 1)
        keys: dict[str, Any] = {"horizon": horizon, "discount": discount}
        keys |= {"initial": initial, "minimize": question.minimize}
        has_idle = any(a == b for a, b in pairwise(layer.starts))
        if ends or has_idle or explicit.state_notes or explicit.row_notes or not layer.actions:
            # These need what `build_model` knows of steps, terminal states and repeated names.
            budget = {c.name: c.text for c in self._constraints}
            model = build_model(self._rows(layer, memory), budget=budget, terminal=ends, **keys)
        else:
            model = model_of_layer(layer, constraints=self._constraints, **keys)
        reader.warn()
        self._warn_of_deadlocks(memory)
        return model if steps is not None else self._with_owing(model, layer, memory)

    def _layer(self, memory: Memory, steps: int | None) -> Layer:
        def column(quantity: Quantity | None) -> list[Ratio]:
            if quantity and quantity.kind == "P" and (target := quantity.target):
                return memory.chances(target, self._holds[target.goal], moves=steps != 0)
            if quantity is None or steps == 0:
                return [(0, 1)] * len(memory.rows)
            paid: list[Ratio] = [(1, 1)] * len(self._explicit.actions)
            if rewards := self._rewards.get(quantity):
                paid = payments(self._explicit.starts, rewards.of_states, rewards.of_actions)
            return memory.paid_until(quantity.target, paid)

        quantities = self._question.objective, *(x.quantity for x in self._question.limits)
        reward, *costs = (Column.of_ratios(column(quantity)) for quantity in quantities)
        states, actions = memory.state_names(), memory.action_names(action_names(self._explicit))
        return Layer(
            states, memory.starts, actions, reward, tuple(costs), tuple(memory.transitions)
        )

    def _rows(self, layer: Layer, memory: Memory) -> Iterator[Row]:
        names = [constraint.name for constraint in self._constraints]
        for row, (given, move) in enumerate(zip(memory.rows, memory.transitions, strict=True)):
            visit = layer.state_of[row]
            note = self._explicit.state_notes.get(memory.visits[visit][0], {})
            if "added" not in note:
                yield Row(
                    layer.states[visit],
                    layer.actions[row],
                    layer.reward[row],
                    {name: cost[row] for name, cost in zip(names, layer.costs, strict=True)},
                    _named(move, layer.states),
                    note.get("step"),
                    "terminal" if given == ENDED else self._explicit.place(given),
                )

    def _with_owing(self, model: Built, layer: Layer, memory: Memory) -> Built:
        """A total until a target is infinite if the target is missed."""
        quantities = self._question.objective, *(x.quantity for x in self._question.limits)
        reward, *costs = owing = [
            [layer.states[visit] for visit in memory.before(q.target)]
            if q and q.target and q.kind != "P"
            else []
            for q in quantities
        ]
        if not any(owing):
            return model
        by_name = {c.name: states for c, states in zip(self._constraints, costs, strict=True)}
        model = with_owing(model, {"reward": reward, "cost": by_name})
        if self._question.is_multi:
            _warn_of_missed_targets(model, quantities)
        return model

    def _warn_of_deadlocks(self, memory: Memory) -> None:
        stuck = set(() if self._explicit.lines else self._explicit.labels["deadlock"])
        for quantity, rewards in self._rewards.items():
            visits = memory.before(quantity.target) if stuck and rewards.of_states else ()
            if met := stuck.intersection(memory.visits[visit][0] for visit in visits):
                message = (
                    f"{len(met):,} state(s) have no enabled command, such as state "
                    f"{self._explicit.names[min(met)]}. Storm lets them stay where they are, "
                    "without their state rewards; a looping command keeps those"
                )
                return warnings.warn(message, InputWarning, stacklevel=1)


def _warn_of_missed_targets(model: DiscountedModel, quantities: Sequence[Quantity | None]) -> None:
    from exactcmdp.solving.stationary.graph import can_stay_among

    for column, quantity in enumerate(quantities):
        if quantity and model.owed_at(column) and can_stay_among(model, model.owed_at(column)):
            message = (
                f"the target of {quoted(quantity.name)} can be missed. A policy that may miss it "
                "has an infinite total here, as in a single query. Inside multi(…), Storm charges "
                "nothing for that, so its answer may differ"
            )
            warnings.warn(message, InputWarning, stacklevel=1)


def _constraints(question: Question) -> tuple[Constraint, ...]:
    uses, constraints = Counter(limit.quantity.name for limit in question.limits), {}
    for quantity, at_least, bound in question.limits:
        name = quantity.name + (".min" if at_least else ".max") * (uses[quantity.name] > 1)
        if name in constraints:
            raise InputError(f"{quoted(quantity.name)} is bounded twice from the same side")
        budget = None if bound is None else constant(bound)
        if bound is not None and (isinstance(budget, bool) or not is_exact(budget)):
            raise InputError(f"the bound {quoted(to_text(bound))} is not a rational number")
        constraints[name] = Constraint(
            name, budget if bound is None else to_rational(budget), at_least
        )
    return tuple(constraints.values())


def _rewards(quantity: Quantity, explicit: Explicit) -> Rewards:
    models, wanted = explicit.rewards, quantity.reward
    if isinstance(wanted, int):
        found = models[wanted - 1 : wanted]
    elif wanted is None:  # PRISM takes the first, and Storm the one without a name
        if models[1:] and models[0].name:
            raise InputError(
                f'R needs the name of a reward model, as in R{{"NAME"}}; {offer(explicit)}'
            )
        found = [x for x in models if x.name == models[0].name]
    else:
        found = [x for x in models if x.name == wanted]
    if not found:
        name = "for R" if wanted is None else quoted(wanted)
        raise InputError(f"no reward model {name}; {offer(explicit)}")
    if found[1:]:
        message = f"{len(found)} reward models have no name, and the first was taken; name them"
        warnings.warn(message, InputWarning, stacklevel=1)
    of_states = found[0].of_states if quantity.of_states else []
    return Rewards(found[0].name, of_states, found[0].of_actions if quantity.of_actions else [])


def _truths(condition: Expression, explicit: Explicit) -> Sequence[bool]:
    """Whether it holds, at each state."""
    count, columns = len(explicit.names), dict(explicit.variables)
    for name in set(names_in(condition)):
        if name.startswith('"'):
            if name[1:-1] not in explicit.labels:
                raise InputError(f"no label {quoted(name[1:-1])}; {offer(explicit)}")
            columns[name] = list(map(set(explicit.labels[name[1:-1]]).__contains__, range(count)))
        elif explicit.lines:
            raise InputError(f'a DRN file has no variables, only labels in quotes, as in "{name}"')
    truths = evaluate(condition, columns, count)
    if not set(map(type, truths)) <= {bool}:
        state = next(state for state, truth in enumerate(truths) if not isinstance(truth, bool))
        fault = "cannot be decided" if truths[state] is None else "is neither true nor false"
        raise InputError(f"{quoted(to_text(condition))} {fault} at state {explicit.names[state]}")
    return truths


def _end_at(explicit: Explicit, terminal: Iterable[str]) -> list[str]:
    """Let these states stay where they are. Returns those that have actions, or are unknown."""
    others = []
    for name in terminal:
        idle = (i for i, x in enumerate(explicit.names) if x == name and not explicit.rows_of(i))
        if (state := next(idle, None)) is None:
            others.append(name)
        else:
            explicit.add_loop(state, TERMINAL_ACTION)
    return others


def _named(move: Distribution, names: Sequence[str]) -> dict[str, fmpq]:
    named: dict[str, fmpq] = {}
    for successor, p in move.probabilities():
        named[names[successor]] = p + named.get(names[successor], 0)
    return named


def _start(explicit: Explicit, moves: Sequence[Distribution]) -> object:
    marked = explicit.labels.get("init", [])
    if len(marked) != 1:
        example = f", such as {quoted(explicit.names[marked[0]])}" if marked else ""
        raise InputError(f"{len(marked):,} states are labelled init{example}; give --initial")
    rows = explicit.rows_of(marked[0])
    if explicit.state_notes.get(marked[0], {}).get("added") == "start" and rows:
        return _named(moves[rows[0]], explicit.names)
    return explicit.names[marked[0]]


def _indexes(explicit: Explicit, initial: object) -> list[int]:
    with located("initial"):
        names = set(map(to_name, initial if isinstance(initial, Mapping) else [initial]))
        for name in sorted(names.difference(explicit.names)):
            raise InputError(f"no state {quoted(name)}{suggestion(name, explicit.names)}")
    return [index for index, name in enumerate(explicit.names) if name in names]
