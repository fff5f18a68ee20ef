"""From Storm's kind of model and the flags that pick its objective and limits, to our own.

A state's reward adds to each of its actions'.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from flint import fmpq

from exactcmdp.errors import InputError, located, quoted
from exactcmdp.formats.drn.explicit import Action, Explicit, State
from exactcmdp.formats.drn.reach import Memory, Visit, first_visit
from exactcmdp.formats.specs import split_bound
from exactcmdp.model import Built, Constraint, Row, build_model
from exactcmdp.model.build import TERMINAL_ACTION, suggestion, to_name, to_names, to_share
from exactcmdp.model.probabilities import ProbabilityReader

REACH = "reach:"
_Quantity = int | str  # the index of a reward model, or a label to reach
_LISTED = 12  # labels in a message


@dataclass(frozen=True)
class Query:
    """The flags of a DRN, PRISM or JANI file."""

    horizon: object = None
    discount: object = None
    initial: object = None
    terminal: Iterable[object] = ()
    maximize: object = None
    minimize: object = None
    limit: str | Iterable[str] | Mapping[str, object] = ()

    def model_of(self, explicit: Explicit) -> Built:
        if (self.maximize is None) == (self.minimize is None):
            raise InputError(f"give one of --maximize NAME and --minimize NAME; {_offer(explicit)}")
        objective = _quantity(self.minimize if self.maximize is None else self.maximize, explicit)
        limits = _limits(self.limit, explicit)
        costs = {name: quantity for name, (quantity, _) in limits.items()}
        watched = [label for label in (objective, *costs.values()) if isinstance(label, str)]
        self._check_length(watched)
        graph = _Graph(explicit.states, watched)
        unknown_terminals = graph.end_at(to_names(self.terminal))
        initial = graph.start() if self.initial is None else self.initial
        model = build_model(
            graph.rows(initial, objective, costs),
            horizon=self.horizon,
            discount=self.discount,
            initial=initial,
            budget={name: bound for name, (_, bound) in limits.items()},
            minimize=self.minimize is not None,
            terminal=unknown_terminals,
        )
        graph.reader.warn()
        return model

    def _check_length(self, watched: Sequence[str]) -> None:
        if self.horizon is None and self.discount is None:
            other = "" if watched else ", or --discount"
            raise InputError(
                f"the file does not say how many steps there are; give --horizon{other}"
            )
        is_weighted = self.discount is not None and to_share(self.discount, "discount") < 1
        if watched and (is_weighted or self.horizon is None):
            raise InputError(
                f"{quoted(REACH + watched[0])} is a probability within --horizon steps, and would "
                "not be one if they were discounted; give --horizon without --discount"
            )


def _offer(explicit: Explicit) -> str:
    """What may stand for NAME."""
    models, labels = explicit.reward_models, sorted(explicit.labels - {"init"})
    text = "the file has no reward models"
    if models:
        text = f"the file's reward models are {', '.join(map(quoted, models))}"
    if labels:
        listed = [quoted(REACH + label) for label in labels[:_LISTED]]
        text += f", and its labels give {', '.join(listed)}{', …' if labels[_LISTED:] else ''}"
    return text


def _quantity(name: object, explicit: Explicit) -> _Quantity:
    if name in explicit.reward_models:
        return explicit.reward_models.index(name)
    if not (isinstance(name, str) and name.startswith(REACH)):
        raise InputError(f"no reward model {quoted(name)}; {_offer(explicit)}")
    if (label := name.removeprefix(REACH)) not in explicit.labels:
        raise InputError(f"no label {quoted(label)}; {_offer(explicit)}")
    return label


def _limits(
    given: str | Iterable[str] | Mapping[str, object], explicit: Explicit
) -> dict[str, tuple[_Quantity, object]]:
    """{constraint: (what it bounds, its budget)}."""
    if isinstance(given, Mapping):
        bounds = list(given.items())
    else:
        bounds = [_bound(text, explicit) for text in ([given] if isinstance(given, str) else given)]
    uses = Counter(name for name, _ in bounds)
    limits: dict[str, tuple[_Quantity, object]] = {}
    for name, bound in bounds:
        side = ".min" if Constraint.parse(name, bound).at_least else ".max"
        constraint = name + side if uses[name] > 1 else name
        if constraint in limits:
            raise InputError(f"--limit: {quoted(name)} is bounded twice from the same side")
        limits[constraint] = _quantity(name, explicit), bound
    return limits


def _bound(text: str, explicit: Explicit) -> tuple[str, object]:
    models = explicit.reward_models
    if text in models or text in [REACH + label for label in explicit.labels]:
        return text, None  # a frontier needs no budget
    name, bound = split_bound(text)
    if name is None and "" in models and bound.lstrip()[:2] in ("<=", ">="):
        return "", bound
    if name is None:
        raise InputError(
            f"--limit: expected 'NAME<=B' or 'NAME>=B', not {quoted(text)}; {_offer(explicit)}"
        )
    # "NAME=B" reads as an equation, which it would not be.
    if not bound.startswith(("<=", ">=")):
        raise InputError(f"--limit: write <= or >= in {quoted(text)}")
    return name, bound


def _action_names(state: State) -> list[object]:
    """An action's label, or where that does not tell it from the others, its position too."""
    labels = [action.label or str(position) for position, action in enumerate(state.actions)]
    uses = Counter(labels)
    return [
        action.note.get("name", f"{label}#{position}" if uses[label] > 1 else label)
        for position, (label, action) in enumerate(zip(labels, state.actions, strict=True))
    ]


