"""Example 1, on which the paper says that the method without perturbation must fail."""

import itertools
from collections.abc import Callable, Iterator
from fractions import Fraction

from exactcmdp.examples import example1
from exactcmdp.learning.run import StagedRun
from exactcmdp.lp import solve
from exactcmdp.model import Model, build_model
from exactcmdp.planning.evaluation import totals
from exactcmdp.policy import Policy
from proofs_checks.draws import DELTA, PRINTED
from proofs_checks.evidence import Counterexample, Finding, Replay, Tally, Trials
from proofs_checks.example1 import compare_oracles, extreme_policies
from proofs_checks.facts import Comparison
from proofs_checks.families import EXAMPLE_1
from proofs_checks.lab import Claim, Lab
from proofs_checks.noise import probability

_FEW_STATES, _FEW_SAMPLES = 3, 2  # few enough to list every outcome
_STATES, _SAMPLES = 128, 4_000_000
_LEAST_TRIALS = 3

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


def _estimates(true: Model, budget: Fraction) -> Iterator[Model]:
    """The estimate from each of the equally likely sequences of samples."""
    rows, states = list(true.rows()), true.layers[1].states
    sequences = list(itertools.product(states, repeat=_FEW_SAMPLES))
    for drawn in itertools.product(sequences, repeat=2):
        first = [
            row._replace(next={s: Fraction(seen.count(s), _FEW_SAMPLES) for s in states})
            for row, seen in zip(rows[:2], drawn, strict=True)
        ]
        yield build_model(first + rows[2:], horizon=2, initial=true.initial, budget=budget)


def _printed(_: Lab) -> Finding:
    true = example1(_FEW_STATES)
    chosen = PRINTED.parameters(true, EXAMPLE_1.epsilon)
    (budget,) = chosen.budgets
    choices = {(2, state): {"a1": budget, "a2": 1 - budget} for state in true.layers[1].states}
    even = Policy({(1, "start"): "a1", **choices})
    estimates = list(_estimates(true, budget))

    def failure_probability(oracle: Callable[[Model], Policy]) -> Fraction:
        runs = (StagedRun(true, chosen).but(policy=oracle(estimate)) for estimate in estimates)
        return probability(lambda run: not run.grade.epsilon_optimal, runs)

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
        conclusion=Comparison(
            "one oracle's failure probability", failure_probability(lambda _: even), ">", DELTA, "δ"
        ),
        control=Comparison("the worst oracle's", failure_probability(worst), ">", DELTA, "δ"),
        replay=Replay.of("example1", _REPLAY.format(budget=budget), true=true),
    )
    return Finding(
        "Without the perturbation, the plug-in method is bound to fail on Example 1, whichever "
        "optimal solution the oracle returns.",
        [witness],
    )


def _repaired(lab: Lab) -> Finding:
    found = compare_oracles(
        _STATES,
        _SAMPLES,
        trials=max(lab.trials // 2, _LEAST_TRIALS),
        oracles=("worst", "lowest-index"),
        seed=lab.seed,
        runner=lab.runner,
    )

    def tally(name: str, oracle: str, perturbation: str, *, should_fail: bool) -> Tally:
        row = found.row(oracle, perturbation)
        return Tally(name, row.trials, row.trials - row.failures if should_fail else row.failures)

    sizes = f"S = {_STATES}, N = {_SAMPLES:,}, ε = 1/10 and ζ = 1/4"
    adversary = Trials(
        f"Without the perturbation, at {sizes}. The worst oracle spends the budget on the states "
        "that were sampled least. The claim fails in a trial where the oracle succeeds.",
        allowed=DELTA,
        families=[tally("the worst oracle succeeds", "worst", "none", should_fail=True)],
        controls=[
            tally("the lowest-index oracle succeeds", "lowest-index", "none", should_fail=True)
        ],
    )
    cure = Trials(
        "With the perturbation, on the same samples. A trial fails if the policy is over the "
        "budget or more than ε short.",
        allowed=DELTA,
        families=[
            tally(f"the {oracle} oracle", oracle, "repaired", should_fail=False)
            for oracle in ("worst", "lowest-index")
        ],
        controls=[tally("the printed perturbation", "worst", "printed", should_fail=False)],
    )
    return Finding(
        "Without the perturbation an adversarial oracle fails, at an N where the repaired "
        "perturbation makes every oracle succeed.",
        [adversary, cure],
    )


CLAIMS = (Claim("example1", "Example 1: no perturbation, sure failure", _printed, _repaired),)
