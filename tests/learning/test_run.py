from fractions import Fraction

import pytest

from exactcmdp import Policy, Rational, Row, build_model
from exactcmdp.examples import example1
from exactcmdp.learning.constants import parameters
from exactcmdp.learning.grade import Grade
from exactcmdp.learning.run import StagedRun

STAGES = ("estimate", "rounded", "perturbed", "solution", "policy", "grade")
INPUTS = {"source": example1(3), "parameters": parameters(example1(3)), "samples": 50}


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"seed": 1}, 0),
        ({"samples": 7}, 0),
        ({"rewards": "bernoulli"}, 0),
        ({"source": example1(3).with_budget("2/5")}, 0),
        ({"theta": Rational(1, 8)}, 1),
        ({"parameters": parameters(example1(3), epsilon="1/2")}, 1),
        ({"noise": [[1, 2], [1, 2, 1, 3, 1, 4]]}, 2),
        ({"oracle": "lowest-index"}, 4),
    ],
)
def test_a_changed_run_is_a_fresh_one_that_keeps_the_earlier_stages(change, kept):
    run = StagedRun(**INPUTS)
    made = [getattr(run, stage) for stage in STAGES]
    changed, fresh = run.but(**change), StagedRun(**INPUTS | change)
    assert all(getattr(changed, stage) == getattr(fresh, stage) for stage in STAGES)
    assert all(
        getattr(changed, stage) is old
        for stage, old in zip(STAGES[:kept], made[:kept], strict=True)
    )


def test_a_replaced_stage_feeds_the_later_ones():
    run = StagedRun(**INPUTS)
    assert run.grade.value is not None
    assert run.but(policy=None).grade.verdict == "no policy"
    assert run.but(estimate=example1(3)).rounded == example1(3).with_budget("399/800")


@pytest.mark.parametrize(
    ("share", "verdict", "overshoot"),
    [
        ("0", "over budget", "1/4"),
        ("1/4", "suboptimal", 0),
        ("2/5", "success", 0),
        ("3/5", "over budget", "1/10"),
    ],
)
def test_a_grade_sees_every_budget_and_its_sense(share, verdict, overshoot):
    rows = [Row("s", "go", 1, {"fuel": 1, "duty": 1}), Row("s", "stay", 0, {"fuel": 0, "duty": 0})]
    model = build_model(rows, horizon=1, initial="s", budget={"fuel": "1/2", "duty": ">=1/4"})
    policy = Policy({(1, "s"): {"go": share, "stay": 1 - Fraction(share)}})
    grade = Grade.of(model, policy, Rational(1, 2), Rational(1, 10))
    assert (grade.verdict, grade.overshoot) == (verdict, Fraction(overshoot))
