"""From a user's settings to the numbers that Algorithm 1 runs with."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from flint import fmpq, fmpz

from exactcmdp.arithmetic.rationals import Rational, refuse_bool, to_count, to_fmpq, to_rational
from exactcmdp.errors import InputError, InputWarning, located, quoted
from exactcmdp.learning import formulas
from exactcmdp.learning.empirical import to_samples
from exactcmdp.learning.formulas import Targets
from exactcmdp.learning.scope import effective_horizon, require_bounded
from exactcmdp.learning.settings import Perturbation, Settings
from exactcmdp.learning.slater import slater_number as slater_number
from exactcmdp.model import Constraint, Model, PerConstraint, Problem, require_horizon
from exactcmdp.model.build import to_share
from exactcmdp.model.per_constraint import numbers_json
from exactcmdp.support.console import printed
from exactcmdp.support.display import bit_size, brief, describe, exact_text, printable

CONSTANTS = ("printed", "repaired", "sharp", "counted")
# The keys of a user's own constants, and how each is written.
_SYMBOLS = {"N": "N", "K": "K", "v": "v", "alpha": "α", "b_prime": "B′"}
_NUMBERS = ("N", "K", "v", "alpha", "budget", "epsilon", "delta", "zeta", "delta1", "slater")
# Rows × steps × bits of a constant. Past this, long numbers take most of a run's time.
_SLOW_WORK = 3 * 10**9
_SHORT_ZETA_BITS = 64
_SMALLEST_EXPONENT = 10_000  # ε and ζ decide the size of N, and so the precision of a logarithm


@dataclass(frozen=True, repr=False)
class Parameters:
    """What Algorithm 1 runs with. `budget` is B′, in the model's own signs."""

    N: int
    K: int
    v: Rational
    alpha: Rational
    budget: PerConstraint | None  # {name: B′} where there are several constraints
    delta1: Rational
    epsilon: Rational
    delta: Rational
    zeta: Rational
    constants: str  # a name in CONSTANTS, or "own"
    slater: Rational | None
    replaced: tuple[str, ...] = ()  # which of v, alpha and b_prime the user gave on top
    perturbation: Perturbation | None = None  # the user's own, in place of the paper's noise

    @property
    def budgets(self) -> tuple[Rational, ...]:
        """B′ for each constraint, or nothing where the model lacks a budget."""
        if isinstance(self.budget, dict):
            return tuple(self.budget.values())
        return () if self.budget is None else (self.budget,)

    def tightened(self, model: Problem) -> tuple[Constraint, ...]:
        """The model's constraints, with B′ in place of B."""
        if self.budget is None:
            return model.constraints
        pairs = zip(model.constraints, self.budgets, strict=True)
        return tuple(replace(constraint, budget=budget) for constraint, budget in pairs)

    def unperturbed(self) -> "Parameters":
        """With no noise and no smoothing. B′ stays."""
        kept = tuple(name for name in self.replaced if name == "b_prime")
        return replace(self, v=Rational(0), alpha=Rational(0), replaced=kept, perturbation=None)

    @property
    def theorem(self) -> str:
        """The name of the theorem that gives N."""
        return {"sharp": "Theorem C", "counted": "Theorem G"}.get(self.constants, "Theorem 1")

    @property
    def noise(self) -> str:
        """Whose noise is added: "paper", "none", or the name of the user's function."""
        if self.perturbation is None:
            return "paper" if self.v else "none"
        return getattr(self.perturbation, "__name__", type(self.perturbation).__name__)

    @property
    def origin_text(self) -> str:
        """Such as "the sharp constants, but your v and B′"."""
        text = f"{'your' if self.constants == 'own' else 'the'} {self.constants} constants"
        symbols = " and ".join(_SYMBOLS[name] for name in self.replaced)
        return f"{text}, but your {symbols}" if symbols else text

    @property
    def noise_text(self) -> str:
        """The noise and the smoothing that are really applied."""
        K, v, alpha = map(brief, (self.K, self.v, self.alpha))
        if self.perturbation is not None:
            return f"your {printable(self.noise)}, given K = {K} and v = {v}; then α = {alpha}"
        if not self.v:
            return f"none, but α = {alpha}" if self.alpha else "none"
        return f"K = {K}, v = α = {v}" if self.v == self.alpha else f"K = {K}, v = {v}, α = {alpha}"

    def to_json(self, *names: str) -> dict[str, object]:
        """The numbers in `names`, or all of them, and which constants and which noise were used."""
        values = {name: getattr(self, name) for name in names or _NUMBERS}
        texts = {
            k: exact_text(x) if isinstance(x, int) else numbers_json(x) for k, x in values.items()
        }
        origin = {"constants": self.constants, "replaced": list(self.replaced), "noise": self.noise}
        return {**texts, **origin}

    @printed
    def __repr__(self) -> str:
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        shown = (f"{name}={describe(x) if isinstance(x, int) else repr(x)}" for name, x in values)
        return f"Parameters({', '.join(shown)})"


