"""Where states and actions stand in an array by [step, state, action]."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from exactcmdp.model.data import Layer

# One step's {state: its actions}.
Menu: TypeAlias = Mapping[str, Sequence[str]]


def menu_of(states: Sequence[str], starts: Sequence[int], actions: Sequence[str]) -> Menu:
    """{state: its actions}, from a layer's `states`, `starts` and `actions`."""
    return {state: actions[starts[i] : starts[i + 1]] for i, state in enumerate(states)}


def menus_of(layers: Sequence[Layer]) -> list[Menu]:
    menus = {layer: menu_of(layer.states, layer.starts, layer.actions) for layer in set(layers)}
    return [menus[layer] for layer in layers]


def number_of(name: str) -> int | None:
    is_number = name.isascii() and name.isdigit() and len(name) < 19 and name == str(int(name))
    return int(name) if is_number else None


def is_forced(actions: Sequence[str]) -> bool:
    """Whether a state has one action that is not named by a number, as an added terminal has.

    An array of a policy may leave such a state out.
    """
    return len(actions) == 1 and number_of(actions[0]) is None


class Axis:
    """Names that are numbers stand at those numbers, and others in the order of their rows.

    >>> Axis(["2", "0"]).positions(["2", "0"], 3), Axis(["a", "b", "c"]).positions(["c", "b"], 3)
    ([2, 0], [2, 1])
    """

    def __init__(self, names: Iterable[str]) -> None:
        self._order = {name: i for i, name in enumerate(dict.fromkeys(names))}
        numbers = [n for n in map(number_of, self._order) if n is not None]
        # Numbers far apart, such as years, are labels and not positions.
        is_numbered = len(numbers) == len(self._order) and max(numbers, default=0) < 10 * len(
            numbers
        )
        self.size = max(numbers) + 1 if is_numbered else len(self._order)

    def positions(self, names: Sequence[str], size: int) -> list[int] | None:
        """Where one step's states, or one state's actions, stand on an axis of length `size`.

        None if no reading fits that length.
        """
        numbers = [n for n in map(number_of, names) if n is not None and n < size]
        if len(numbers) == len(names):
            return numbers
        if len(names) == size:
            return list(range(size))
        return [self._order[name] for name in names] if len(self._order) == size else None


class Axes:
    """The axes of states and of actions, for all steps."""

    def __init__(self, menus: Iterable[Menu]) -> None:
        entries = [entry for menu in {id(x): x for x in menus}.values() for entry in menu.items()]
        self._all = Axis(state for state, _ in entries)
        self._chosen = Axis(state for state, actions in entries if _needs_line(state, actions))
        self.actions = Axis(a for _, actions in entries if not is_forced(actions) for a in actions)
        needed = {state for state, actions in entries if _needs_line(state, actions)}
        others = dict.fromkeys(state for state, _ in entries if state not in needed)
        # After numbered states come the others, such as the `terminal` of a Gymnasium model.
        is_numbered = needed and None not in map(number_of, needed)
        self._after = (
            {x: self._chosen.size + i for i, x in enumerate(others)} if is_numbered else {}
        )
        self.state_count = self._chosen.size + len(self._after) if is_numbered else self._all.size

    def lines(self, menu: Menu, size: int) -> dict[str, int] | None:
        """{state: its position} on an axis of length `size`, or None if no reading fits that.

        A state with one action and no number may be left out.
        """
        needed = [state for state, actions in menu.items() if _needs_line(state, actions)]
        after = self._after if size == self.state_count else {}
        if None not in map(number_of, needed) and (needed or after):
            found = self._chosen.positions(needed, size - len(after))
            if found is not None:
                rest = {state: after[state] for state in menu if state in after}
                return dict(zip(needed, found, strict=True)) | rest
        for axis, states in (self._all, list(menu)), (self._chosen, needed):
            if (found := axis.positions(states, size)) is not None:
                return dict(zip(states, found, strict=True))
        return None


def _needs_line(state: str, actions: Sequence[str]) -> bool:
    return len(actions) > 1 or number_of(state) is not None
