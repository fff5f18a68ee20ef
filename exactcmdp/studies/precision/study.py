"""Which θ to try, and the study of one model."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import islice
from typing import Unpack

from flint import fmpq

from exactcmdp.arithmetic.rationals import Number, Rational, to_count, to_fmpq, to_rational
from exactcmdp.breakpoints.sweep.windows import smallest_breakpoint_gap
from exactcmdp.errors import InputError, located
from exactcmdp.formats.result_table import require_table, with_table
from exactcmdp.formats.text import PathLike
from exactcmdp.learning.constants import parameters, require_constrained
from exactcmdp.learning.empirical import check_rewards, to_samples
from exactcmdp.learning.formulas import triple_count
from exactcmdp.learning.perturbation import check_noise_size
from exactcmdp.learning.premises import budget_margins
from exactcmdp.learning.run import StagedRun
from exactcmdp.learning.seeds import Seed
from exactcmdp.learning.settings import Keywords, Settings, refuse_unknown, shows_keywords
from exactcmdp.learning.theta import rounding_shift, shape_of, to_theta
from exactcmdp.model import Model
from exactcmdp.solving.finite.methods import solve
from exactcmdp.studies.precision.advice import untried_bits
from exactcmdp.studies.precision.campaigns import with_failure_rates
from exactcmdp.studies.precision.findings import PrecisionStudy
from exactcmdp.studies.precision.floats import FLOAT32, FLOAT64
from exactcmdp.studies.precision.grading import Grader
from exactcmdp.studies.precision.printed_rule import broken_row
from exactcmdp.studies.precision.proof import Proof, Prover, proved_with_sharp_constants
from exactcmdp.studies.precision.runs import STAGES, Margins, RoundedRun, Stage
from exactcmdp.support.display import bit_size, describe
from exactcmdp.support.progress import track
from exactcmdp.trials import Runner

DEFAULT_BITS = (1, 2, 4, 7, 10, 14, 20, 30, 40)
MAX_BITS = 1_000_000
MAX_THETAS = 1_000
MAX_BETWEEN = 200  # the most values of b that trials add to a stage, between those asked for


@shows_keywords(Settings)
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
    table: PathLike | None = None,
    **settings: Unpack[Keywords],
) -> PrecisionStudy:
    """Run Algorithm 1 at each θ, rounding before the perturbation and after it.

    `bits` gives θ = 2⁻ᵇ, and `thetas` any positive rationals. With neither, the bits rise until
    both stages work or θ is far below v. All θ share one draw of the samples and the noise, and
    `trials` adds that many fresh draws.

    A θ is recommended only if it is proved, or if trials show that it fails within δ, and so does
    every finer power of 2 that is not proved. That is for `samples`, or for the theorem's N where
    `samples` is "exact".

    >>> from exactcmdp.examples import example1
    >>> study = precision(example1(3), bits=[7, 30])
    >>> [(row.bits, row.stage) for row in study.rows if not row.lemma1]
    [(7, 'after')]
    >>> study.one_draw["before"].bits, study.recommended["before"]
    (7, Recommendation(theta=1/2048, basis='proved'))
    """
    refuse_unknown(precision, settings)
    require_table(table)
    require_constrained(model, "precision")
    asked = None if bits is None and thetas is None else _asked_thetas(bits, thetas)
    with located("trials"):
        count = None if trials is None else to_count(trials, least=1)
    check_rewards(rewards)
    chosen = parameters(model, **settings)
    check_noise_size(model, bit_size(chosen.v))
    N = to_samples(samples, chosen.N)
    template = StagedRun(model, chosen, N, rewards, seed).but(optimum=solve(model).value)
    # The exact model hides what sampling does: a probability on a tie of the rounding always goes
    # the same way there, and either way in an estimate.
    run, sampled = template.but(), template.but(samples=N or chosen.N)
    grader, margins, prover = Grader(run), _margins(run), Prover(sampled)
    proofs = {stage: prover.proof(stage) for stage in STAGES}
    rows = _default_rows(grader, margins) if asked is None else _rows(grader, asked)
    unrounded, between = grader.unrounded, list[RoundedRun]()
    if count is not None:
        rated = partial(
            with_failure_rates,
            unrounded,
            for_lemmas=template,
            for_grade=sampled,
            count=count,
            runner=runner or Runner(),
        )
        unrounded, rows = rated(rows)
        if between := _rows_between(grader, rows, proofs, chosen.delta):
            _, between = rated(between)
    study = PrecisionStudy(
        rows=tuple(rows),
        unrounded=unrounded,
        floats=(grader.cast(FLOAT32), grader.cast(FLOAT64), grader.highs()),
        margins=margins,
        printed_rule=broken_row(run.estimate, list(dict.fromkeys(row.theta for row in rows))),
        parameters=chosen,
        samples=N,
        optimum=run.optimum,
        row_count=triple_count(model),
        proofs=proofs,
        sharp_theta=None if proofs["before"].theta else proved_with_sharp_constants(sampled),
        between=tuple(between),
    )
    return with_table(study, table)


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


def _rows_between(
    grader: Grader, rows: list[RoundedRun], proofs: Mapping[Stage, Proof], delta: Rational
) -> list[RoundedRun]:
    """Runs at the bits that a recommendation by trials would otherwise skip over."""
    wanted: set[tuple[int | None, Stage]] = set()
    for stage, proof in proofs.items():
        gaps = untried_bits([row for row in rows if row.stage == stage], proof, delta)
        if len(gaps) <= MAX_BETWEEN:
            wanted.update((b, stage) for b in gaps)
    thetas = sorted({_power(b) for b, _ in wanted}, reverse=True)
    return [row for row in _rows(grader, thetas) if (row.bits, row.stage) in wanted]


def _default_rows(grader: Grader, margins: Margins) -> list[RoundedRun]:
    """Try the default bits and `safe_bits`, then double them while the finest θ has a fault.

    The doubling ends at twice the bits of v, where rounding can no longer hurt the noise.
    """
    b = max(DEFAULT_BITS[-1], margins.safe_bits or 0)
    rows = _rows(grader, map(_power, sorted({*DEFAULT_BITS, b})))
    last = min(MAX_BITS, 2 * max(b, int(1 / (margins.v or 1)).bit_length()))
    while b < last and not grader.unrounded.faults and any(r.faults for r in rows[-len(STAGES) :]):
        b = min(2 * b, last)
        rows += _rows(grader, [_power(b)])
    return rows


def _margins(run: StagedRun) -> Margins:
    chosen, has_sweep = run.parameters, len(run.estimate.constraints) == 1
    margin = min(budget_margins(run.estimate, chosen))
    return Margins(
        smallest_gap=smallest_breakpoint_gap(run.perturbed) if has_sweep else None,
        unperturbed_gap=smallest_breakpoint_gap(run.estimate) if has_sweep else None,
        v=chosen.v,
        largest_noise=to_rational(to_fmpq(chosen.v) * chosen.K),
        budget_margin=to_rational(margin),
        safe_bits=_safe_bits(run.perturbed, margin) if margin > 0 else None,
    )


def _safe_bits(model: Model, margin: fmpq) -> int:
    shape, kept = shape_of(model), 1 - to_fmpq(model.smoothing)

    def is_safe(bits: int) -> bool:
        theta = to_fmpq(_power(bits))
        return 2 * (rounding_shift(theta, *shape, kept) + theta) <= margin

    # Unlike the measured error, the bound only falls as θ does.
    enough = 32
    while not is_safe(enough):
        enough *= 2
    return bisect_left(range(enough), True, key=is_safe)
