"""What `vary` may name, and the model and the settings at each of its values."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from exactcmdp.arithmetic.rationals import Rational, refuse_bool, to_rational
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.examples import builtin_options
from exactcmdp.formats import load_source
from exactcmdp.formats.specs import split_spec
from exactcmdp.formats.text import PathLike
from exactcmdp.model import Model
from exactcmdp.model.names import suggestion

MAX_VALUES = 100
_TARGETS = ("epsilon", "delta", "zeta")


@dataclass(frozen=True)
class ModelSource:
    """A model that is not loaded yet, so that one of its options can still be set."""

    source: str
    flags: Mapping[str, Any] = field(default_factory=dict)

    @property
    def options(self) -> list[str]:
        """The options that have no value yet. Only a built-in model has any but its horizon."""
        known, given = ["horizon"], {name for name, x in self.flags.items() if x is not None}
        if self.source.startswith("builtin:"):
            name, typed = split_spec(self.source)
            known, given = builtin_options(name), given | set(typed)
        return [option for option in known if option not in given]

    def __call__(self, **given: object) -> object:
        option = {name: str(x).lower() for name, x in given.items()}
        if self.source.startswith("builtin:"):
            spec = "".join([self.source, *(f",{name}={x}" for name, x in option.items())])
            return load_source(spec, **self.flags)
        return load_source(self.source, **{**self.flags, **option})


AnyModel: TypeAlias = Model | PathLike | Callable[..., object]
Vary: TypeAlias = str | Mapping[str, object]
Value: TypeAlias = Rational | str  # text for an option that is no number, such as "true"


class Case(NamedTuple):
    at: Value | None
    model: Any
    settings: dict[str, Any]


def cases(
    model: AnyModel, vary: Vary | None, settings: Mapping[str, Any]
) -> tuple[str | None, list[Case]]:
    """The name that varies, and a case for each value.

    Where the model has an option `zeta`, that name means the option, and not the setting ζ.
    """
    if isinstance(model, str | os.PathLike):
        model = ModelSource(os.fsdecode(model))
    if vary is None:
        return None, [Case(None, _made(model), dict(settings))]
    with located("vary"):
        name, values = _read(vary)
        options = _options(model)
        if settings.get(name) is not None:
            raise InputError(f"{name} is also given by itself; leave that out")
        if name not in (known := list(dict.fromkeys((*_TARGETS, *options)))):
            hint = (
                "" if callable(model) else '; for its options, pass its name, as "builtin:ladder"'
            )
            raise InputError(
                f"{quoted(name)} cannot vary here{suggestion(name, known)}; with this model, and "
                f"what is given of it, the choices are {', '.join(known)}{hint}"
            )
    if callable(model) and name in options:
        return name, [Case(x, _made(model, **{name: _argument(x)}), dict(settings)) for x in values]
    fixed = _made(model)
    return name, [Case(x, fixed, {**settings, name: x}) for x in values]


def _made(model: object, /, **option: object) -> object:
    if not callable(model):
        return model
    try:
        inspect.signature(model).bind(**option)
    except (TypeError, ValueError) as error:
        raise InputError(f"the model's function is given only what varies: {error}") from None
    return model(**option)


def _argument(value: Value) -> object:
    """What a model's function gets: a whole number as an int, and a truth value as a bool."""
    if isinstance(value, str):
        return {"true": True, "false": False}.get(value, value)
    return int(value) if value.denominator == 1 else value


def _options(model: object) -> list[str]:
    if isinstance(model, ModelSource):
        return model.options
    return list(inspect.signature(model).parameters) if callable(model) else []


def _read(vary: object) -> tuple[str, list[Value]]:
    """
    >>> _read("horizon=8..64:2"), _read({"zeta": ["1/4..1/20", 0.5]})
    (('horizon', [8, 16, 32, 64]), ('zeta', [1/20, 1/16, 1/8, 1/4, 1/2]))
    """
    if isinstance(vary, str) and "=" in vary:
        name, _, text = vary.partition("=")
        vary = {name.strip(): text}
    if not isinstance(vary, Mapping) or len(vary) != 1:
        raise InputError(f"expected one NAME=LIST, such as horizon=8..64:2, not {quoted(vary)}")
    ((name, given),) = vary.items()
    items = given.split(",") if isinstance(given, str) else given
    listed = islice(items, MAX_VALUES + 1) if isinstance(items, Iterable) else [items]
    values = list(dict.fromkeys(value for item in listed for value in _values(item)))
    if not 1 <= len(values) <= MAX_VALUES:
        raise InputError(f"give at least one value, and at most {MAX_VALUES}")
    numbers = [value for value in values if not isinstance(value, str)]
    return str(name), [*sorted(numbers)] if numbers == values else values


def _values(item: object) -> list[Value]:
    word = str(item).strip().lower() if isinstance(item, str | bool) else None
    if word is not None and word.isalpha():
        return [word if word in ("true", "false") else str(item).strip()]
    if word is None or ".." not in word:
        return [to_rational(refuse_bool(item))]
    ends, _, step = word.partition(":")
    first, last = map(to_rational, ends.split("..", 1))
    factor = to_rational(step or 2)
    if min(first, last) <= 0 or factor <= 1:
        raise InputError(
            f"{quoted(word)}: write FIRST..LAST or FIRST..LAST:FACTOR, with both ends above 0 and "
            "FACTOR > 1"
        )
    is_whole = first.denominator == last.denominator == 1
    ratio, x, values = factor if first < last else 1 / factor, first, list[Value]()
    while x != last and min(first, last) <= x <= max(first, last):
        values.append(to_rational(round(x) if is_whole else x))
        x = to_rational(x * ratio)
        if len(values) > MAX_VALUES:
            raise InputError(f"{quoted(word)} has more than {MAX_VALUES} values")
    return [*values, last]
