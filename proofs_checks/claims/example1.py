"""Example 1, on which the paper says that the method fails without the perturbation."""

from collections.abc import Callable

from exactcmdp.examples import example1
from exactcmdp.learning.run import StagedRun
from exactcmdp.model import Model
from exactcmdp.planning.evaluation import totals
from exactcmdp.policy import Policy
from exactcmdp.solving.finite.methods import solve
from exactcmdp.trials import Runner
from proofs_checks.draws import DELTA, PRINTED
from proofs_checks.evidence import Counterexample, Failures, Finding, Replay, Tally, Trials
from proofs_checks.example1 import OracleComparison, compare_oracles, extreme_policies
from proofs_checks.facts import Comparison
from proofs_checks.families import EXAMPLE_1, every_estimate
from proofs_checks.lab import Claim, Lab
from proofs_checks.noise import probability

_FEW_STATES, _FEW_SAMPLES = 3, 2  # few enough to list every outcome

# (S, N, oracles, perturbations). In the first regime every state is sampled, and in the second
# most are not.
_SAMPLED = 128, 4_000_000, ("worst", "lowest-index"), ("none", "printed", "repaired")
_UNSAMPLED = 200, 20, ("structured", "lowest-index"), ("none",)
_UNSAMPLED_PERTURBED = 200, 20, ("structured",), ("repaired",)
Regime = tuple[int, int, tuple[str, ...], tuple[str, ...]]

_SETUP = (
    "Each trial samples Example 1, with ε = 1/10 and ζ = 1/4. It fails if the oracle's policy is "
    "over the true budget or more than ε short."
)

_REPLAY = """\
budget = Fraction("{budget}")
even = {{(2, state): {{"a1": budget, "a2": 1 - budget}} for state in ("s1", "s2", "s3")}}
even[1, "start"] = "a1"

# Whatever the samples are, this policy solves the unperturbed LP…
for seed in range(20):
    run = exactcmdp.learn(true, samples=2, perturb=False, seed=seed)
    believed = exactcmdp.evaluate(run.model, even)
    assert believed.feasible and believed.value == believed.optimum

# …and it is feasible and ε-optimal in the true model.
grade = exactcmdp.evaluate(true, even)
print("true value:", grade.value, "true cost:", grade.cost)
assert grade.feasible and grade.value >= grade.optimum - Fraction(1, 10)
"""


def _compare(regime: Regime, trials: int, seed: int, runner: Runner) -> OracleComparison:
    S, N, oracles, perturbations = regime
    return compare_oracles(
        S, N, trials=trials, oracles=oracles, perturbations=perturbations, seed=seed, runner=runner
    )


def compared(lab: Lab, regime: Regime = _SAMPLED) -> OracleComparison:
    """The oracles' trials in one regime, run once for both claims and the report's figure."""
    return lab.once(_compare, regime, lab.trials, lab.seed, lab.runner)


def _tally(lab: Lab, oracle: str, perturbation: str = "none", regime: Regime = _SAMPLED) -> Tally:
    row = compared(lab, regime).row(oracle, perturbation)
    noise = "no" if perturbation == "none" else f"the {perturbation}"
    name = f"the {oracle} oracle with {noise} perturbation, S = {regime[0]} and N = {regime[1]:,}"
    return Tally(name, row.trials, row.failures)


def _can_fail(lab: Lab) -> Finding:
    worst = _tally(lab, "worst")
    ordinary = [_tally(lab, oracle, regime=_UNSAMPLED) for oracle in _UNSAMPLED[2]]
    perturbed = _tally(lab, "structured", "repaired", _UNSAMPLED_PERTURBED)
    failures = Failures(
        f"{_SETUP} The worst oracle spends the budget on the states that were sampled least. An "
        "ordinary oracle overspends through its default action at states that were never sampled.",
        allowed=DELTA,
        families=[worst, *ordinary],
        controls=[_tally(lab, "lowest-index")],
        meaning="Without the perturbation the method does fail on Example 1: the worst oracle in "
        f"{worst.failures:,} of {worst.trials:,} trials at N = {_SAMPLED[1]:,}. Ordinary "
        f"oracles fail at S = {_UNSAMPLED[0]} and N = {_UNSAMPLED[1]}, but on those few samples "
        f"the perturbed method fails {perturbed.failures:,} of {perturbed.trials:,} trials too.",
    )
    return Finding(
        "Without the perturbation, the plug-in method can fail on Example 1: for some S, N and "
        "oracle, it fails more often than δ.",
        [failures],
    )


def _cured(lab: Lab) -> Finding:
    cure = Trials(
        f"{_SETUP} The samples are those on which the unperturbed worst oracle was tried.",
        allowed=DELTA,
        families=[_tally(lab, oracle, "repaired") for oracle in _SAMPLED[2]],
        controls=[_tally(lab, "worst", "printed")],
    )
    return Finding(
        f"At S = {_SAMPLED[0]} and N = {_SAMPLED[1]:,}, the repaired perturbation makes even the "
        "worst oracle succeed with probability 1 − δ.",
        [cure],
    )


def _always_fails(_: Lab) -> Finding:
    true = example1(_FEW_STATES)
    chosen = PRINTED.parameters(true, EXAMPLE_1.epsilon)
    (budget,) = chosen.budgets
    choices = {(2, state): {"a1": budget, "a2": 1 - budget} for state in true.layers[1].states}
    even = Policy({(1, "start"): "a1", **choices})
    estimates = [e.with_budget(budget) for e in every_estimate(true, _FEW_SAMPLES)]

    def failing(name: str, oracle: Callable[[Model], Policy]) -> Comparison:
        runs = (StagedRun(true, chosen).but(policy=oracle(estimate)) for estimate in estimates)
        found = probability(lambda run: not run.grade.epsilon_optimal, runs)
        return Comparison(f"{name} failure probability", found, ">", DELTA, "δ")

    def worst(estimate: Model) -> Policy:
        extremes = extreme_policies(estimate)
        assert extremes is not None
        return extremes[0]

    solved = sum(totals(e, even) == (solve(e).value, budget) for e in estimates)
    witness = Counterexample(
        "An oracle may return the policy that plays the costly action with probability B′ in every "
        f"state. All {len(estimates)} outcomes of N = {_FEW_SAMPLES} samples are listed, with "
        f"S = {_FEW_STATES}, ε = 1/10 and ζ = 1/4. The policy ignores the samples, so no other S "
        "or N would differ.",
        premises=[Comparison("outcomes whose LP it solves", solved, "=", len(estimates), "listed")],
        conclusion=failing("one oracle's", lambda _: even),
        control=failing("the worst oracle's", worst),
        replay=Replay.of("example1.always", _REPLAY.format(budget=budget), true=true),
        meaning="An oracle that spreads the budget evenly over the states never fails.",
    )
    return Finding(
        "Without the perturbation, the plug-in method is bound to fail on Example 1, whichever "
        "optimal solution the oracle returns. This is the introduction's “guaranteed to fail”.",
        [witness],
    )


def _depends_on_the_oracle(lab: Lab) -> Finding:
    trials = Trials(
        _SETUP, DELTA, families=[_tally(lab, "lowest-index")], controls=[_tally(lab, "worst")]
    )
    return Finding(
        "Whether it fails depends on the oracle. Where the worst one does, an ordinary one can "
        "succeed with probability 1 − δ on the same samples.",
        [trials],
    )


CLAIMS = (
    Claim("example1", "Example 1: the unperturbed method can fail", _can_fail, _cured),
    Claim(
        "example1.always",
        "The strong reading of Example 1: every oracle fails",
        _always_fails,
        _depends_on_the_oracle,
    ),
)
