"""What only large models use, forced on small ones and set against plain rational arithmetic."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq

from benchmarks import sparse_models
from exactcmdp import Policy, Row, build_model, solve, verify
from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.formats.json_model import model_from_document
from exactcmdp.planning import bellman, floats, sharing, steps, valuations
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.greedy import Planner
from exactcmdp.solving.finite import structured, vertex, within_reach


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr(sharing, "_FEW_ROWS", 2)
    monkeypatch.setattr(valuations, "_CALL_STATES", 0)
    monkeypatch.setattr(steps, "_MANY_SEGMENTS", 1)
    monkeypatch.setattr(floats, "_DENSE_WASTE", 0)
    monkeypatch.setattr(floats, "_DENSE_ANYWAY", 0)
    monkeypatch.setattr(within_reach, "_FEW_ROWS", 0)
    monkeypatch.setattr(within_reach, "_SMALL_PART", 1)


@pytest.fixture
def backed_up(monkeypatch):
    """The number of rows in each exact backup."""
    counts, backup = [], ExactBackup.backup
    monkeypatch.setattr(ExactBackup, "backup", lambda *a: counts.append(len(a[2])) or backup(*a))
    return counts


def tied_ring(seed):
    """Short moves and few distinct numbers, so that many rows are alike and many tie."""
    rng, rows = random.Random(seed), []
    S, H = rng.choice([12, 40, 90]), rng.randint(2, 6)
    for step in [None] if seed % 3 else range(1, H + 1):
        for s in range(S):
            for a in range(rng.randint(1, 3)):
                weights = {(s + rng.randint(-2, 2)) % S: rng.choice([1, 1, 2]) for _ in range(2)}
                moves = {t: Fraction(w, sum(weights.values())) for t, w in weights.items()}
                rows.append(
                    Row(s, a, int(rng.random() < 0.3), int(rng.random() < 0.3), moves, step)
                )
    budget, smoothing = Fraction(rng.randint(0, H), 4), Fraction(seed % 7 == 0, 5)
    return build_model(rows, horizon=H, initial=0, budget=budget, smoothing=smoothing)


def plainly_optimal(model, mu):
    """For each step, the rows that maximise R − μ·C."""
    found, later = [], []
    for h, layer in reversed(list(enumerate(model.layers))):
        Q = bellman.backup(model, h, layer.reward - layer.costs[0] * mu, later)
        later = [max(map(Q, layer.rows_of(s))) for s in range(len(layer.states))]
        found.append([row for row, s in enumerate(layer.state_of) if Q(row) == later[s]])
    return found[::-1]


@pytest.mark.parametrize("word", [2**62, 8])
@pytest.mark.parametrize("seed", range(25))
def test_shared_and_partial_values_find_every_tie(as_if_large, monkeypatch, seed, word):
    monkeypatch.setattr(sharing, "_WORD", word)
    planner = Planner(model := tied_ring(seed))
    for mu in 0, 1:
        found = [np.flatnonzero(mask).tolist() for _, mask, _ in planner.induct([1, -mu])]
        assert found[::-1] == plainly_optimal(model, fmpq(mu))


@pytest.mark.parametrize("seed", range(30))
def test_the_part_within_reach_gives_an_optimum_of_the_whole(as_if_large, seed):
    result = solve(model := tied_ring(seed))
    assert verify(model, result)
    if result.policy:
        mu = to_fmpq(result.multiplier)
        for played, optimal in zip(
            result.policy.on_rows(model), plainly_optimal(model, mu), strict=True
        ):
            assert {row for rows in played.values() for row in rows} <= set(optimal)
        assert len(result.policy) == sum(len(layer.states) for layer in model.layers)


def test_only_the_part_within_reach_is_proposed_for(monkeypatch):
    model = model_from_document(sparse_models.grid(40, horizon=9) | {"budget": "1/100"})
    expected, widths, generate = solve(model), [], structured.best_mixture
    monkeypatch.setattr(within_reach, "_FEW_ROWS", 0)
    monkeypatch.setattr(
        structured, "best_mixture", lambda *a: widths.append(a[0].model.state_count) or generate(*a)
    )
    assert solve(model).value == expected.value and expected.multiplier > 0
    assert widths == [2 * 8 * 9 + 1]  # the cells within 8 moves


def test_alike_rows_are_backed_up_once(backed_up):
    rows = [Row(s, a, s % 2, next={(s + 2 * a) % 2000: 1}) for s in range(2000) for a in (1, 2)]
    assert solve(build_model(rows, horizon=10, initial=1)).value == 10
    assert max(backed_up) == 2


def test_a_tie_values_only_the_states_that_it_can_reach(backed_up):
    rows = [Row(s, "on", s, next={(s + 1) % 5000: 1}) for s in range(5000)]
    model = build_model([*rows, Row(0, "twin", 0, next={1: 1}, step=1)], horizon=6, initial=0)
    *_, (_, optimal, _) = Planner(model).induct([1, 0])
    assert optimal.all() and backed_up == [1, 1, 1, 1, 1, 2]


def test_keys_that_would_overflow_are_renumbered_first():
    # As digits of base 2¹⁶, the first of five successors would fall off a 64-bit word.
    rows = [Row(s, "a", next=dict.fromkeys([s % 2, 2, 3, 4, 5], "1/5")) for s in range(600)]
    step = steps.steps_of(build_model(rows, horizon=2, initial=0))[0]
    following = sharing.Shared(np.zeros((2**16, 2), object), np.arange(600))
    examples, group = sharing.Grouper().alike(step, step.rows, following)
    assert len(examples) == 2 and group.tolist() == [0, 1] * 300


def test_padded_rows_round_as_unpadded_ones_do(monkeypatch):
    # The floats' roundings choose among tied policies, and seeded results record that choice.
    model = model_from_document(sparse_models.grid(12, horizon=2))
    values = np.random.default_rng(0).random((2, 144))
    padded = steps.steps_of(model)[0].moves
    assert padded.slots is not None
    monkeypatch.setattr(steps, "_MANY_SEGMENTS", 10**9)
    plain = steps.steps_of(model)[0].moves
    assert plain.slots is None
    assert (floats.FloatMoves(padded).times(values) == floats.FloatMoves(plain).times(values)).all()


def test_a_difference_that_no_policy_reaches_needs_no_occupancies(monkeypatch):
    rows = [Row(s, a, a, a, {s: 1}) for s in "xy" for a in (0, 1)]
    planner = Planner(build_model(rows, horizon=1, initial="x"))
    idle, busy = (planner.name([np.array(chosen)]) for chosen in ([0, 2], [1, 3]))
    monkeypatch.setattr(vertex, "flows", None)
    shares = {idle: fmpq(1, 3), busy: fmpq(2, 3)}
    assert vertex._departures(planner, shares, idle) == {(0, 0): dict(enumerate(shares.values()))}


@pytest.mark.parametrize("seed", range(12))
def test_a_table_from_row_indexes_is_the_table_from_names(seed):
    model, rng = tied_ring(seed), random.Random(seed)
    if seed % 2:  # states that come and go, in another order at each step
        named = [(h, s) for h in (1, 2, 3, 4) for s in [0, *rng.sample(range(1, 30), 20)]]
        rows = [Row(s, a, next={0: 1}, step=h) for h, s in named for a in rng.sample("abc", 2)]
        model = build_model(rows, horizon=4, initial=0)
    chosen = [[rng.choice(x.rows_of(s)) for s in range(len(x.states))] for x in model.layers]
    last = model.layers[1].rows_of(len(model.layers[1].states) - 1)
    mixed = {(1, len(chosen[1]) - 1): dict.fromkeys(last, fmpq(1))}
    policy = Policy.from_rows(model, chosen, mixed)
    by_name = Policy(dict(policy))
    assert [policy.table(n) for n in (0, 3, 20, None)] == [
        by_name.table(n) for n in (0, 3, 20, None)
    ]
    assert (policy.to_json(), policy.randomised) == (by_name.to_json(), by_name.randomised)
    assert (0, "0") not in policy and (9, "0") not in policy
