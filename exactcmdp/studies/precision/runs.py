"""What a study of precision measures: each solve of an altered model, and the margins."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.formats.result_table import TableRow
from exactcmdp.model import PerConstraint
from exactcmdp.studies.lemma_rates import FailureCount
from exactcmdp.support.display import describe, record_json

Stage: TypeAlias = Literal["before", "after"]
STAGES: tuple[Stage, ...] = ("before", "after")


def bits_of(theta: Rational) -> int | None:
    """b, where θ = 2⁻ᵇ."""
    is_power = theta.numerator == 1 and theta.denominator.bit_count() == 1
    return theta.denominator.bit_length() - 1 if is_power else None


def theta_text(theta: Rational) -> str:
    bits = bits_of(theta)
    return describe(theta) if bits is None else f"2^-{bits}"


def bits_text(theta: Rational) -> str:
    bits = bits_of(theta)
    return f"θ = {describe(theta)}" if bits is None else f"{bits:,} bit{'' if bits == 1 else 's'}"


def theta_json(theta: Rational) -> dict[str, object]:
    return {"bits": bits_of(theta), "theta": str(theta)}


@dataclass(frozen=True, kw_only=True)
class Run:
    """One solve of an altered model, and its policy's exact grade in the true model.

    `status` is that of the altered model. Unless it is "optimal" there is no policy to grade.
    """

    status: Literal["optimal", "infeasible", "unavailable"]
    note: str | None = None  # why it is unavailable
    value: Rational | None = None
    cost: PerConstraint | None = None  # {name: cost} where there are several constraints
    value_lost: Rational | None = None  # against the true optimum; negative only with an overshoot
    overshoot: Rational | None = None  # the most by which a true budget is missed, or 0
    feasible: bool = False
    epsilon_optimal: bool = False  # never without being feasible
    actions_changed: int | None = None  # (step, state) pairs, against the run without rounding
    error: Rational | None = None  # how far the alteration moved this policy's value or cost
    solution_bits: int | None = None
    noise_lost: int | None = None  # rows whose reward and cost show no trace of the noise
    lemma1: bool | None = None
    lemma2: bool | None = None
    lemma1_trials: FailureCount | None = None
    lemma2_trials: FailureCount | None = None
    grade_trials: FailureCount | None = None  # a failure is a policy that is not ε-optimal, or none
    lemma2_required: bool = True  # with several constraints it is false in general
    lemmas_capped: bool = False  # the check met a cap, and decided neither

    @property
    def failure_counts(self) -> dict[str, FailureCount]:
        """After trials, the failures of each thing that is required."""
        lemma2 = self.lemma2_trials if self.lemma2_required else None
        counts = {"the grade": self.grade_trials, "Lemma 1": self.lemma1_trials, "Lemma 2": lemma2}
        return {what: count for what, count in counts.items() if count}

    @property
    def faults(self) -> tuple[str, ...]:
        """What keeps this run from being feasible, ε-optimal and within the lemmas."""
        graded = self.status == "optimal"
        needs_lemma2 = self.lemma2_required and self.lemma1 is not None
        found = {
            "no policy meets B′": self.status == "infeasible",
            "over budget": graded and not self.feasible,
            "loses more than ε": self.feasible and not self.epsilon_optimal,
            "Lemma 1 fails": self.lemma1 is False,
            "Lemma 2 fails": needs_lemma2 and self.lemma2 is False,
            "Lemma 2 undecided": needs_lemma2 and self.lemma2 is None,
            "lemmas undecided": self.lemmas_capped,
            str(self.note): self.status == "unavailable",
        }
        return tuple(fault for fault, present in found.items() if present)

    def to_json(self) -> dict[str, object]:
        return record_json(self)


@dataclass(frozen=True, kw_only=True)
class RoundedRun(Run):
    """A run that rounds to θ at one stage. `bound` is proved for the `error` of any policy."""

    theta: Rational
    stage: Stage
    bound: Rational

    @property
    def bits(self) -> int | None:
        return bits_of(self.theta)

    def to_json(self) -> dict[str, object]:
        return {"bits": self.bits, "stage": self.stage} | super().to_json()

    def columns(self) -> TableRow:
        """The one draw, and after trials the failures, for a table in a file."""
        names = "stage bits theta status value_lost overshoot lemma1 lemma2 error bound"
        row = {name: getattr(self, name) for name in names.split()} | {"good": not self.faults}
        for name in "grade", "lemma1", "lemma2":
            if count := getattr(self, f"{name}_trials"):
                row |= {"trials": count.trials, **count.columns(name)}
        return row


@dataclass(frozen=True, kw_only=True)
class FloatRun(Run):
    """The perturbed model cast to floats and solved exactly, or as HiGHS solves it."""

    name: str
    alpha_lost: bool | None = None
    noise_bits: int | None = None  # how many of the noise's log₂ K bits survive in floats
    warning: str | None = None  # such as the coefficients that HiGHS dropped

    def to_json(self) -> dict[str, object]:
        return {"name": self.name} | super().to_json()


@dataclass(frozen=True)
class Margins:
    """The small distances that rounding could erase.

    A gap is None unless there are one constraint and at least two breakpoints.
    """

    smallest_gap: Rational | None  # between breakpoints of the perturbed model
    unperturbed_gap: Rational | None
    v: Rational
    largest_noise: Rational  # Kv
    budget_margin: Rational  # by which B′ is tighter than B; the least, if there are several
    # From this b on, the bound on rounding, plus θ for B′, is within half of that margin.
    safe_bits: int | None

    def to_json(self) -> dict[str, object]:
        return record_json(self)


def coarsest_good(
    rows: Iterable[RoundedRun], good: Callable[[RoundedRun], bool] = lambda row: not row.faults
) -> RoundedRun | None:
    """The coarsest run such that it and every finer run are good."""
    start = None
    for row in rows:
        start = (start or row) if good(row) else None
    return start
