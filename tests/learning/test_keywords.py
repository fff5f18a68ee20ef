import inspect
import math
import pydoc
from dataclasses import fields

import pytest

import exactcmdp
from exactcmdp import InputError, Rational, learn, learning_curve
from exactcmdp.examples import example1
from exactcmdp.learning.algorithm import prepare
from exactcmdp.learning.run import revised
from exactcmdp.learning.settings import Keywords, RunKeywords, Settings
from exactcmdp.trials import Runner

TAKE_SETTINGS = ["learn", "perturb", "learning_curve", "precision", "failure_rates"]


@pytest.mark.parametrize("name", TAKE_SETTINGS)
def test_help_shows_each_keyword_with_its_type_and_default(name):
    text = pydoc.plain(pydoc.render_doc(getattr(exactcmdp, name)))
    assert "epsilon: 'Number' = '1/10'" in " ".join(text.split())
    assert "**" not in text and "The margin ζ" in text


@pytest.mark.parametrize("name", TAKE_SETTINGS)
@pytest.mark.parametrize("caught", [InputError, TypeError])
def test_a_misspelt_keyword_is_named(name, caught):
    needed = {"trials": 1} if name in ("learning_curve", "failure_rates") else {}
    with pytest.raises(caught, match=rf"^{name} has no keyword 'epsilom' .did you mean 'epsilon'"):
        getattr(exactcmdp, name)(example1(2), epsilom=1, **needed)


def test_type_checkers_see_the_keywords_that_exist():
    assert set(Keywords.__annotations__) == {field.name for field in fields(Settings)}
    assert {"source", *RunKeywords.__annotations__} == set(inspect.signature(prepare).parameters)


def bonus(model, constants, rng):
    for row in model.rows(per_step=True):
        yield row._replace(cost=row.cost + Rational(1, math.isqrt(constants.N)))


def test_a_bonus_shrinks_with_the_samples_that_were_drawn():
    # At N = 10⁴ the bonus holds back 2/100, at least four standard deviations of a cost.
    options = {"perturbation": bonus, "b_prime": "B", "alpha": 0, "theta": "exact"}
    curve = learning_curve(example1(4), trials=40, samples=10**4, runner=Runner(1), **options)
    assert curve.rows[0].failures == 0
    first = next(learn(example1(4), samples=100, **options).model.rows())
    assert first.cost == Rational(1, 10)


def test_only_campaigns_whose_results_changed_get_a_new_revision():
    own, paper = (prepare(example1(2), perturbation=x).parameters for x in (bonus, None))
    assert [revised(1, N, own) for N in (7, None, own.N)] == [2, 1, 1]
    assert revised(1, 7, paper) == 1
