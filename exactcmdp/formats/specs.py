"""The small languages of the command line: `scheme:name,key=value` and `NAME<=B`."""

import re
from collections.abc import Sequence

from exactcmdp.errors import InputError, quoted
from exactcmdp.model import Constraint, DiscountedModel, Problem

_BOUND = re.compile(r"(.*?)(=?[<>]=|=)([^=]*)", re.DOTALL)


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    """
    >>> split_spec("builtin:example1,states=3")
    ('example1', {'states': '3'})
    """
    name, *parts = spec.partition(":")[2].split(",")
    options: dict[str, str] = {}
    for part in filter(str.strip, parts):
        key, equals, value = (text.strip() for text in part.partition("="))
        if not equals or not key:
            raise InputError(f"expected OPTION=VALUE after the comma, not {quoted(part)}")
        if key in options:
            raise InputError(f"the option {quoted(key)} is given twice")
        options[key] = value
    return name.strip(), options


def split_bound(text: str) -> tuple[str | None, str]:
    """A constraint's name, if there is one, and its budget as a model file writes it.

    >>> [split_bound(text) for text in ("1/2", ">=2", "fuel=3", "fuel=>=2", "queue<=70")]
    [(None, '1/2'), (None, '>=2'), ('fuel', '3'), ('fuel', '>=2'), ('queue', '<=70')]
    """
    match = _BOUND.fullmatch(text)
    if not match or (not match[1].strip() and match[2][0] != "="):
        return None, text
    name, sign, number = match.groups()
    # Spaces may surround "<=". Before "=" they belong to the name, so that any name can be given.
    return name if sign[0] == "=" else name.strip(), sign.removeprefix("=") + number


def parse_budgets(texts: Sequence[str]) -> str | dict[str, str] | None:
    """The values of --budget as one bare budget, or as {name: budget}."""
    budgets: dict[str, str] = {}
    for name, bound in map(split_bound, texts):
        if name is None:
            if len(texts) > 1:
                raise InputError("--budget: give it once, or as NAME=B for each constraint")
            return bound
        if name in budgets:
            raise InputError(f"--budget: {quoted(name)} is given twice")
        budgets[name] = bound
    return budgets or None


def parse_initial(texts: Sequence[str]) -> str | dict[str, str] | None:
    """The values of --initial as {state: probability}. One alone is a state, even if it is x=1."""
    if len(texts) < 2:
        return texts[0] if texts else None
    initial: dict[str, str] = {}
    for text in texts:
        state, equals, probability = text.rpartition("=")
        if not equals:
            raise InputError(f"--initial: give it once, or as STATE=P for each: {quoted(text)}")
        if state in initial:
            raise InputError(f"--initial: {quoted(state)} is given twice")
        initial[state] = probability
    return initial


def bound_text(name: str, constraint: Constraint) -> str:
    """What `split_bound` reads back as this name and this constraint's budget."""
    bound = f"{'' if constraint.at_least else '<='}{constraint.text}"
    plain = name + bound
    return plain if split_bound(plain) == (name, bound) else f"{name}={bound}"


def length_of(model: Problem) -> tuple[str, int | str]:
    """The key or flag that says how long the process runs, and its value."""
    if isinstance(model, DiscountedModel):
        return "discount", str(model.discount)
    return "horizon", len(model.layers)


def budget_flags(model: Problem) -> list[str]:
    flags = []
    for constraint in model.constraints:
        if (text := constraint.text) is not None:
            if (name := constraint.name) is not None:
                plain = f"{name}={text}"
                text = plain if split_bound(plain) == (name, text) else bound_text(name, constraint)
            flags += ["--budget", text]
    return flags


def initial_flags(model: Problem) -> list[str]:
    initial = model.initial
    texts = list(initial) if len(initial) == 1 else [f"{s}={p}" for s, p in initial.items()]
    return [word for text in texts for word in ("--initial", text)]
