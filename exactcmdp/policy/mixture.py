"""Mixtures: one policy is drawn before the run, and followed to its end."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from flint import fmpq

from exactcmdp.arithmetic.rationals import Number, Rational, to_fmpq, to_rational
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.model.probabilities import ProbabilityReader
from exactcmdp.policy.markov import Policy
from exactcmdp.support.console import printed

if TYPE_CHECKING:  # it loads numpy
    from exactcmdp.policy.stationary import StationaryPolicy

_T = TypeVar("_T")


class Mixture:
    """Draw one of `policies` before the run, with the probabilities `weights`, and follow it.

    Each policy may have any form that `evaluate` takes. The weights are equal by default. In every
    model, a mixture's totals are the weighted sums of its policies' totals. A Markov policy can
    match them in one model, but as a rule not in another.

    `.policies` and `.weights` leave out the weights of 0, and a mixture within is spread out.

    >>> Mixture([{"s": "left"}, {"s": "right"}], [0.25, 0.75]).weights
    (1/4, 3/4)
    """

    def __init__(self, policies: Iterable[Any], weights: Iterable[Number] | None = None) -> None:
        given = _listed("policies", policies)
        shares = [fmpq(1, len(given))] * len(given) if weights is None else _read(weights, given)
        parts: list[tuple[Any, fmpq]] = []
        for policy, share in zip(given, shares, strict=True):
            is_mixed = isinstance(policy, Mixture)
            within = (
                zip(policy.policies, policy.weights, strict=True) if is_mixed else [(policy, 1)]
            )
            parts += [(part, share * to_fmpq(weight)) for part, weight in within if share]
        self.policies = tuple(policy for policy, _ in parts)
        self.weights = tuple(to_rational(weight) for _, weight in parts)

    def map(self, function: Callable[[Any], _T]) -> list[_T]:
        """`function` of each policy. An error says which policy it is about."""
        results = []
        for number, policy in enumerate(self.policies, start=1):
            with located(f"policy {number} of the mixture"):
                results.append(function(policy))
        return results

    def mean(self, rows: Iterable[Sequence[Number]]) -> tuple[Rational, ...]:
        """From a row of numbers for each policy, the weighted mean of each column."""
        weights = [to_fmpq(weight) for weight in self.weights]
        return tuple(
            to_rational(sum((w * to_fmpq(x) for w, x in zip(weights, xs, strict=True)), fmpq(0)))
            for xs in zip(*rows, strict=True)
        )

    def to_json(self) -> list[dict[str, object]]:
        parts = zip(self.weights, self.map(_entries), strict=True)
        return [{"weight": str(weight), "policy": entries} for weight, entries in parts]

    def table(self) -> str:
        return f"The policy is a mixture of {len(self.policies):,}: see .policies and .weights."

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mixture):
            return NotImplemented
        return self is other or vars(self) == vars(other)

    @printed
    def __repr__(self) -> str:
        return (
            f"<Mixture of {len(self.policies):,} {'policies' if self.policies[1:] else 'policy'}>"
        )


AnyPolicy: TypeAlias = "Policy | StationaryPolicy | Mixture"


def _listed(what: str, given: object) -> list[Any]:
    if isinstance(given, str | Mapping | set | frozenset) or not isinstance(given, Iterable):
        raise InputError(f"a mixture's {what}: expected a list, not a {type(given).__name__}")
    if not (items := list(given)):
        raise InputError(f"a mixture's {what}: the list is empty")
    return items


def _read(weights: object, policies: Sequence[object]) -> list[fmpq]:
    given, reader, place = _listed("weights", weights), ProbabilityReader(), "a mixture's weights"
    if len(given) != len(policies):
        raise InputError(f"{place}: there are {len(given):,}, for {len(policies):,} policies")
    with located(place):
        shares, total = reader.read([f"policy {i + 1}" for i in range(len(given))], given, place)
    reader.warn()
    return [fmpq(share, total) for share in shares]


def _entries(policy: Any) -> object:
    if not (isinstance(policy, Mapping) and hasattr(policy, "to_json")):
        raise InputError(f"only a Policy can be written without its model, not {quoted(policy)}")
    return policy.to_json()