def require_constrained(model: Problem, purpose: str) -> None:
    """Refuse all but a model with a horizon, and with a budget for each of its constraints."""
    require_horizon(model, purpose)
    require_budgeted(model, purpose)


def require_budgeted(model: Problem, purpose: str) -> None:
    if model.is_plain:
        raise _no_constraint(purpose)
    model.require_budgets()


def _no_constraint(purpose: str) -> InputError:
    return InputError(
        f"{purpose} is about constrained MDPs, and this model has no constraint; "
        "give it a cost and a budget, or use solve"
    )


def require_noise(constants: object) -> None:
    """Refuse the counted constants for work on the perturbation itself, since they add none."""
    if isinstance(constants, str) and constants == "counted":
        raise InputError("the counted constants add no noise; choose printed, repaired or sharp")


def parameters(model: Problem, *, known: bool = True, **settings: Any) -> Parameters:
    """The constants for a model. The keywords are those of `Settings`.

    `known=False` says that the model only gives the sizes and the budget: it is not the truth,
    so its Slater number is not used.

    >>> from exactcmdp.examples import example1
    >>> printed = parameters(example1(2), constants="printed")
    >>> printed.K, printed.K * printed.v, printed.budget
    (1310720, 1/400, 399/800)
    """
    given = Settings(**settings)
    require_bounded(model, "perturbing")
    if model.is_plain and (given.zeta is None or not model.constraints):
        raise _no_constraint("perturbing")
    name = _constants_name(given.constants)
    if not (given.perturbation is None or callable(given.perturbation)):
        raise InputError(f"perturbation: expected a function, not {quoted(given.perturbation)}")
    eps, failure = to_targets(given.epsilon, given.delta)
    zeta = None if given.zeta is None else _positive("zeta", given.zeta)
    K = _levels("grid", given.grid)
    if name == "counted" and not isinstance(model, Model):
        raise not_covered("Theorem G", "a discounted model's steps share their samples")
    if name == "counted" and K not in (None, 1) and given.v is None and not given.perturbation:
        raise InputError("grid has no effect: the counted constants add no noise")
    if K is None and name in ("printed", "repaired"):  # too long a K is refused before any solve
        K = formulas.paper_K(model, failure, repaired=name == "repaired")
    slater = slater_number(model) if known else None
    targets = Targets(eps, failure, zeta or _default_zeta(model, slater, known))

    own = _own_constants(given.constants, model, targets)
    replaced = {k: x for k in ("v", "alpha", "b_prime") if (x := getattr(given, k)) is not None}
    K = K or _levels("constants: K", own.get("K"))
    if name == "sharp":
        found = formulas.sharp(model, targets, K)
    elif name == "counted":
        found = formulas.counted(model, targets, K)
    else:
        found = formulas.paper(model, targets, K, repaired=name != "printed")
    own |= replaced
    if "alpha" not in own and found.alpha > 1:
        alpha = describe(found.alpha)
        raise InputError(f"epsilon is too large: the smoothing α would be {alpha}, above 1")
    with located("constants"):
        N = to_samples(own["N"]) if "N" in own else None
    chosen = Parameters(
        N=N or found.N,
        K=found.K,
        v=_step(own["v"], found.K) if "v" in own else to_rational(found.v),
        alpha=to_share(own.get("alpha", found.alpha), "alpha"),
        budget=_planning_budget(model, found.margin, own.get("b_prime")),
        delta1=to_rational(found.delta1),
        epsilon=to_rational(eps),
        delta=to_rational(failure),
        zeta=to_rational(targets.zeta),
        constants=name,
        slater=slater,
        replaced=tuple(replaced),
        perturbation=given.perturbation,
    )
    _warn_of_assumption(chosen, effective_horizon(model))
    if name not in ("sharp", "counted") and given.grid is None and "K" not in own:
        _warn_if_slow(model, chosen)
    return chosen


def to_targets(epsilon: object, delta: object) -> tuple[fmpq, fmpq]:
    eps, failure = _positive("epsilon", epsilon), _positive("delta", delta)
    if failure >= 1:
        raise InputError(f"delta: {describe(failure)} is not less than 1")
    return eps, failure


def not_covered(theorem: str, cause: str) -> InputError:
    return InputError(f"{theorem} needs a horizon, and independent samples for each step; {cause}")


def _constants_name(constants: object) -> str:
    if callable(constants) or isinstance(constants, Mapping):
        return "own"
    if not isinstance(constants, str) or constants not in CONSTANTS:
        raise InputError(
            f"constants: {quoted(constants)} is neither printed, repaired, sharp nor counted"
        )
    return constants


