"""Which θ to use, on what basis, and what to run where there is none."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.learning.constants import Parameters
from exactcmdp.studies.lemma_rates import FailureCount
from exactcmdp.studies.precision.proof import Proof
from exactcmdp.studies.precision.runs import (
    RoundedRun,
    Run,
    bits_of,
    bits_text,
    coarsest_good,
    theta_json,
)
from exactcmdp.support.display import decimal_text
from exactcmdp.trials.statistics import Interval

# 10/δ trials can show a rate within δ even if two of them fail.
_TRIALS_TIMES_DELTA = 10


@dataclass(frozen=True)
class Recommendation:
    theta: Rational
    basis: Literal["proved", "trials"] | None  # None only in a study that an earlier release saved

    @property
    def bits(self) -> int | None:
        return bits_of(self.theta)

    def to_json(self) -> dict[str, object]:
        return theta_json(self.theta) | {"basis": self.basis}


def recommend(rows: Sequence[RoundedRun], proof: Proof, delta: Rational) -> Recommendation | None:
    """The coarser of the proved θ and the one that trials support.

    People round the bits up, and one more bit can fail where one fewer passed. So trials support
    a θ only if they also pass every finer power of 2, as far as the proved one.
    """
    if gaps := untried_bits(rows, proof, delta):
        rows = [row for row in rows if row.theta < Rational(1, 1 << gaps[-1])]
    shown = _coarsest_passing(rows, delta)
    if shown and (proof.theta is None or shown.theta > proof.theta):
        return Recommendation(shown.theta, "trials")
    return None if proof.theta is None else Recommendation(proof.theta, "proved")


def untried_bits(rows: Sequence[RoundedRun], proof: Proof, delta: Rational) -> list[int]:
    """The b that must pass too, before the coarsest θ that passed can be recommended."""
    start = _coarsest_passing(rows, delta)
    if start is None or (proof.theta is not None and start.theta <= proof.theta):
        return []
    tried, first = {row.bits for row in rows}, int(1 / start.theta).bit_length()
    return [b for b in range(first, _last_unproved(rows, proof) + 1) if b not in tried]


def _last_unproved(rows: Sequence[RoundedRun], proof: Proof) -> int:
    """The finest b that trials must cover: one below the proved b, or else the finest tried."""
    proved = _proved_bits(proof)
    return int(1 / rows[-1].theta).bit_length() - 1 if proved is None else proved - 1


def _proved_bits(proof: Proof) -> int | None:
    return None if proof.theta is None else bits_of(proof.theta)


def _coarsest_passing(rows: Sequence[RoundedRun], delta: Rational) -> RoundedRun | None:
    # Stopping at the first θ that fails, from the finest on, keeps the confidence of one test.
    return coarsest_good(rows, lambda row: passes(row, delta))


def passes(run: Run, delta: Rational) -> bool:
    """Whether trials show that the grade and each required lemma fail at a rate within δ."""
    counts = run.failure_counts.values()
    return bool(counts) and all(count.is_within(delta) for count in counts)


def advice_text(rows: Sequence[RoundedRun], plain: Run, proof: Proof, chosen: Parameters) -> str:
    """One stage's recommendation, in sentences."""
    best = recommend(rows, proof, chosen.delta)
    if best is None:
        text = f"none is recommended. No θ is proved, because {proof.obstacle}."
        if proof.grade_theta is not None:
            text += f" The grade alone is proved for {bits_text(proof.grade_theta)}."
        return f"{text} {_next_step(rows[-1], plain, chosen)}"
    text = f"use {bits_text(best.theta)}."
    if best.basis == "proved" and best.bits is not None:
        return f"{text} That is proved, for more bits too."
    if best.basis == "proved":
        return f"{text} That is proved for this exact θ, which divides v; --json has every digit."
    row = next(row for row in rows if row.theta == best.theta)
    upper = max(count.interval.upper for count in row.failure_counts.values())
    rate = Interval(Rational(0), upper)
    text += f" That is shown by trials: {_failures(row)}. Each rate is {rate}, at 95% confidence."
    last = _last_unproved(rows, proof)
    if Rational(1, 1 << max(last, 0)) < best.theta:
        text += f" Each finer b up to {last:,} passed as well."
    if _proved_bits(proof) is None:
        text += " Nothing is known of more bits than were tried."
    return text if proof.theta is None else f"{text} A proof needs {bits_text(proof.theta)}."


def _failures(run: Run) -> str:
    (first, count), *others = run.failure_counts.items()
    rest = "".join(f", {what} in {other.cells()[0]}" for what, other in others)
    return f"{first} failed in {count.cells()[0]} of {count.trials:,} draws{rest}"


def _next_step(finest: RoundedRun, plain: Run, chosen: Parameters) -> str:
    delta, counts = chosen.delta, finest.failure_counts.values()
    enough = math.ceil(_TRIALS_TIMES_DELTA / delta)
    if not counts:
        return f"Run again with --trials {enough} to measure the failure rates."
    if _seem_rare(counts, delta):
        more = max(enough, 4 * next(iter(counts)).trials)
        return (
            f"The trials are too few to show a rate within δ = {decimal_text(delta, 3)}; "
            f"run again with --trials {more}."
        )
    text = f"At the finest θ tried, {_failures(finest)}."
    if _seem_rare(plain.failure_counts.values(), delta):
        return f"{text} Try more --bits."
    return f"{text} Too many draws fail without rounding as well, so more bits are no cure."


def _seem_rare(counts: Iterable[FailureCount], delta: Rational) -> bool:
    return all(count.failures + count.undecided < delta * count.trials for count in counts)
