"""Markov policies: a distribution over actions at each (step, state)."""

from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from numbers import Real
from typing import TYPE_CHECKING, Any

from flint import fmpq

from exactcmdp.arithmetic.rationals import Rational, to_count, to_fmpq, to_rational
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.model import DiscountedModel, Problem
from exactcmdp.model.axes import Axes, Menu, is_forced, menu_of
from exactcmdp.model.names import suggestion, to_name
from exactcmdp.model.probabilities import ProbabilityReader
from exactcmdp.policy.chosen_rows import Choice, ChosenRows, Layout, Pair
from exactcmdp.support.console import printed
from exactcmdp.support.display import describe, printable, table

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ONE = Rational(1)
TABLE_LINES = 20


class Policy(Mapping[tuple[int, str], dict[str, Rational]]):
    """`policy[step, state]` is {action: probability}, without the actions of probability 0.

    >>> policy = Policy({(1, "dry"): "run", (1, "wet"): {"run": 0.25, "walk": 0.75}})
    >>> policy[1, "wet"], policy.randomised
    ({'run': 1/4, 'walk': 3/4}, ((1, 'wet'),))
    """

    _choices: Mapping[Pair, Choice]
    _layout: Layout = ()  # only if the policy was made for a model

    def __init__(self, choices: Mapping[Any, Any], *, _has_steps: bool = True) -> None:
        """From {(step, state): action} or {(step, state): {action: probability}}.

        An entry that is None, or all zeros or NaN, is left out, as for a state never reached.
        """
        read: dict[Pair, Choice] = {}
        reader = ProbabilityReader()
        for key, choice in choices.items():
            if not isinstance(key, tuple) or len(key) != 2:
                raise InputError(f"a policy's keys are (step, state), not {quoted(key)}")
            place = place_in_policy(key[0] if _has_steps else None, key[1])
            with located(place):
                pair = to_count(key[0], least=1), to_name(key[1])
                if pair in read:
                    raise InputError("it is given twice")
                if not is_blank(choice):
                    read[pair] = _read_choice(choice, reader, place)
        self._choices = read
        reader.warn()

    @classmethod
    def from_rows(
        cls,
        model: Problem,
        rows: Iterable["Iterable[int] | NDArray[Any]"],
        mixed: Mapping[tuple[int, int], Mapping[int, fmpq]] | None = None,
    ) -> "Policy":
        """From each step's chosen row for each state; both count from 0, as layers do.

        `mixed` overrides that with {(layer, state): {row: positive weight}}.
        """
        policy = cls({})
        shared = {layer: (layer.states, layer.starts, layer.actions) for layer in set(model.layers)}
        policy._layout = [shared[layer] for layer in model.layers]
        chosen = [_compact(each) for each in rows]
        if list(map(len, chosen)) != [len(layer.states) for layer in model.layers]:
            raise ValueError("give one row for each state of each step")
        overrides = {}
        for (h, index), weights in (mixed or {}).items():
            actions, total = model.layers[h].actions, sum(weights.values(), fmpq(0))
            overrides[h, index] = _simplest(
                {actions[row]: to_rational(weights[row] / total) for row in sorted(weights)}
            )
        policy._choices = ChosenRows(policy._layout, chosen, overrides)
        return policy

    def _entries(self) -> Iterable[tuple[Pair, Choice]]:
        choices = self._choices
        return choices.entries() if isinstance(choices, ChosenRows) else choices.items()

    def __getstate__(self) -> dict[str, object]:
        """Stored by name, as in version 0.2: a journal knows a policy by this form."""
        return {**vars(self), "_choices": dict(self._entries())}

    def on_rows(self, model: Problem) -> list[dict[int, dict[int, fmpq]]]:
        """For each layer, {state: {row: probability}}. Refuses what the model does not have."""
        indexes = {
            layer: {state: index for index, state in enumerate(layer.states)}
            for layer in set(model.layers)
        }
        steps: list[dict[int, dict[int, fmpq]]] = [{} for _ in model.layers]
        has_steps = not isinstance(model, DiscountedModel)
        for (step, state), choice in self._entries():
            if step > len(model.layers):
                raise InputError(f"policy: step {describe(step)} is past the model's horizon")
            layer = model.layers[step - 1]
            index = indexes[layer].get(state)
            if index is None:
                hint = suggestion(state, layer.states)
                where = f"step {step}" if has_steps else "the model"
                raise InputError(f"policy: {where} has no state {quoted(state)}{hint}")
            rows = {layer.actions[row]: row for row in layer.rows_of(index)}
            actions = {choice: fmpq(1)} if isinstance(choice, str) else choice
            for action in actions.keys() - rows.keys():
                raise InputError(
                    f"{place_in_policy(step if has_steps else None, state)}: "
                    f"the model has no action {quoted(action)} there{suggestion(action, rows)}"
                )
            steps[step - 1][index] = {rows[action]: to_fmpq(p) for action, p in actions.items()}
        return steps

    @property
    def randomised(self) -> tuple[tuple[int, str], ...]:
        """The (step, state) pairs where more than one action is played."""
        choices = self._choices
        suspects = choices.overridden() if isinstance(choices, ChosenRows) else choices
        return tuple(key for key, choice in suspects.items() if not isinstance(choice, str))

    def differences(self, other: "Policy") -> set[tuple[int, str]]:
        """The (step, state) pairs of this policy at which the other plays otherwise."""
        theirs = dict(other._entries())
        return {pair for pair, choice in self._entries() if theirs.get(pair) != choice}

    def __getitem__(self, key: tuple[int, object]) -> dict[str, Rational]:
        try:
            choice = self._choices[key[0], to_name(key[1])]
        except (InputError, TypeError, IndexError):
            raise KeyError(key) from None
        return {choice: _ONE} if isinstance(choice, str) else dict(choice)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return iter(self._choices)

    def __len__(self) -> int:
        return len(self._choices)

    def to_json(self) -> list[dict[str, object]]:
        def texts(choice: Choice) -> dict[str, str]:
            return {choice: "1"} if isinstance(choice, str) else {a: str(choice[a]) for a in choice}

        entries = self._entries()
        return [{"step": h, "state": state, "actions": texts(x)} for (h, state), x in entries]

    def to_array(self) -> "NDArray[Any]":
        """Floats by [step, state, action], with step 1 at index 0.

        Names that are numbers stand at those numbers, and others in the order of the model's rows.

        >>> Policy({(1, 0): 1, (1, 1): {0: 0.25, 1: 0.75}}).to_array().tolist()
        [[[0.0, 1.0], [0.25, 0.75]]]
        """
        import numpy as np

        menus = self._menus()
        axes = Axes(menus)
        shares = np.zeros((len(menus), axes.state_count, max(axes.actions.size, 1)))
        places: dict[int, dict[str, tuple[int, dict[str, int]]]] = {}
        for menu in {id(menu): menu for menu in menus}.values():
            places[id(menu)] = {}
            for state, line in (axes.lines(menu, axes.state_count) or {}).items():
                actions = menu[state]
                columns = (
                    [0] if is_forced(actions) else axes.actions.positions(actions, shares.shape[2])
                )
                places[id(menu)][state] = line, dict(zip(actions, columns or (), strict=True))
        for (step, state), choice in self._entries():
            line, column_of = places[id(menus[step - 1])][state]
            for action, p in [(choice, _ONE)] if isinstance(choice, str) else choice.items():
                shares[step - 1, line, column_of[action]] = float(p)
        return shares

    def _menus(self) -> list[Menu]:
        if self._layout:
            menus = {id(x): menu_of(*x) for x in {id(x): x for x in self._layout}.values()}
            return [menus[id(fields)] for fields in self._layout]
        # Without a model, any state may have any action that the policy plays.
        actions = list(dict.fromkeys(action for played in self.values() for action in played))
        menu = dict.fromkeys((state for _, state in self), actions)
        return [menu] * max((step for step, _ in self), default=0)

    def tabulated(self, style: str, limit: int | None, *, steps: bool = True) -> tuple[str, str]:
        """The table in one of tabulate's styles, and a line on what was left out."""
        choices, unseen = self._choices, 0
        if isinstance(choices, ChosenRows):
            choices, unseen = choices.excerpt(len(choices) if limit is None or limit < 0 else limit)
        lines = list(_lines(choices))
        kept = sorted(sorted(range(len(lines)), key=lambda i: not lines[i][3])[:limit])
        shown = [("state", "steps", "action", ""), *(lines[i] for i in kept)]
        headers, *body = (line if steps else (line[0], *line[2:]) for line in shown)
        text = table(body, headers, style)
        rest = len(lines) - len(kept) + unseen
        return text, f"… and {rest:,} more lines" if rest else ""

    def table(self, limit: int | None = TABLE_LINES) -> str:
        """A table of at most `limit` lines. Those that randomise are the last to be left out."""
        return "\n".join(self.tabulated("simple", limit)).rstrip()

    @printed
    def __repr__(self) -> str:
        return self.table()

    def _repr_html_(self) -> str:
        return "".join(self.tabulated("html", TABLE_LINES))  # tabulate escapes the cells