def _own_constants(constants: Any, model: Problem, targets: Targets) -> dict[str, Any]:
    if isinstance(constants, str):
        return {}
    own = constants(model, *map(to_rational, targets)) if callable(constants) else constants
    if not isinstance(own, Mapping):
        raise InputError(f"constants: the function must return a dictionary, not {quoted(own)}")
    for key in own:
        if key not in _SYMBOLS:
            raise InputError(f"constants: {quoted(key)} is not one of {', '.join(_SYMBOLS)}")
    if isinstance(own.get("N"), str) and own["N"].strip().isalpha():
        raise InputError(f"constants: N is a number, not {quoted(own['N'])}")
    return dict(own)


def _levels(place: str, K: object) -> int | None:
    with located(place):
        return None if K is None else to_count(K, least=1)


def _step(v: object, K: int) -> Rational:
    with located("v"):
        step = to_fmpq(refuse_bool(v))
        if step < 0:
            raise InputError(f"{describe(step)} is negative")
    if step * K > 1:
        _warn(
            f"with K = {brief(K)} levels the noise reaches Kv = {brief(step * K)}, more than the "
            "whole range of a reward; --grid sets K"
        )
    return to_rational(step)


def _planning_budget(model: Problem, margin: fmpq, given: object) -> PerConstraint | None:
    """B′: each B tightened by the margin, except where the user gave one."""
    if given is not None:
        with located("b_prime"):
            model.require_budgets()
            given = _by_constraint(model, given)
    if model.budget is None:
        return None
    budgets = []
    for bound in model.constraints:
        own = given.get(bound.name) if isinstance(given, Mapping) else None
        with located("b_prime"):
            if own is None:
                own = to_fmpq(bound.budget) - bound.sign * margin
            is_true = isinstance(own, str) and own.strip() == "B"
            budgets.append(to_rational(bound.budget if is_true else refuse_bool(own)))
    return model.per_constraint(budgets, bare=True)


def _by_constraint(model: Problem, given: object) -> Mapping[str | None, object]:
    names = [bound.name for bound in model.constraints]
    if isinstance(given, Mapping):
        for name in given:
            if name not in names:
                raise InputError(f"the model has no constraint {quoted(name)}")
        return given
    if len(names) > 1 and not (isinstance(given, str) and given.strip() == "B"):
        raise InputError("the model has several constraints; give NAME=number for each, or B")
    return dict.fromkeys(names, given)


def _positive(name: str, value: object) -> fmpq:
    with located(name):
        number = to_fmpq(refuse_bool(value))
        if number <= 0:
            raise InputError(f"{describe(number)} is not positive")
        if number * fmpz(10) ** _SMALLEST_EXPONENT < 1:
            raise InputError(f"{describe(number)} is below the limit of 1e-{_SMALLEST_EXPONENT}")
    return number


def _is_slow(model: Problem, bits: int) -> bool:
    """Whether constants of that many bits make a run slow. An exact value has H times as many."""
    return formulas.triple_count(model) * effective_horizon(model) * bits > _SLOW_WORK


def _default_zeta(model: Problem, slater: Rational | None, known: bool) -> fmpq:
    if slater is not None and slater > 0:
        zeta = _positive("the Slater number", min(slater, Rational(1)))
        if not _is_slow(model, bit_size(zeta)):
            return zeta
        scale = fmpz(2) ** (_SHORT_ZETA_BITS + (1 / zeta).floor().bit_length())
        return min(zeta, fmpq((zeta * scale).floor(), scale), key=bit_size)  # any smaller ζ will do
    if slater is not None:
        cause = f"is {describe(slater)} here, not positive"
    else:
        cause = f"is unknown without {'a budget' if known else 'the true model'}"
    raise InputError(f"ζ defaults to the Slater number, which {cause}; give --zeta")


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=4)


def _warn_of_assumption(chosen: Parameters, H: int) -> None:
    eps, zeta, slater, name = chosen.epsilon, chosen.zeta, chosen.slater, chosen.constants
    assumed = {}
    if name in ("repaired", "sharp", "counted"):
        assumed = {"ε ≤ 1": eps <= 1} if name == "repaired" else {"ε ≤ H": eps <= H}
        assumed["ζ ≤ 1"] = zeta <= 1
        if slater is not None:
            assumed[f"ζ ≤ Slater number, which is {describe(slater)}"] = zeta <= slater
    elif name == "printed" and slater is not None:
        room = slater * H
        assumed[f"20ζε ≤ H · Slater number, which is {describe(room)}"] = 20 * zeta * eps <= room
    if broken := [assumption for assumption, holds in assumed.items() if not holds]:
        _warn(
            f"ζ = {describe(zeta)} and ε = {describe(eps)} break {chosen.theorem}'s assumption "
            f"that {' and '.join(broken)}; running all the same"
        )


def _warn_if_slow(model: Problem, chosen: Parameters) -> None:
    bits = max(bit_size(chosen.v), bit_size(chosen.alpha))
    if bits > 1 and _is_slow(model, min(bits, chosen.K.bit_length())):
        _warn(
            f"the paper's K has {chosen.K.bit_length():,} bits, which makes exact values "
            f"{effective_horizon(model) * bits:,} bits long and this run slow; "
            "--constants sharp needs far fewer, and --grid sets K"
        )
