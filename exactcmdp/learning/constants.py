"""The constants of Algorithm 1, as printed and as repaired. docs/learning.md has their table."""

import math
import warnings
from dataclasses import dataclass, fields, replace
from typing import Any

from flint import arb, ctx, fmpq, fmpz

from exactcmdp.display import describe, exact_text
from exactcmdp.errors import InputError, InputWarning, located, quoted
from exactcmdp.learning.settings import Settings
from exactcmdp.limits import MAX_DIGITS
from exactcmdp.model import Constraint, Model
from exactcmdp.planning.greedy import best_response
from exactcmdp.rationals import Rational, refuse_bool, to_count, to_fmpq, to_rational

CONSTANTS = ("printed", "repaired")
_NUMBERS = ("N", "K", "v", "alpha", "budget", "epsilon", "delta", "zeta", "delta1", "slater")
_SMALLEST_EXPONENT = 10_000  # ε and ζ decide the size of N, and so the precision of a logarithm


@dataclass(frozen=True, repr=False)
class Parameters:
    """What Algorithm 1 runs with. `budget` is B′, in the model's own signs."""

    N: int
    K: int
    v: Rational
    alpha: Rational
    budget: Rational | None
    delta1: Rational
    epsilon: Rational
    delta: Rational
    zeta: Rational
    constants: str
    slater: Rational | None

    @property
    def budgets(self) -> tuple[Rational | None, ...]:
        """B′ for each constraint."""
        return (self.budget,)

    def tightened(self, model: Model) -> tuple[Constraint, ...]:
        """The model's constraints, with B′ in place of B."""
        pairs = zip(model.constraints, self.budgets, strict=True)
        return tuple(replace(constraint, budget=budget) for constraint, budget in pairs)

    def unperturbed(self) -> "Parameters":
        """With no noise and no smoothing. B′ stays."""
        return replace(self, v=Rational(0), alpha=Rational(0))

    def to_json(self, *names: str) -> dict[str, object]:
        """The constants of those names, or all."""
        names = names or (*_NUMBERS, "constants")
        values = {name: getattr(self, name) for name in names}
        return {k: x if x is None or k == "constants" else exact_text(x) for k, x in values.items()}

    def __repr__(self) -> str:
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        shown = (f"{name}={describe(x) if isinstance(x, int) else repr(x)}" for name, x in values)
        return f"Parameters({', '.join(shown)})"


def slater_number(model: Model) -> Rational | None:
    """(B − least cost)/H, mirrored for a lower bound. None where the model has no budget.

    >>> from exactcmdp.examples import example1
    >>> slater_number(example1(4))
    1/4
    """
    model.require_one_constraint("the Slater number")
    canonical = model.canonical()
    budget = canonical.constraints[0].budget
    if budget is None:
        return None
    _, (_, least_cost) = best_response(canonical, (0, -1))
    return to_rational((to_fmpq(budget) - to_fmpq(least_cost)) / model.horizon)


