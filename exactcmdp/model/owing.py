"""The key "owes" of a model: the states in which a total is still waiting for its target.

"The time until the goal" is a total that every state before the goal *owes*. A policy that may
visit such states for ever never gets there, and its total is +∞ even if it is paid nothing.
"""

from collections.abc import Mapping
from dataclasses import replace

from exactcmdp.errors import InputError, located, quoted
from exactcmdp.model.discounted import Built, DiscountedModel
from exactcmdp.model.names import suggestion, to_name, to_names


def with_owing(model: Built, owes: object) -> DiscountedModel:
    """The model with its owing states, which `owes` gives as {"reward": states, "cost": states}.

    With named constraints, "cost" holds {name: states}.
    """
    with located("owes"):
        if not isinstance(model, DiscountedModel) or model.discount < 1:
            raise InputError("it applies only without a horizon and without a discount below 1")
        if not isinstance(owes, Mapping) or not owes.keys() <= {"reward", "cost"}:
            raise InputError(f'expected "reward", "cost" or both as keys, not {quoted(owes)}')
        names, given = [c.name for c in model.constraints], owes.get("cost", {})
        by_name: dict[str | None, object] = {None: given} if given else {}
        if isinstance(given, Mapping):
            by_name = {to_name(name): states for name, states in given.items()}
        for name in by_name:
            if name is None and names != [None]:
                raise InputError("cost: expected {a constraint's name: its states}")
            if name not in names:
                raise InputError(f"cost: the model has no constraint {quoted(name)}")
        index = {state: i for i, state in enumerate(model.layer.states)}
        columns = [owes.get("reward", ()), *(by_name.get(name, ()) for name in names)]
        return replace(model, owing=tuple(_indexes(states, index) for states in columns))


def _indexes(given: object, index: Mapping[str, int]) -> frozenset[int]:
    if not isinstance(given, list | tuple | set | frozenset):
        raise InputError(f"expected a list of states, not {quoted(given)}")
    for name in (names := to_names(given)):
        if name not in index:
            raise InputError(f"no state {quoted(name)}{suggestion(name, index)}")
    return frozenset(map(index.__getitem__, names))
