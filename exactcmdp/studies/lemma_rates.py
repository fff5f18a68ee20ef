"""How often Lemmas 1 and 2 fail, over draws of the perturbation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from exactcmdp.display import exact_text
from exactcmdp.errors import located
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.perturbation import perturb_with
from exactcmdp.learning.seeds import Seed
from exactcmdp.lemmas import check
from exactcmdp.model import Model
from exactcmdp.rationals import to_count
from exactcmdp.trials.batch import trial_seed
from exactcmdp.trials.runner import Runner
from exactcmdp.trials.statistics import CONFIDENCE, Interval, clopper_pearson

_LABEL = "check"
_NAMED_TRIALS = 10


@dataclass(frozen=True)
class FailureCount:
    """One claim over many trials. Only the first few failed and undecided trials are named."""

    trials: int
    failures: int
    undecided: int
    failed_trials: tuple[int, ...]
    undecided_trials: tuple[int, ...]

    @classmethod
    def of(cls, holds: Sequence[bool | None]) -> "FailureCount":
        failed = [i for i, verdict in enumerate(holds) if verdict is False]
        undecided = [i for i, verdict in enumerate(holds) if verdict is None]
        named = tuple(failed[:_NAMED_TRIALS]), tuple(undecided[:_NAMED_TRIALS])
        return cls(len(holds), len(failed), len(undecided), *named)

    @property
    def interval(self) -> Interval:
        """Bounds on the failure rate that hold whichever way the undecided trials would go."""
        return Interval(
            clopper_pearson(self.failures, self.trials).lower,
            clopper_pearson(self.failures + self.undecided, self.trials).upper,
        )

    def to_json(self) -> dict[str, object]:
        lower, upper = self.interval
        return {
            "failures": self.failures,
            "undecided": self.undecided,
            "rate": {"lower": str(lower), "upper": str(upper), "confidence": str(CONFIDENCE)},
            "failed_trials": list(self.failed_trials),
            "undecided_trials": list(self.undecided_trials),
        }


@dataclass(frozen=True)
class LemmaRates:
    parameters: Parameters
    lemma1: FailureCount
    lemma2: FailureCount

    def to_json(self) -> dict[str, object]:
        return {
            "trials": self.lemma1.trials,
            "K": exact_text(self.parameters.K),
            "lemma1": self.lemma1.to_json(),
            "lemma2": self.lemma2.to_json(),
        }


def lemma_rates(
    model: Model, chosen: Parameters, trials: int, *, seed: Seed = 0, runner: Runner | None = None
) -> LemmaRates:
    """Perturb the model afresh in each trial, and decide both lemmas for every λ.

    With one level of noise every action gets the same, so the ties of Example 1 all stay:

    >>> from exactcmdp.examples import example1
    >>> from exactcmdp.learning.constants import parameters
    >>> lemma_rates(example1(2), parameters(example1(2), grid=1), 20).lemma1.failures
    20
    """
    with located("trials"):
        count = to_count(trials, least=1)
    trial = partial(_trial, model, chosen)
    verdicts = (runner or Runner()).run(trial, count, seed=seed, label=_LABEL)
    return LemmaRates(chosen, *map(FailureCount.of, zip(*verdicts, strict=True)))


def replayed(model: Model, chosen: Parameters, trial: int, *, seed: Seed = 0) -> Model:
    """The perturbed model of one trial of `lemma_rates`. Trials count from 0."""
    with located("trial"):
        number = to_count(trial)
    return perturb_with(model, chosen, trial_seed(seed, _LABEL, number))


def verdicts_of(model: Model) -> tuple[bool, bool | None]:
    """Whether Lemma 1 holds, and whether Lemma 2 does."""
    result = check(model)
    return result.lemma1.holds, result.lemma2.holds


def _trial(model: Model, chosen: Parameters, seed: Seed) -> tuple[bool, bool | None]:
    return verdicts_of(perturb_with(model, chosen, seed))