def parameters(model: Model, *, known: bool = True, **settings: Any) -> Parameters:
    """The constants for a model. The keywords are those of `Settings`.

    `known=False` says that the model only gives the sizes and the budget: it is not the truth,
    so its Slater number is not used.

    >>> from exactcmdp.examples import example1
    >>> printed = parameters(example1(2), constants="printed")
    >>> printed.K, printed.K * printed.v, printed.budget
    (1310720, 1/400, 399/800)
    """
    constraint = model.require_one_constraint("perturbing")
    given = Settings(**settings)
    constants, zeta, grid = given.constants, given.zeta, given.grid
    if constants not in CONSTANTS:
        raise InputError(f"constants: {quoted(constants)} is neither printed nor repaired")
    repaired = constants == "repaired"
    S, A, H = model.state_count, model.action_count, model.horizon
    eps, failure = _positive("epsilon", given.epsilon), _positive("delta", given.delta)
    if failure >= 1:
        raise InputError(f"delta: {describe(failure)} is not less than 1")
    given_zeta = None if zeta is None else _positive("zeta", zeta)
    share = failure / 3 if repaired else failure
    with located("grid"):
        K = None if grid is None else to_count(grid, least=1)
    K = K or _grid_size(S, A, H, share)

    slater = slater_number(model) if known else None
    z = _default_zeta(slater, known) if given_zeta is None else given_zeta
    v = z * eps / (1000 * K * H) if repaired else eps / (10 * K * H**2)
    if v > 1:
        raise InputError(f"epsilon is too large: the smoothing α would be {describe(v)}, above 1")
    delta1 = eps * share * z**2 / (12800 * S**2 * A * H**5)
    factor = (fmpq(10**8) if repaired else fmpq(1, 10**6)) * H**3 / (eps * z) ** 2
    margin = z * eps / 20 * (1 if constraint.at_least else -1)
    _warn_of_assumption(repaired, eps, z, slater, H)
    return Parameters(
        N=_ceiling_of_logarithm(factor, 1 / delta1),
        K=K,
        v=to_rational(v),
        alpha=to_rational(v),
        budget=None
        if constraint.budget is None
        else to_rational(to_fmpq(constraint.budget) + margin),
        delta1=to_rational(delta1),
        epsilon=to_rational(eps),
        delta=to_rational(failure),
        zeta=to_rational(z),
        constants=constants,
        slater=slater,
    )


def _positive(name: str, value: object) -> fmpq:
    with located(name):
        number = to_fmpq(refuse_bool(value))
        if number <= 0:
            raise InputError(f"{describe(number)} is not positive")
        if number * fmpz(10) ** _SMALLEST_EXPONENT < 1:
            raise InputError(f"{describe(number)} is below the limit of 1e-{_SMALLEST_EXPONENT}")
    return number


def _grid_size(S: int, A: int, H: int, delta: fmpq) -> int:
    digits = 2 * S * H * math.log10(A)
    if digits > MAX_DIGITS:
        raise InputError(
            f"K would have {digits:,.0f} digits, past the limit of {MAX_DIGITS:,}; "
            "choose a smaller one with --grid"
        )
    return int((2 * S**2 * H**2 * fmpz(A) ** (4 + 2 * S * H) / delta).ceil())


def _default_zeta(slater: Rational | None, known: bool) -> fmpq:
    if slater is not None and slater > 0:
        return _positive("the Slater number", min(slater, Rational(1)))
    if slater is not None:
        cause = f"is {describe(slater)} here, not positive"
    else:
        cause = f"is unknown without {'a budget' if known else 'the true model'}"
    raise InputError(f"ζ defaults to the Slater number, which {cause}; give --zeta")


def _warn_of_assumption(
    repaired: bool, eps: fmpq, zeta: fmpq, slater: Rational | None, H: int
) -> None:
    broken = []
    if repaired and eps > 1:
        broken.append("ε ≤ 1")
    if repaired and zeta > 1:
        broken.append("ζ ≤ 1")
    if slater is not None:
        if repaired and zeta > to_fmpq(slater):
            broken.append(f"ζ ≤ Slater number, which is {describe(slater)}")
        if not repaired and to_fmpq(slater) * H < 20 * zeta * eps:
            broken.append(f"20ζε ≤ H · Slater number, which is {describe(to_fmpq(slater) * H)}")
    if broken:
        warnings.warn(
            f"ζ = {describe(zeta)} and ε = {describe(eps)} break Theorem 1's assumption that "
            f"{' and '.join(broken)}; running all the same",
            InputWarning,
            stacklevel=3,
        )


def _ceiling_of_logarithm(factor: fmpq, x: fmpq) -> int:
    """max(1, ⌈factor · ln x⌉). For a rational x > 1 the product is irrational, so this ends."""
    if x <= 1:
        return 1
    precision = 64 + factor.ceil().bit_length()
    while True:
        with ctx.workprec(precision):
            ceiling = (arb(factor) * arb(x).log()).ceil().unique_fmpz()
        if ceiling is not None:
            return int(ceiling)
        precision *= 2