def _state_name(index: int, state: State) -> str:
    with located(state.place):
        return to_name(state.note.get("name", index))


class _Graph:
    """The states under their names, and their moves with the probabilities read."""

    def __init__(self, states: Sequence[State], watched: Sequence[str]) -> None:
        self.reader = ProbabilityReader()
        self._states, self._memory = states, Memory(states, watched)
        self._names = [_state_name(index, state) for index, state in enumerate(states)]
        self._moves = [[self._read(action) for action in state.actions] for state in states]

    def _read(self, action: Action) -> list[tuple[int, fmpq]]:
        with located(action.place):
            if (last := max(action.successors, default=0)) >= len(self._names):
                known = len(self._names) - 1
                raise InputError(f"unknown successor {last}: the last state is {known}")
            names = [self._names[successor] for successor in action.successors]
            weights, total = self.reader.read(names, action.probabilities, action.place)
        return [(s, fmpq(w, total)) for s, w in zip(action.successors, weights, strict=True) if w]

    def end_at(self, terminal: Iterable[str]) -> list[str]:
        """Let these states stay where they are. Returns those that have actions, or are unknown."""
        idle = {self._names[i]: i for i, state in enumerate(self._states) if not state.actions}
        others = []
        for name in terminal:
            if (index := idle.get(name)) is None:
                others.append(name)
                continue
            self._states[index].actions = [Action("terminal", TERMINAL_ACTION, [], [index])]
            self._states[index].rewards = []
            self._moves[index] = [[(index, fmpq(1))]]
        return others

    def start(self) -> object:
        marked = [index for index, state in enumerate(self._states) if "init" in state.labels]
        if len(marked) != 1:
            example = f", such as {quoted(self._names[marked[0]])}" if marked else ""
            raise InputError(f"{len(marked):,} states are labelled init{example}; give --initial")
        if self._states[marked[0]].note.get("added") == "start" and self._moves[marked[0]]:
            return self._named((Visit(s), p) for s, p in self._moves[marked[0]][0])
        return self._names[marked[0]]

    def _named(self, moves: Iterable[tuple[Visit, fmpq]]) -> dict[str, fmpq]:
        named: dict[str, fmpq] = {}
        for visit, p in moves:
            name = visit.name(self._names)
            named[name] = named[name] + p if name in named else p
        return named

    def _indexes(self, initial: object) -> list[int]:
        with located("initial"):
            names = set(map(to_name, initial if isinstance(initial, Mapping) else [initial]))
            for name in sorted(names.difference(self._names)):
                raise InputError(f"no state {quoted(name)}{suggestion(name, self._names)}")
        return [index for index, name in enumerate(self._names) if name in names]

    def rows(
        self, initial: object, objective: _Quantity, costs: Mapping[str, _Quantity]
    ) -> Iterator[Row]:
        for visit in self._memory.visits(self._indexes(initial)):
            state = self._states[visit.state]
            if "added" in state.note:
                continue
            own = zip(_action_names(state), state.actions, self._moves[visit.state], strict=True)
            for label, action, outcomes in own:
                moves = [(self._memory.after(visit, s), p) for s, p in outcomes]
                reward, *paid = (
                    first_visit(quantity, visit, moves)
                    if isinstance(quantity, str)
                    else sum((x[quantity] for x in (state.rewards, action.rewards) if x), fmpq(0))
                    for quantity in (objective, *costs.values())
                )
                cost, step = dict(zip(costs, paid, strict=True)), state.note.get("step")
                name = visit.name(self._names)
                yield Row(name, label, reward, cost, self._named(moves), step, action.place)
