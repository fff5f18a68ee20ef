"""What `precision` returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.formats.result_table import TableRow
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.empirical import samples_word
from exactcmdp.model.per_constraint import numbers_json
from exactcmdp.studies.precision import summary
from exactcmdp.studies.precision.advice import Recommendation, recommend
from exactcmdp.studies.precision.printed_rule import BrokenRow
from exactcmdp.studies.precision.proof import Proof
from exactcmdp.studies.precision.runs import (
    STAGES,
    FloatRun,
    Margins,
    RoundedRun,
    Run,
    Stage,
    coarsest_good,
    theta_json,
)
from exactcmdp.support.console import printed
from exactcmdp.support.display import exact_text


@dataclass(frozen=True, repr=False)
class PrecisionStudy:
    """Every run of one study. `rows` go from the coarsest θ to the finest."""

    rows: tuple[RoundedRun, ...]
    unrounded: Run
    floats: tuple[FloatRun, ...]
    margins: Margins
    printed_rule: BrokenRow
    parameters: Parameters
    samples: int | None  # None where the true model is the estimate
    optimum: Rational | None
    row_count: int  # of (step, state, action) triples, each with its own noise
    proofs: Mapping[Stage, Proof] | None = None  # None in a study that an earlier release saved
    sharp_theta: Rational | None = None  # where nothing is proved: what the sharp constants prove
    between: tuple[RoundedRun, ...] = ()  # bits that trials added, to leave no gap in their advice

    def stage(self, stage: Stage) -> tuple[RoundedRun, ...]:
        return tuple(row for row in self.rows if row.stage == stage)

    def tried(self, stage: Stage) -> tuple[RoundedRun, ...]:
        """The stage's `rows` and those `between` them, from the coarsest θ to the finest."""
        rows = (row for row in (*self.rows, *self.between) if row.stage == stage)
        return tuple(sorted(rows, key=lambda row: row.theta, reverse=True))

    @property
    def one_draw(self) -> dict[Stage, RoundedRun | None]:
        """For each stage, the coarsest θ from which none tried has a fault. It may be luck."""
        return {stage: coarsest_good(self.stage(stage)) for stage in STAGES}

    @property
    def recommended(self) -> dict[Stage, Recommendation | None]:
        """For each stage, the coarsest θ that is proved, or shown by trials to fail within δ."""
        if self.proofs is None:
            found = self.one_draw.items()
            return {stage: Recommendation(row.theta, None) if row else None for stage, row in found}
        delta = self.parameters.delta
        return {stage: recommend(self.tried(stage), self.proofs[stage], delta) for stage in STAGES}

    @property
    def recommended_for(self) -> int:
        """The N of the proofs and of the graded trials."""
        return self.samples or self.parameters.N

    def to_json(self) -> dict[str, object]:
        tally = self.unrounded.lemma1_trials
        return {
            "rows": [row.to_json() for row in self.rows],
            "between": [row.to_json() for row in self.between],
            "recommended": {stage: x and x.to_json() for stage, x in self.recommended.items()},
            "recommended_for": exact_text(self.recommended_for),
            "proofs": self.proofs and {stage: x.to_json() for stage, x in self.proofs.items()},
            "one_draw": {stage: x and theta_json(x.theta) for stage, x in self.one_draw.items()},
            "unrounded": self.unrounded.to_json(),
            "floats": [run.to_json() for run in self.floats],
            "margins": self.margins.to_json(),
            "printed_rule": self.printed_rule.to_json(),
            "parameters": self.parameters.to_json(),
            "samples": samples_word(self.samples),
            "optimum": numbers_json(self.optimum),
            "trials": tally and tally.trials,
        }

    def table_rows(self) -> list[TableRow]:
        return [row.columns() for stage in STAGES for row in self.tried(stage)]

    @printed
    def __repr__(self) -> str:
        stages, plain = {stage: self.stage(stage) for stage in STAGES}, self.unrounded
        tried = {stage: self.tried(stage) for stage in STAGES}
        blocks = (
            *summary.answer(
                tried, plain, self.proofs, self.parameters, self.samples, self.sharp_theta
            ),
            *summary.rate_tables(stages, tried, plain, self.parameters.delta),
            summary.one_draw(stages, plain, self.parameters, self.samples),
            *summary.rounded_tables(stages, plain, self.optimum),
            summary.float_table(self.floats, self.parameters, self.row_count),
            summary.margin_table(self.margins, self.parameters),
            summary.printed_rule(self.printed_rule),
        )
        return "\n\n".join(blocks)
