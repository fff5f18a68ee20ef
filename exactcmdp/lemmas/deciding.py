"""Lemmas 1 and 2, decided for every λ in [0, 1] from the sweep.

Whatever is optimal inside a piece is optimal at both of its ends. So the sweep's points, 0 and 1
among them, hold the most optimal policies and every value vector.
"""

from collections.abc import Sequence
from functools import cache
from itertools import islice, product

from exactcmdp import progress
from exactcmdp.breakpoints.sweep import Stop, Sweep, total_and_cost
from exactcmdp.lemmas.chains import Chain, Incomparable, order_at
from exactcmdp.lemmas.results import Lemma1, Lemma2, LemmaCheck, Witness
from exactcmdp.model import Model
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.steps import Indexes, steps_of

# Points × rows × 1,000-bit words, up to which every value vector is compared entry by entry.
_ENTRYWISE_WORK = 20_000


def check(model: Model, *, entrywise: bool | None = None) -> LemmaCheck:
    """Decide Lemmas 1 and 2 for this model as it stands, with a witness for each that fails.

    With `entrywise`, the default for small models, Lemma 2 is decided by comparing all the exact
    vectors, and leans on no part of its proof.

    >>> from exactcmdp import Row, build_model
    >>> arms = [Row("s", "go", 1, 1, {"s": 1}), Row("s", "wait", 0, 0, {"s": 1})]
    >>> check(build_model(arms, horizon=3, initial="s")).lemma1
    Lemma1(holds=False, max_optimal_policies=8, witness=<Witness at λ = 1/2: 3 ties>)
    """
    sweep = Sweep(model, "check", balanced=True)
    if entrywise is None:
        rows = sum(len(layer.actions) for layer in model.layers)
        work = len(sweep.points) * rows * (1 + sweep.valuations.bits(0) // 1000)
        entrywise = work <= _ENTRYWISE_WORK
    return LemmaCheck(_lemma1(sweep), _lemma2(sweep, entrywise), len(sweep.points) - 2)


def _witness(sweep: Sweep, stop: Stop, policies: Sequence[Sequence[Indexes]]) -> Witness:
    return Witness(
        sweep.lambda_at(stop.point),
        tuple(sweep.tie(*pair, rows) for pair, rows in sorted(stop.ties.items())),
        tuple(map(sweep.schedule.policy_of, policies)),
    )


def _lemma1(sweep: Sweep) -> Lemma1:
    most = max(stop.optimal_policies for stop in sweep.stops())
    if most <= 2:  # the count is a product of tie sizes, so two policies differ at one pair
        return Lemma1(True, most, None)
    stop = next(stop for stop in sweep.stops() if stop.optimal_policies == most)
    pairs = sorted(stop.ties)[:2]
    policies = []
    for rows in islice(product(*(stop.ties[pair] for pair in pairs)), 3):
        policies.append(sweep.schedule.choices(stop.piece))
        for (h, state), row in zip(pairs, rows, strict=True):
            policies[-1][h][state] = row
    return Lemma1(False, most, _witness(sweep, stop, policies))


def _lemma2(sweep: Sweep, entrywise: bool) -> Lemma2:
    holds: bool | None = True
    previous: Chain | None = None
    # Alike states may settle a tie differently, so vectors are built in the model itself.
    model = sweep.quotient.original
    backup = cache(lambda: ExactBackup(steps_of(model, total_and_cost), model.smoothing))
    for stop in progress.track(sweep.stops(), "Lemma 2", len(sweep.points)):
        if not entrywise and _is_ordered_locally(stop):
            continue
        base = sweep.schedule.choices(stop.piece)
        order = order_at(backup(), base, stop.ties)
        if previous and isinstance(order, Chain) and not previous.greatest.below(order.least):
            order = Incomparable(previous.greatest, order.least)
        if isinstance(order, Incomparable):
            policies = order.first.choices(base), order.second.choices(base)
            return Lemma2(False, _witness(sweep, stop, policies))
        holds, previous = holds if order else None, order
    return Lemma2(holds, None)


def _is_ordered_locally(stop: Stop) -> bool:
    """Whether this point's vectors are proved ordered without computing them.

    Suppose that one state alone changes its optimal rows. Two rows that tie there have ΔC = λ·ΔT
    and ΔR = (1−λ)·ΔT, which have one sign. The vectors differ by these times the probability of
    reaching that state, so they are ordered. A tie that lasts through the point adds no vector.
    """
    point = stop.point
    if point.crossing is None:
        return all(event.at == event.after for event in point.events)
    return stop.changed_pairs == 1
