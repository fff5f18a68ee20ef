"""What `precision` returns."""

from dataclasses import dataclass

from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.empirical import samples_word
from exactcmdp.lp.results import numbers_json
from exactcmdp.rationals import Rational
from exactcmdp.studies.precision import summary
from exactcmdp.studies.precision.printed_rule import BrokenRow
from exactcmdp.studies.precision.runs import (
    STAGES,
    FloatRun,
    Margins,
    RoundedRun,
    Run,
    Stage,
    coarsest_good,
)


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

    def stage(self, stage: Stage) -> tuple[RoundedRun, ...]:
        return tuple(row for row in self.rows if row.stage == stage)

    @property
    def recommended(self) -> dict[Stage, RoundedRun | None]:
        """For each stage, the coarsest θ from which no θ tried has a fault, if there is one."""
        return {stage: coarsest_good(self.stage(stage)) for stage in STAGES}

    def to_json(self) -> dict[str, object]:
        names = ("K", "v", "alpha", "budget", "epsilon", "delta", "zeta")
        tally = self.unrounded.lemma1_trials
        return {
            "rows": [row.to_json() for row in self.rows],
            "recommended": {
                stage: row and {"bits": row.bits, "theta": str(row.theta)}
                for stage, row in self.recommended.items()
            },
            "unrounded": self.unrounded.to_json(),
            "floats": [run.to_json() for run in self.floats],
            "margins": self.margins.to_json(),
            "printed_rule": self.printed_rule.to_json(),
            "parameters": self.parameters.to_json(*names),
            "samples": samples_word(self.samples),
            "optimum": numbers_json(self.optimum),
            "trials": tally and tally.trials,
        }

    def __repr__(self) -> str:
        stages, plain = {stage: self.stage(stage) for stage in STAGES}, self.unrounded
        blocks = (
            *summary.answer(stages, plain, self.margins, self.parameters, self.samples),
            *summary.rounded_tables(stages, plain, self.optimum),
            *summary.rate_table(stages, plain),
            summary.float_table(self.floats, self.parameters.K, self.row_count),
            summary.margin_table(self.margins),
            summary.printed_rule(self.printed_rule),
        )
        return "\n\n".join(blocks)
