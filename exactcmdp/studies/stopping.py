"""Where adaptive sampling stops over many runs, and how often its bounds are wrong."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import cast

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.formats.result_table import TableRow
from exactcmdp.learning.adaptive.doubling import Doubling, Round
from exactcmdp.learning.adaptive.result import StoppingRule
from exactcmdp.learning.grade import Grade
from exactcmdp.learning.seeds import Seed
from exactcmdp.model import Model
from exactcmdp.solving.by_kind import solve
from exactcmdp.support.console import printed
from exactcmdp.support.display import exact_text, labelled, samples_text, table
from exactcmdp.trials.runner import Runner
from exactcmdp.trials.statistics import Interval, clopper_pearson


@dataclass(frozen=True, repr=False)
class StoppingTrials:
    """Runs of `learn(samples="adaptive")`, graded in the true model."""

    parameters: StoppingRule
    stops: dict[int, int]  # {samples of each (step, state, action): runs certified there}
    undecided: int  # runs that reached the cap
    failures: int  # runs whose policy was certified, but is infeasible or not ε-optimal
    wrong_bounds: int  # runs in which any bound of any round was wrong; they include the failures

    @property
    def trials(self) -> int:
        return sum(self.stops.values()) + self.undecided

    @property
    def median(self) -> int | None:
        """The least N by which half of the runs were certified. None if that is past the cap."""
        stops = sorted(Counter(self.stops).elements())
        return next(iter(stops[(self.trials - 1) // 2 :]), None)

    @property
    def interval(self) -> Interval:
        """The 95% Clopper–Pearson interval of the rate of wrong bounds, which δ should bound."""
        return clopper_pearson(self.wrong_bounds, self.trials)

    def to_json(self) -> dict[str, object]:
        counts = ("trials", "undecided", "failures", "wrong_bounds")
        return {
            "parameters": self.parameters.to_json(),
            **{name: getattr(self, name) for name in counts},
            "interval": [str(end) for end in self.interval],
            "median": self.median and exact_text(self.median),
            "rows": [{"N": exact_text(N), "certified": runs} for N, runs in self.stops.items()],
        }

    def table_rows(self) -> list[TableRow]:
        """How many runs were certified at each N. Those that reached the cap have None for it."""
        runs = [*self.stops.items(), *[(None, self.undecided)] * bool(self.undecided)]
        return [{"certified_at": N, "runs": count} for N, count in runs]

    @printed
    def __repr__(self) -> str:
        lines = [(samples_text(N), runs) for N, runs in self.stops.items()]
        lines += [("not within the cap", self.undecided)] * bool(self.undecided)
        closing = {
            "median": "past the cap" if self.median is None else samples_text(self.median),
            "wrong bounds": f"in {self.wrong_bounds} of {self.trials:,} runs; the 95% interval of "
            f"that rate is {self.interval}",
            "failures": f"{self.failures} of the certified policies are infeasible or lose over ε",
        }
        opening = labelled({"adaptive": str(self.parameters)})
        return "\n\n".join((opening, table(lines, ("certified at N", "runs")), labelled(closing)))


def stopping_trials(doubling: Doubling, count: int, seed: Seed, runner: Runner) -> StoppingTrials:
    trial = partial(_trial, doubling, solve(cast(Model, doubling.source)).value)
    identity = "learn, adaptive", 1, doubling
    results = runner.run(trial, count, seed=seed, label="adaptive", identity=identity)
    sizes, failed, wrong = zip(*results, strict=True)
    stops = Counter(int(N, 16) for N in sizes if N)
    rule, undecided = StoppingRule.of(doubling), count - stops.total()
    return StoppingTrials(rule, dict(sorted(stops.items())), undecided, sum(failed), sum(wrong))


def _trial(
    doubling: Doubling, optimum: Rational | None, seed: Seed
) -> tuple[str | None, bool, bool]:
    """One run: its N in hexadecimal, whether its certificate is false, and whether any bound is.

    N is None if the run reached the cap.
    """
    true, wrong = cast(Model, doubling.source), False
    for done in doubling.rounds(seed):
        grade = Grade.of(true, done.plan and done.plan.policy, optimum, doubling.epsilon)
        wrong |= not _bounds_hold(true, done, grade, optimum)
    if not done.bounds.certified_optimal:
        return None, False, wrong
    return hex(done.samples), not grade.epsilon_optimal, wrong


def _bounds_hold(true: Model, done: Round, grade: Grade, optimum: Rational | None) -> bool:
    bounds = done.bounds
    if optimum is not None and true.sign * optimum > true.sign * bounds.optimum:
        return False
    if grade.value is None or bounds.value is None:
        return True
    costs = zip(true.signs[1:], grade.costs, bounds.costs, strict=True)
    within = all(sign * cost <= sign * bound for sign, cost, bound in costs)
    return within and true.sign * grade.value >= true.sign * bounds.value
