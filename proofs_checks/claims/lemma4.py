"""Lemma 4: the estimates concentrate along every optimal value vector."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from flint import arb, fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.examples import example1
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.run import StagedRun
from exactcmdp.model import Distribution, Model, build_model
from exactcmdp.planning.evaluation import value_vectors
from proofs_checks.draws import DELTA, PRINTED, Draw, Setting, epsilon3
from proofs_checks.evidence import Finding, Slip
from proofs_checks.facts import Comparison, ball, exceeds
from proofs_checks.families import COARSE, EXAMPLE_1, LEVEL
from proofs_checks.lab import Control, Lab, under_both_constants
from proofs_checks.values import optimal_policies

# At ε = 1/10 the printed N is 1, and the bounds are too wide for anything to break them.
_FAMILIES = [replace(f, epsilon=Fraction(1, 10**4)) for f in (COARSE, LEVEL, EXAMPLE_1)]


def _mean(row: Distribution, vector: Sequence[fmpq]) -> fmpq:
    return (
        sum((w * vector[s] for s, w in zip(row.successors, row.weights, strict=True)), fmpq(0))
        / row.total
    )


def events(true: Model, estimated: Model, perturbed: Model, chosen: Parameters) -> list[bool]:
    """Whether (4), (5) and (6) hold at each step."""
    assert not true.smoothing, "the rows below are the whole transitions"
    H = true.horizon
    epsilon1 = epsilon3(chosen) / (10 * H)

    def rate() -> arb:
        return -ball(chosen.delta1).log() / chosen.N

    def payoff_radius() -> arb:
        return 4 * rate().sqrt()

    def transition_radius(variance: fmpq) -> arb:
        spread = 4 * (ball(variance) * rate()).sqrt() + 8 * (ball(epsilon1) * rate()).sqrt()
        return spread + 4 * H * rate() + 2 * ball(epsilon1)

    vectors: dict[int, set[tuple[Fraction, ...]]] = {step: set() for step in range(2, H + 1)}
    for policy in optimal_policies(perturbed):
        values = value_vectors(perturbed, policy)
        for step, found in vectors.items():
            by_state = (values[step, state] for state in true.layers[step - 1].states)
            found.update(zip(*by_state, strict=True))

    def within(step: int) -> Iterator[bool]:
        layer, seen = true.layers[step - 1], estimated.layers[step - 1]
        columns = zip((layer.reward, *layer.costs), (seen.reward, *seen.costs), strict=True)
        rows = range(len(layer.actions))
        error = max(abs(column[row] - other[row]) for column, other in columns for row in rows)
        yield not exceeds(error, payoff_radius)
        for entries in vectors.get(step + 1, ()):
            v = [to_fmpq(x) for x in entries]
            squares = [x * x for x in v]
            for row, sampled in zip(layer.transitions or (), seen.transitions or (), strict=True):
                mean = _mean(row, v)
                if error := abs(_mean(sampled, v) - mean):
                    variance = _mean(row, squares) - mean**2
                    yield not exceeds(error, partial(transition_radius, variance))

    return [all(within(step)) for step in range(1, H + 1)]


def _fails(combine: Callable[[Iterable[bool]], bool], draw: Draw) -> bool:
    return not combine(events(draw.true, draw.estimated, draw.perturbed, draw.chosen))


def _union_is_too_weak() -> Slip:
    true, epsilon = example1(2), _FAMILIES[0].epsilon
    chosen = PRINTED.parameters(true, epsilon)
    skewed = (row._replace(next={"s1": 1}) if row.step == 1 else row for row in true.rows())

    def steps_outside(estimated: Model) -> int:
        run = StagedRun(true, chosen).but(estimate=estimated)
        return events(true, estimated, run.perturbed, chosen).count(False)

    outside = steps_outside(
        build_model(skewed, horizon=2, initial=true.initial, budget=true.budget)
    )
    return Slip(
        "The paper joins the steps' events by ∪, but its proof bounds their intersection, and "
        "Lemma 7 uses every step. Take Example 1 with S = 2 and ε = 1/10000, and samples that all "
        "go to one state. They are in the union.",
        premises=[Comparison("steps whose bounds hold", true.horizon - outside, "≥", 1)],
        conclusion=Comparison("steps whose bounds fail", outside, "≤", 0),
        control=Comparison("with the true frequencies", steps_outside(true), "≤", 0),
        meaning="The paper writes ∪ for ∩, which is true but weaker than what Lemma 7 uses.",
    )


def _examine(statement: str, setting: Setting, lab: Lab) -> Finding:
    combine = any if setting == PRINTED else all
    # Example 1's rewards are seen exactly, so only (4) can fail there, and only at step 1.
    starved = _FAMILIES[:1] if combine is any else _FAMILIES[::2]
    controls = (Control("3 samples for N", f, replace(setting, samples=3)) for f in starved)
    setup = (
        "Each trial samples and perturbs a model at ε = 1/10000, lists the value vectors of all "
        "its optimal policies, and tests (4), (5) and (6) on every row. Roots and logarithms are "
        "enclosed in balls until each comparison is decided."
    )
    fails = partial(_fails, combine)
    trials = lab.experiment(setup, fails, _FAMILIES, setting, *controls, allowed=2 * DELTA)
    return Finding(statement, [trials, _union_is_too_weak()] if combine is any else [trials])


CLAIMS = (
    under_both_constants(
        "lemma4",
        "Lemma 4: the estimates concentrate",
        _examine,
        "With probability 1 − 2δ, the estimated rewards, costs and transitions are within the "
        "bounds (4) to (6), along every optimal value vector, at some step.",
        "The same at every step (∩ for ∪), with the repaired constants. The proof needs "
        "Bernstein's inequality with the true variance; Lemma 9 has the sample variance.",
    ),
)