def _compact(rows: "Iterable[int] | NDArray[Any]") -> Sequence[int]:
    """A copy at four bytes a row."""
    return array("i", rows.astype("i").tobytes() if hasattr(rows, "astype") else rows)


def _lines(choices: Mapping[Pair, Choice]) -> Iterator[tuple[str, str, str, str]]:
    """The table's lines: (state, a run of steps at which it plays alike, action, remark)."""
    by_state: dict[str, list[int]] = {}
    for step, state in choices:
        by_state.setdefault(state, []).append(step)
    for state, steps in by_state.items():
        numbered = [(h - i, choices[h, state], h) for i, h in enumerate(sorted(steps))]
        for (_, choice), entries in groupby(numbered, key=lambda entry: entry[:2]):
            run = [entry[2] for entry in entries]
            span = str(run[0]) if len(run) == 1 else f"{run[0]}–{run[-1]}"
            if isinstance(choice, str):
                yield printable(state), span, printable(choice), ""
                continue
            for action, p in choice.items():
                remark = f"← randomises, with probability {describe(p)}"
                yield printable(state), span, printable(action), remark


def place_in_policy(step: object, state: object) -> str:
    """ "policy at step …, state …", for a message. `step` is None without a horizon."""
    return f"policy at {'' if step is None else f'step {quoted(step)}, '}state {quoted(state)}"


def is_blank(choice: object) -> bool:
    """Whether an entry says nothing, as when an occupancy of 0 is divided by its sum."""
    if isinstance(choice, Mapping):
        return all(is_blank(p) or p in (0, "0") for p in choice.values())
    return choice is None or (isinstance(choice, Real) and choice != choice)


def _simplest(actions: dict[str, Rational]) -> Choice:
    return next(iter(actions)) if len(actions) == 1 else actions


def _read_choice(choice: object, reader: ProbabilityReader, place: str) -> Choice:
    if not isinstance(choice, Mapping):
        return to_name(choice)
    actions, weights, total = reader.read_named(choice, place)
    pairs = zip(actions, weights, strict=True)
    return _simplest({action: to_rational(fmpq(w, total)) for action, w in pairs})
