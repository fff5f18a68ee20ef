"""What PRISM programs and JANI models have in common, for the process that has Storm build them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.errors import InputError
from exactcmdp.formats.prism.rewriting import Rewriter
from exactcmdp.formats.properties.evaluation import Columns
from exactcmdp.formats.properties.expressions import Expression, number


class Source(ABC):
    # The rewards that the question uses, by Storm's names, and its variables and labels in quotes.
    # Other rewards and labels keep only their names, so they need not have exact values.
    asked: Collection[str] = ()

    @abstractmethod
    def resolved(self, expression: Expression) -> Expression:
        """With the definitions of constants and formulas in place of their names."""

    def without_labels(self, expression: Expression) -> Expression:
        """With the definitions of labels too, as far as they have any."""
        return expression

    @abstractmethod
    def rewards(self) -> list[tuple[str, str]]:
        """Each reward model's name in the file, and the one that Storm is given."""

    @abstractmethod
    def declare(self, rewriter: Rewriter) -> None:
        """Enter the range of each variable."""

    @abstractmethod
    def description(self, rewriter: Rewriter, stop: Expression | None) -> tuple[Any, Any]:
        """Storm's form of the rewritten model, and of a property that ends its search at `stop`."""

    def states(self, description: Any, values: dict[str, list[Any]]) -> tuple[list[str], Columns]:
        """From Storm's values of each variable: the states' names, and what expressions can use."""
        return state_names({name: (name, x) for name, x in values.items()}), dict(values.items())


def state_names(columns: Mapping[str, tuple[str, Sequence[Any]]]) -> list[str]:
    """Such as `x=1,y=true`, from {what it is sorted by: (a variable's name, its values)}."""
    parts = []
    for _, (name, values) in sorted(columns.items()):
        texts = {x: f"{name}={x if isinstance(x, str) else str(x).lower()}" for x in set(values)}
        parts.append(map(texts.__getitem__, values))
    return list(map(",".join, zip(*parts, strict=True)))


def require_discrete(kind: str) -> None:
    if kind not in ("mdp", "dtmc", "nondeterministic", "probabilistic"):
        raise InputError(f"the model's type is {kind}; only an mdp or a dtmc can be read")


def given_constants(
    undefined: Mapping[str, type], defined: Collection[str], given: Mapping[str, str]
) -> dict[str, Expression]:
    """The values of --const, for constants of the types bool, int and fmpq."""
    for name in given:
        if name not in undefined:
            cause = "the file already defines" if name in defined else "the file has no constant"
            left = ", ".join(undefined) or "none"
            raise InputError(f"--const: {cause} {name!r}; it leaves {left} undefined")
    if missing := [name for name in undefined if name not in given]:
        flags = " ".join(f"--const {name}=VALUE" for name in missing)
        subject = "the constant {} is" if len(missing) == 1 else "the constants {} are"
        raise InputError(f"{subject.format(', '.join(missing))} undefined; give {flags}")
    return {name: _constant(name, undefined[name], text) for name, text in given.items()}


def _constant(name: str, kind: type, text: str) -> Expression:
    is_truth = text in ("true", "false")
    if kind is bool:
        if is_truth:
            return (text,)
        wanted = "true or false"
    elif kind is int:
        if re.fullmatch("-?[0-9]{1,18}", text):
            return int(text)
        wanted = "an integer of at most 18 digits"
    elif not is_truth:
        return number(to_fmpq(text))
    else:
        wanted = "a number"
    raise InputError(f"--const: {name} must be {wanted}, not {text[:40]}")
