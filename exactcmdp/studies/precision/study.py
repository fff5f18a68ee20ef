"""Which θ to try, and the study of one model."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from exactcmdp.breakpoints.sweep import smallest_breakpoint_gap
from exactcmdp.display import describe
from exactcmdp.errors import InputError, located
from exactcmdp.learning.constants import parameters, require_constrained
from exactcmdp.learning.empirical import to_samples
from exactcmdp.learning.run import StagedRun
from exactcmdp.learning.seeds import Seed
from exactcmdp.learning.theta import rounding_bound, to_theta
from exactcmdp.model import Model
from exactcmdp.progress import track
from exactcmdp.rationals import Number, Rational, to_count, to_fmpq, to_rational
from exactcmdp.studies.lemma_rates import FailureCount, Verdicts, verdicts_of
from exactcmdp.studies.precision.floats import FLOAT32, FLOAT64
from exactcmdp.studies.precision.grading import Grader, rounded_runs
from exactcmdp.studies.precision.printed_rule import broken_row
from exactcmdp.studies.precision.results import PrecisionStudy
from exactcmdp.studies.precision.runs import STAGES, Margins, RoundedRun, Run
from exactcmdp.trials import Runner

DEFAULT_BITS = (1, 2, 4, 7, 10, 14, 20, 30, 40)
MAX_BITS = 1_000_000
MAX_THETAS = 1_000

_LABEL = "precision"
_Run = TypeVar("_Run", bound=Run)


def precision(
    model: Model,
    *,
    bits: int | Iterable[int] | None = None,
    thetas: Number | Iterable[Number] | None = None,
    samples: Number = "exact",
    rewards: str = "exact",
    trials: int | None = None,
    seed: Seed = 0,
    runner: Runner | None = None,
    **settings: Any,
) -> PrecisionStudy:
    """Run Algorithm 1 at each θ, rounding before the perturbation and after it.

    `bits` gives θ = 2⁻ᵇ, and `thetas` any positive rationals. With neither, the bits rise until
    both stages work or θ is far below v. All θ share one draw of the samples and the noise;
    `trials` adds that many fresh draws, for the rate at which the lemmas fail. The other keywords
    are those of `Settings`.

    >>> from exactcmdp.examples import example1
    >>> study = precision(example1(2), bits=[7, 30])
    >>> [(row.bits, row.stage) for row in study.rows if not row.lemma1]
    [(7, 'after')]
    >>> study.recommended["before"].bits, study.recommended["after"].bits
    (7, 30)
    """
    require_constrained(model, "precision")
    model.require_one_constraint("precision")
    (budget,) = model.require_budgets()
    asked = None if bits is None and thetas is None else _asked_thetas(bits, thetas)
    with located("trials"):
        count = None if trials is None else to_count(trials, least=1)
    chosen = parameters(model, **settings)
    N = to_samples(samples, chosen.N)
    template = StagedRun(model, chosen, N, rewards)
    run = template.but(seed=seed, optimum=template.optimum)
    grader, margins = Grader(run), _margins(run, budget)
    rows = _default_rows(grader, margins) if asked is None else _rows(grader, asked)
    tried = list(dict.fromkeys(row.theta for row in rows))
    unrounded = grader.unrounded
    if count is not None:
        trial, identity = partial(_trial, template, tried), (_LABEL, 1, template, tried)
        verdicts = (runner or Runner()).run(
            trial, count, seed=seed, label=_LABEL, identity=identity
        )
        first, *others = zip(*verdicts, strict=True)
        unrounded, rows = _with_rates(unrounded, first), list(map(_with_rates, rows, others))
    return PrecisionStudy(
        rows=tuple(rows),
        unrounded=unrounded,
        floats=(grader.cast(FLOAT32), grader.cast(FLOAT64), grader.highs()),
        margins=margins,
        printed_rule=broken_row(run.estimate, tried),
        parameters=run.parameters,
        samples=N,
        optimum=run.optimum,
        row_count=sum(len(layer.actions) for layer in model.layers),
    )


def _listed(given: object) -> list[object]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [] if given is None else [given]
    return list(islice(given, MAX_THETAS + 1))


def _power(bits: object) -> Rational:
    with located("bits"):
        b = to_count(bits)
        if b > MAX_BITS:
            raise InputError(f"{describe(b)} is past the limit of {MAX_BITS:,}")
    return Rational(1, 1 << b)


def _asked_thetas(bits: object, thetas: object) -> list[Rational]:
    asked = [*map(_power, _listed(bits)), *map(to_theta, _listed(thetas))]
    if not 1 <= len(asked) <= MAX_THETAS:
        raise InputError(f"give at least one θ, and at most {MAX_THETAS:,}")
    return sorted(set(asked), reverse=True)


def _rows(grader: Grader, thetas: Iterable[Rational]) -> list[RoundedRun]:
    return [row for theta in track(list(thetas), "each θ") for row in grader.rounded(theta)]


def _default_rows(grader: Grader, margins: Margins) -> list[RoundedRun]:
    """The budget's margin needs `safe_bits` at most. The noise may need as many as v has."""
    b = max(DEFAULT_BITS[-1], margins.safe_bits)
    rows = _rows(grader, map(_power, sorted({*DEFAULT_BITS, b})))
    last = min(MAX_BITS, 2 * max(b, int(1 / margins.v).bit_length()))
    while b < last and not grader.unrounded.faults and any(r.faults for r in rows[-len(STAGES) :]):
        b = min(2 * b, last)
        rows += _rows(grader, [_power(b)])
    return rows


def _margins(run: StagedRun, budget: Rational) -> Margins:
    chosen = run.parameters
    margin = abs(to_fmpq(budget) - to_fmpq(chosen.budget))

    def is_safe(bits: int) -> bool:
        theta = _power(bits)
        return 2 * (to_fmpq(rounding_bound(run.perturbed, theta)) + to_fmpq(theta)) <= margin

    # Unlike the measured error, the bound only falls as θ does.
    enough = 32
    while not is_safe(enough):
        enough *= 2
    return Margins(
        smallest_gap=smallest_breakpoint_gap(run.perturbed),
        unperturbed_gap=smallest_breakpoint_gap(run.estimate),
        v=chosen.v,
        largest_noise=to_rational(to_fmpq(chosen.v) * chosen.K),
        budget_margin=to_rational(margin),
        safe_bits=bisect_left(range(enough), True, key=is_safe),
    )


def _trial(template: StagedRun, thetas: Sequence[Rational], seed: Seed) -> list[Verdicts]:
    run = template.but(seed=seed)
    rounded = (other for theta in thetas for other in rounded_runs(run, theta).values())
    return [verdicts_of(each.perturbed) for each in chain([run], rounded)]


def _with_rates(run: _Run, verdicts: Sequence[Any]) -> _Run:
    first, second = map(FailureCount.of, zip(*verdicts, strict=True))
    return replace(run, lemma1_trials=first, lemma2_trials=second)
