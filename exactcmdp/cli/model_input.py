"""The MODEL argument and the flags that complete it."""

import functools
import gc
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from exactcmdp.errors import InputError
from exactcmdp.formats import load_source, model_of
from exactcmdp.formats.specs import parse_budgets, parse_initial
from exactcmdp.model import Built, require_horizon
from exactcmdp.model.build import SpareTerminal
from exactcmdp.model.samples import SampleLog

if TYPE_CHECKING:
    from exactcmdp.formats.properties.question import Question

_Command = Callable[..., None]

# name: (metavar, or None for a switch; whether it repeats; help)
_FLAGS = {
    "budget": ("B", True, "The budget; '>=B' is a lower bound. Repeat as NAME=B for several."),
    "horizon": ("H", False, "The number of steps, or 'inf' for a process that never ends."),
    "discount": ("G", False, "Step t weighs G^(t-1). Without a horizon, the process never ends."),
    "initial": ("STATE", True, "The first state. Repeat as STATE=P for a distribution."),
    "terminal": ("STATE", True, "A successor without rows, where the process ends. Repeatable."),
    "unseen_terminal": (None, False, "Logs: every successor without rows stays where it is."),
    "encoding": ("NAME", False, "A text file's encoding, such as cp1250, if it is not Unicode."),
    "maximize": ("NAME", False, "Storm: the reward model, or reach:LABEL, to maximise."),
    "minimize": ("NAME", False, "Storm: the same, to minimise. Tables: 'reward'."),
    "limit": ("'NAME<=B'", True, "Storm: a bound on one of those, <= or >=. Repeatable."),
    "property": ("TEXT", False, "Storm: a property, such as 'Pmax=? [F x=3]', or its JANI name."),
    "const": ("NAME=VALUE", True, "PRISM, JANI: the value of a constant. Repeatable."),
    "cost": ("hole|cliff", False, "Gymnasium: cost 1 on falling into a hole, or off the cliff."),
}


def _with_flags(command: _Command, keyword: str, *, needs_horizon: bool = True) -> _Command:
    @functools.wraps(command)
    def loading(model_source: str | None, **options: Any) -> None:
        flags = {name: options.pop(f"model_{name}") for name in _FLAGS}
        if "policy_file" in options and not os.path.exists(model_source or ""):
            flags["encoding"] = None  # the model is no file, so --encoding is for the policy alone
        # To a guarantee, a terminal state matters even if no sample has led to it.
        loaded = _load(model_source, flags, allows_spare=bool(options.get("guarantee")))
        model = loaded.model if isinstance(loaded, SampleLog) else loaded
        if needs_horizon and model is not None:
            require_horizon(model, str(click.get_current_context().info_name))
        if loaded is not None and keyword == "model":
            loaded = model_of(loaded)
        command(**{keyword: loaded}, **options)

    return _add_flags(loading)


def _add_flags(command: _Command) -> _Command:
    for name, (metavar, repeats, text) in reversed(_FLAGS.items()):
        kind: dict[str, Any] = {"metavar": metavar} if metavar else {"is_flag": True}
        click.option(_spelt(name), f"model_{name}", multiple=repeats, help=text, **kind)(command)
    return command


def _spelt(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _load(
    source: str | None, flags: dict[str, Any], *, allows_spare: bool
) -> Built | SampleLog | None:
    if source is None:
        for name, value in flags.items():
            if value not in (None, (), False):
                raise InputError(f"{_spelt(name)} needs --model")
        return None
    action: Any = None if allows_spare else "error"
    with warnings.catch_warnings(action=action, category=SpareTerminal), without_collection():
        return load_source(source, **_parsed(flags))


@contextmanager
def without_collection() -> Iterator[None]:
    """For reading or checking a large file, which makes millions of objects and no cycles."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _parsed(flags: dict[str, Any]) -> dict[str, Any]:
    budget, initial = parse_budgets(flags["budget"]), parse_initial(flags["initial"])
    return flags | {"budget": budget, "initial": initial}


def model_arguments() -> tuple[str | None, dict[str, Any]]:
    """The running command's MODEL and its flags, as they were typed."""
    given = click.get_current_context().params
    return given["model_source"], {name: given[f"model_{name}"] for name in _FLAGS}


def multi_property() -> "Question | None":
    """The running command's --property, if it is a multi(…). Its form decides what is asked."""
    text = model_arguments()[1]["property"]
    if not (text and "multi" in text and "[" in text):
        return None
    from exactcmdp.formats.properties.syntax import parse_property

    question = parse_property(text)
    return question if question.is_multi else None


def takes_model(command: _Command) -> _Command:
    """Add MODEL and its flags to a command, which receives `model`. It must have a horizon."""
    return click.argument("model_source", metavar="MODEL")(_with_flags(command, "model"))


def takes_any_model(command: _Command) -> _Command:
    """As `takes_model`, but `model` may also be a `DiscountedModel`."""
    loading = _with_flags(command, "model", needs_horizon=False)
    return click.argument("model_source", metavar="MODEL")(loading)


def takes_source(command: _Command) -> _Command:
    """As `takes_any_model`, but the command receives `source`: a model, or a log of samples."""
    loading = _with_flags(command, "source", needs_horizon=False)
    return click.argument("model_source", metavar="MODEL")(loading)


def takes_unloaded_model(command: _Command) -> _Command:
    """For a command that loads MODEL itself. It receives `source`, and the `flags` of `load`."""

    @functools.wraps(command)
    def passing(model_source: str, **options: Any) -> None:
        flags = _parsed({name: options.pop(f"model_{name}") for name in _FLAGS})
        with warnings.catch_warnings(action="error", category=SpareTerminal):
            command(source=model_source, flags=flags, **options)

    return click.argument("model_source", metavar="MODEL")(_add_flags(passing))


def takes_optional_model(command: _Command) -> _Command:
    """The same as `takes_model`, but with --model MODEL. Without it, `model` is None."""
    text = "A model to use in place of the built-in one."
    option = click.option("--model", "model_source", metavar="MODEL", help=text)
    return option(_with_flags(command, "model"))
