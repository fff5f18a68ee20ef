"""Several oracles on the same samples: what `proofs_checks.compare_oracles` returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.errors import InputError
from exactcmdp.formats.result_table import TableRow
from exactcmdp.learning.constants import Parameters
from exactcmdp.support.console import printed
from exactcmdp.support.display import (
    brief,
    decimal_text,
    describe,
    exact_text,
    record_json,
    samples_text,
    table,
)

_HEADERS = (
    "perturbation",
    "B′",
    "oracle",
    "failures",
    "median cost",
    "greatest cost",
    "median error",
)


@dataclass(frozen=True)
class OracleRow:
    """One oracle's trials. Costs are true costs, and None if no trial gave a policy.

    A median of an even number of trials is the lower of the middle two, so it is exact.
    """

    states: int
    samples: int | None  # None: the true model is its own estimate
    oracle: str
    perturbation: str
    trials: int
    failures: int  # the policy broke the budget B or lost more than ε, or there was none
    infeasible: int  # trials in which the empirical model had no feasible policy
    bounded: int  # trials in which a policy inside the optimal face may be more extreme
    capped: int  # those of them in which the cap stopped the search of the vertices
    budget: Rational  # B′
    least_cost: Rational | None
    median_cost: Rational | None
    greatest_cost: Rational | None
    median_error: Rational | None  # of |true cost − B′|

    def to_json(self) -> dict[str, object]:
        return record_json(self) | {
            "samples": exact_text(self.samples) if self.samples else "exact"
        }


@dataclass(frozen=True, repr=False)
class OracleComparison:
    """A row for each S, N, perturbation and oracle, in that order."""

    rows: tuple[OracleRow, ...]
    is_example1: bool
    budget: Rational  # B
    epsilon: Rational
    zeta: Rational
    # What each (S, perturbation) ran with.
    applied: Mapping[tuple[int, str], Parameters] | None = field(default=None, compare=False)

    def row(self, oracle: str, perturbation: str = "none") -> OracleRow:
        """The row of a comparison that has one S and one N."""
        found = [r for r in self.rows if (r.oracle, r.perturbation) == (oracle, perturbation)]
        if len(found) != 1:
            raise InputError(f"{len(found)} rows have that oracle and perturbation; use .rows")
        return found[0]

    def to_json(self) -> dict[str, object]:
        return {
            "budget": str(self.budget),
            "epsilon": str(self.epsilon),
            "zeta": str(self.zeta),
            "rows": [row.to_json() for row in self.rows],
            "applied": [
                {"states": S, "perturbation": kind, **chosen.to_json("K", "v", "alpha", "budget")}
                for (S, kind), chosen in (self.applied or {}).items()
            ],
        }

    def table_rows(self) -> list[TableRow]:
        return [vars(row) | {"samples": row.samples or "exact"} for row in self.rows]

    @printed
    def __repr__(self) -> str:
        parts = [
            f"{'Example 1' if self.is_example1 else 'The model'}: B = {describe(self.budget)}, "
            f"ε = {describe(self.epsilon)}, "
            f"ζ = {describe(self.zeta)}"
        ]
        for (S, N), rows in groupby(self.rows, key=lambda row: (row.states, row.samples)):
            lines = table(map(_cells, rows), _HEADERS)
            parts.append(f"S = {S:,}, N = {samples_text(N)}\n{lines}")
            parts[-1] += "".join(
                f"\nThe noise of {kind}: {chosen.noise_text}"
                for (states, kind), chosen in (self.applied or {}).items()
                if states == S and kind != "none"
            )
        return "\n\n".join([*parts, "\n".join(self._notes())])

    def _notes(self) -> list[str]:
        notes = [
            "The LP gets the budget B′. Costs are true ones, and the error is |true cost − B′|.",
            "A trial fails if its policy breaks the budget B or loses more than ε.",
        ]
        if any(row.oracle in ("worst", "best") for row in self.rows):
            notes.append("worst and best: the extremes over all optimal solutions of the LP.")
        if any(row.bounded for row in self.rows):
            notes.append(
                "* Only the vertices of the optimal face were searched, so the worst oracle is at\n"
                "  least this bad, and the best at least this good."
            )
        if any(row.capped for row in self.rows):
            notes.append("  The cap stopped a search before its last vertex; raise --cap.")
        if any(row.infeasible for row in self.rows):
            notes.append("Trials in which the empirical LP was infeasible count as failures.")
        return notes


def _cells(row: OracleRow) -> list[str]:
    numbers = ((row.median_cost, 6), (row.greatest_cost, 6), (row.median_error, 3))
    return [
        row.perturbation,
        brief(row.budget),
        row.oracle + (" *" if row.bounded else ""),
        f"{row.failures:,} of {row.trials:,}",
        *("-" if x is None else decimal_text(x, digits) for x, digits in numbers),
    ]
