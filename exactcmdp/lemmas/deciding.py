"""Lemmas 1 and 2, decided over all of [0, 1] from the sweep.

Whatever is optimal inside a piece is optimal at both of its ends. So the sweep's points, 0 and 1
among them, hold the most optimal policies and every value vector.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.breakpoints.at_weight import ties_at
from exactcmdp.breakpoints.sweep.points import Ties
from exactcmdp.breakpoints.sweep.windows import Stop, Sweep
from exactcmdp.errors import InputError
from exactcmdp.lemmas.chains import Chain, Incomparable, order_at
from exactcmdp.lemmas.verdicts import Lemma1, Lemma2, LemmaCheck, Method, Witness
from exactcmdp.lemmas.witnesses import crossed_entries, endings, named_ties, tied_policies
from exactcmdp.model import Model, require_horizon
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.greedy import Planner
from exactcmdp.planning.steps import Indexes, steps_of
from exactcmdp.policy import Policy
from exactcmdp.support import progress

# By default, vectors are compared entry by entry while points × rows × (1 + bits/1,000) is at most:
_ENTRYWISE_WORK = 20_000


def check(
    model: Model, *, entrywise: bool | None = None, verdicts_only: bool = False
) -> LemmaCheck:
    """Decide Lemmas 1 and 2 for this model as it stands, with a witness for each that fails.

    With `entrywise`, the default for small models, Lemma 2 is decided by comparing all the exact
    vectors, and leans on no part of its proof. With `verdicts_only`, the check may stop once both
    lemmas are refuted, and the counts that it did not find are None. With several constraints, a
    point of the simplex takes the place of λ.

    >>> from exactcmdp import Row, build_model
    >>> arms = [Row("s", "go", 1, 1, {"s": 1}), Row("s", "wait", 0, 0, {"s": 1})]
    >>> check(build_model(arms, horizon=3, initial="s")).lemma1
    Lemma1(holds=False, max_optimal_policies=8, witness=<Witness at λ = 1/2: 3 ties>)
    """
    require_horizon(model, "check")
    if len(model.constraints) > 1:
        if entrywise is False:
            raise InputError("entrywise: with several constraints, vectors are always compared")
        from exactcmdp.lemmas.cell_check import check_cells

        return check_cells(model, verdicts_only=verdicts_only)
    model.require_one_constraint("check")
    if verdicts_only and (refuted := _refuted_early(model)):
        return refuted
    return decide(Sweep(model, "check", balanced=True), entrywise=entrywise)


def decide(sweep: Sweep, *, entrywise: bool | None = None) -> LemmaCheck:
    """`check`, for a model that is swept already."""
    if entrywise is None:
        rows = sum(len(layer.actions) for layer in sweep.model.layers)
        work = len(sweep.points) * rows * (1 + sweep.valuations.bits(0) // 1000)
        entrywise = work <= _ENTRYWISE_WORK
    return LemmaCheck(_lemma1(sweep), _lemma2(sweep, entrywise), len(sweep.points) - 2)


def _refuted_early(model: Model) -> LemmaCheck | None:
    """Try to refute both lemmas by sweeping only the model's last steps. None if that fails.

    Earlier steps change nothing in later ones. So two policies that are incomparable there stay
    incomparable in the whole model, and one induction at their λ completes the witnesses. They
    refute Lemma 1 too: two policies that differ at one (step, state) alone are comparable.
    """
    for ending in endings(model):
        found = _lemma2(Sweep(ending, "check", balanced=True), entrywise=False).witness
        if found:
            planner = Planner(model.canonical())
            base, ties = ties_at(planner, (found.lambda_, 1 - found.lambda_))
            order = order_at(planner.valuations, base, ties)
            assert isinstance(order, Incomparable)
            second = _against_lemma2(model, found.lambda_, ties, base, order)
            first = replace(second, policies=_three_policies(model, base, ties), crossing=None)
            return LemmaCheck(Lemma1(False, None, first), Lemma2(False, second, "entrywise"), None)
    return None


def _policies(model: Model, choices: Sequence[Sequence[Indexes]]) -> tuple[Policy, ...]:
    return tuple(Policy.from_rows(model, (rows.tolist() for rows in each)) for each in choices)


def _three_policies(model: Model, base: Sequence[Indexes], ties: Ties) -> tuple[Policy, ...]:
    return _policies(model, tied_policies(base, ties, 3))


def _against_lemma2(
    model: Model, lambda_: Rational, ties: Ties, base: Sequence[Indexes], pair: Incomparable
) -> Witness:
    choices = pair.first.choices(base), pair.second.choices(base)
    crossing = crossed_entries(model, *choices, columns=(0, 1))
    return Witness(lambda_, named_ties(model, ties), _policies(model, choices), crossing)


def _lemma1(sweep: Sweep) -> Lemma1:
    most = max(stop.optimal_policies for stop in sweep.stops())
    if most <= 2:  # the count is a product of tie sizes, so two policies differ at one pair
        return Lemma1(True, most, None)
    stop = next(stop for stop in sweep.stops() if stop.optimal_policies == most)
    policies = _three_policies(sweep.model, sweep.schedule.choices(stop.piece), stop.ties)
    ties = named_ties(sweep.model, stop.ties)
    return Lemma1(False, most, Witness(sweep.lambda_at(stop.point), ties, policies))


def _lemma2(sweep: Sweep, entrywise: bool) -> Lemma2:
    undecided = False
    ways: set[Method] = set()
    previous: Chain | None = None
    # Alike states may settle a tie differently, so vectors are built in the model itself.
    model = sweep.quotient.original
    backup = cache(lambda: ExactBackup(steps_of(model), model.smoothing))
    for stop in progress.track(sweep.stops(), "Lemma 2", len(sweep.points)):
        if not entrywise and _is_ordered_by_algebra(stop):
            ways.add("algebra")
            continue
        ways.add("entrywise")
        base = sweep.schedule.choices(stop.piece)
        order = order_at(backup(), base, stop.ties)
        if previous and isinstance(order, Chain) and not previous.greatest.below(order.least):
            order = Incomparable(previous.greatest, order.least)
        if isinstance(order, Incomparable):
            lambda_ = sweep.lambda_at(stop.point)
            witness = _against_lemma2(sweep.model, lambda_, stop.ties, base, order)
            return Lemma2(False, witness, "entrywise")
        undecided, previous = undecided or order is None, order
    if undecided:
        return Lemma2(None, None)
    return Lemma2(True, None, ways.pop() if len(ways) == 1 else "mixed")


def _is_ordered_by_algebra(stop: Stop) -> bool:
    """Whether this point's vectors are ordered whatever their values. Lemma 1 implies it.

    Suppose that one state alone changes its optimal rows. Two rows that tie there have ΔC = λ·ΔT
    and ΔR = (1−λ)·ΔT, which have one sign. The vectors differ by these times the probability of
    reaching that state, so they are ordered. Other states may be tied too, but if their rows tie
    on both sides of the point, they have equal values and add no vector. At λ = 0 and λ = 1 there
    is one side only, so every tie is counted.
    """
    if stop.point.crossing:
        return stop.changed_pairs == 1
    return len(stop.ties) <= 1 or all(event.at == event.after for event in stop.point.events)
