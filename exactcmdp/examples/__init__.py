"""Built-in models. Wherever a command takes MODEL, write `builtin:NAME,option=value,…`."""

import inspect
from collections.abc import Callable

from exactcmdp.errors import InputError, quoted
from exactcmdp.examples.grid_world import gridworld
from exactcmdp.examples.hard import coin, ladder
from exactcmdp.examples.paper import example1
from exactcmdp.examples.random_family import random_model
from exactcmdp.examples.tent_map import tent
from exactcmdp.model import Built
from exactcmdp.model.build import suggestion

__all__ = ["BUILTINS", "builtin", "coin", "example1", "gridworld", "ladder", "random_model", "tent"]

BUILTINS: dict[str, Callable[..., Built]] = {
    "example1": example1,
    "gridworld": gridworld,
    "random": random_model,
    "coin": coin,
    "ladder": ladder,
    "tent": tent,
}


def builtin(name: str, /, **options: object) -> Built:
    """A built-in model by name. Options may be strings.

    >>> builtin("example1", states="3")
    <Model: S = 3, A = 2, H = 2, budget 1/2>
    """
    known = builtin_options(name)
    for option in options:
        if option not in known:
            raise InputError(
                f"no option {quoted(option)}{suggestion(option, known)}; "
                f"{name} takes {', '.join(known)}"
            )
    return BUILTINS[name](**options)


def builtin_options(name: str) -> list[str]:
    if name not in BUILTINS:
        raise InputError(
            f"no built-in model {quoted(name)}{suggestion(str(name), BUILTINS)}; "
            f"choose from {', '.join(BUILTINS)}"
        )
    return list(inspect.signature(BUILTINS[name]).parameters)
