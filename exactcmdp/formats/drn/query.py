"""The flags of a DRN, PRISM or JANI file, and the question that they or a property ask."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.formats.drn.explicit import Explicit
from exactcmdp.formats.drn.posing import Posing, offer
from exactcmdp.formats.properties.evaluation import constant
from exactcmdp.formats.properties.expressions import to_text
from exactcmdp.formats.properties.question import REACH, Limit, Quantity, Question, reaching
from exactcmdp.formats.specs import split_bound
from exactcmdp.model import Built, Constraint
from exactcmdp.model.length import to_length, to_share


@contextmanager
def reading_property() -> Iterator[None]:
    with located("--property"):
        try:
            yield
        except RecursionError:
            raise InputError("an expression is nested too deeply") from None


@dataclass(frozen=True)
class Query:
    horizon: object = None
    discount: object = None
    initial: object = None
    terminal: Iterable[object] = ()
    maximize: object = None
    minimize: object = None
    limit: str | Iterable[str] | Mapping[str, object] = ()
    property: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.limit, Mapping):  # it is read twice, so it must not be an iterator
            limits = (self.limit,) if isinstance(self.limit, str) else tuple(self.limit)
            object.__setattr__(self, "limit", limits)
        if self.property is None:
            return
        if not isinstance(self.property, str):
            raise InputError(f"--property: expected a text, not {quoted(self.property)}")
        for flag in ("horizon", "discount", "maximize", "minimize", "limit"):
            if getattr(self, flag) not in (None, (), {}):
                hint = ". A step bound, as in F<=10 or C<=10, is its horizon" * (flag == "horizon")
                raise InputError(
                    f"--property already says what to optimise, under which bounds and for how "
                    f"long; leave out --{flag}{hint}"
                )

    def names(self) -> set[str]:
        """Every name by which these flags may mean a reward model or a label."""
        given = [x for x in (self.maximize, self.minimize, *self.limit) if isinstance(x, str)]
        return {*given, *(split_bound(text)[0] or "" for text in given)}

    def model_of(self, explicit: Explicit, asked: Question | None = None) -> Built:
        """`asked` is the property, once it has been parsed."""
        question = asked or self._question(explicit)
        with reading_property() if asked else nullcontext():
            horizon = horizon_of(asked) if asked else self._horizon(question)
            posing = Posing(explicit, question)
        return posing.model(horizon, self.discount, self.initial, self.terminal)

    def _question(self, explicit: Explicit) -> Question:
        if (self.maximize is None) == (self.minimize is None):
            raise InputError(
                f"give --property, or one of --maximize NAME and --minimize NAME; {offer(explicit)}"
            )
        objective = _quantity(self.minimize if self.maximize is None else self.maximize, explicit)
        given = self.limit
        bounds = (
            given.items() if isinstance(given, Mapping) else (_bound(x, explicit) for x in given)
        )
        limits = []
        for name, bound in bounds:
            constraint = Constraint.parse(name, bound)
            budget = None if constraint.budget is None else to_fmpq(constraint.budget)
            limits.append(Limit(_quantity(name, explicit), constraint.at_least, budget))
        return Question(objective, self.minimize is not None, tuple(limits))

    def _horizon(self, question: Question) -> int | None:
        chances = [quantity.name for quantity in question.quantities if quantity.target]
        if self.horizon is None and self.discount is None:
            other = "" if chances else ", or --discount"
            raise InputError(
                f"the file does not say how many steps there are; give --horizon, which may be "
                f"inf{other}"
            )
        if chances and self.discount is not None and to_share(self.discount, "discount") < 1:
            raise InputError(
                f"{quoted(chances[0])} is a probability within --horizon steps, and would "
                "not be one if they were discounted; give --horizon without --discount"
            )
        return to_length(self.horizon, self.discount)


def horizon_of(question: Question) -> int | None:
    """A property's one step bound, if it has one."""
    horizons: set[int | None] = set()
    for bound in question.step_bounds:
        steps = None if bound is None else constant(bound)
        if bound is not None and (type(steps) is not int or steps < 0):
            raise InputError(f"the step bound {quoted(to_text(bound))} is not a count of steps")
        horizons.add(steps)
    if len(horizons) > 1:
        listed = " and ".join(sorted(str(x).lower() for x in horizons))
        raise InputError(
            f"step bounds that differ ({listed}) are not supported; give each part the same one"
        )
    return horizons.pop()


def _quantity(name: object, explicit: Explicit) -> Quantity:
    if isinstance(name, str) and name in (rewards.name for rewards in explicit.rewards):
        return Quantity(name, "R", reward=name)
    if not (isinstance(name, str) and name.startswith(REACH)):
        raise InputError(f"no reward model {quoted(name)}; {offer(explicit)}")
    return reaching(name.removeprefix(REACH))


def _bound(text: str, explicit: Explicit) -> tuple[str, object]:
    models = [rewards.name for rewards in explicit.rewards]
    if text in models or text in [REACH + label for label in explicit.labels]:
        return text, None  # a frontier needs no budget
    name, bound = split_bound(text)
    if name is None and "" in models and bound.lstrip()[:2] in ("<=", ">="):
        return "", bound
    if name is None:
        raise InputError(
            f"--limit: expected 'NAME<=B' or 'NAME>=B', not {quoted(text)}; {offer(explicit)}"
        )
    # "NAME=B" reads as an equation, which it would not be.
    if not bound.startswith(("<=", ">=")):
        raise InputError(f"--limit: write <= or >= in {quoted(text)}")
    return name, bound
