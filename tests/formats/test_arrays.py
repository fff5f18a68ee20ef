"""Each array form is compared with the same model, built row by row in `Fraction`s."""

from fractions import Fraction

import numpy as np
import pytest
import sympy
from scipy import sparse

from exactcmdp import InputWarning, Row, build_model, from_arrays, solve
from tests.formats.support import refusal

pytestmark = pytest.mark.filterwarnings("error::exactcmdp.InputWarning")

H, S, A = 4, 3, 2
RNG = np.random.default_rng(0)
COUNTS = RNG.multinomial(6, [1 / S] * S, size=(H, S, A))
PAYS = RNG.integers(-3, 4, size=(H, S, A, S))
P, R = COUNTS / 6, PAYS[..., 0]
SETTING = {"horizon": H, "initial": 0, "budget": 1}


def expected(counts, pays):
    counts, pays = (np.broadcast_to(x, (H, S, A, S)).tolist() for x in (counts, pays))
    rows = []
    for h, s, a in np.ndindex(H, S, A):
        moves = {t: Fraction(n, 6) for t, n in enumerate(counts[h][s][a])}
        mean = sum(p * pays[h][s][a][t] for t, p in moves.items())
        rows.append(Row(s, a, mean, -mean, moves, h + 1))
    return build_model(rows, **SETTING)


@pytest.mark.parametrize(
    ("given", "counts"),
    [
        (P[0], COUNTS[0]),
        (P[0].tolist(), COUNTS[0]),
        (P[0].astype(np.float32), COUNTS[0]),
        (COUNTS[0] * Fraction(1, 6), COUNTS[0]),
        ([sympy.Matrix(block) / 6 for block in COUNTS[0]], COUNTS[0]),
        (sparse.csr_matrix(P[0].reshape(S * A, S)), COUNTS[0]),
        ([sparse.csc_array(block) for block in P[0]], COUNTS[0]),
        (P, COUNTS),
        (P[:-1], COUNTS),
        ([sparse.lil_array(step.reshape(S * A, S)) for step in P], COUNTS),
    ],
)
def test_forms_of_transitions(given, counts):
    assert from_arrays(given, R[0], -R[0], **SETTING) == expected(counts, R[0][..., None])


@pytest.mark.parametrize(
    ("given", "pays"),
    [
        (R[0, :, 0], R[0, :, :1, None]),
        (sparse.csr_array(R[0]), R[0][..., None]),
        (R, R[..., None]),
        (R[..., None], R[..., None]),
        (PAYS[0], PAYS[0]),
        (PAYS[:1], PAYS[0]),
        (sparse.csr_array(PAYS[0].reshape(S * A, S)), PAYS[0]),
        (PAYS, PAYS),
    ],
)
def test_forms_of_rewards(given, pays):
    assert from_arrays(P[0], given, -given, **SETTING) == expected(COUNTS[0], pays)


def test_pymdptoolbox_order_on_request():
    matrices = [sparse.csr_matrix(matrix) for matrix in P[0].transpose(1, 0, 2)]
    pays = PAYS[0].transpose(1, 0, 2)
    for given in (matrices, P[0].transpose(1, 0, 2)):
        model = from_arrays(given, pays, -pays, actions_first=True, **SETTING)
        assert model == expected(COUNTS[0], PAYS[0])
        assert "actions_first=True" in refusal(from_arrays, given, R[0], **SETTING)


def test_an_ambiguous_shape_is_refused_and_an_axis_settles_it():
    stay, cube = np.eye(2)[:, None].repeat(2, axis=1), np.arange(8).reshape(2, 2, 2)
    setting = {"horizon": 2, "initial": 0, "budget": 0}
    assert "ambiguous" in refusal(from_arrays, stay, cube, **setting)
    assert solve(from_arrays(stay, cube[None], **setting)).value == 2 + 2
    assert solve(from_arrays(stay, cube[..., None], **setting)).value == 1 + 5


def test_initial_vectors_named_costs_and_truth_values():
    costs = {"fuel": R[0], "risk": R[0] > 0, "time": [[True] * A] * S}
    model = from_arrays(P[0], R[0], costs, horizon=2, initial=np.array([0.06, 0, 0.94]))
    assert model.initial == {"0": Fraction(3, 50), "2": Fraction(47, 50)}
    assert [row.cost["risk"] for row in model.rows()] == [int(x > 0) for x in R[0].flat]
    assert {row.cost["time"] for row in model.rows()} == {1}


def test_a_float_of_1e_minus_30_survives_mending():
    moves = [[[0, 1e-30, 1.0]], [[0, 0, 1]], [[0, 0, 1]]]
    with pytest.warns(InputWarning, match=r"P\[0, 0\]"):
        model = from_arrays(moves, [0, 1, 0], horizon=2, initial=0, budget=0)
    assert solve(model).value == Fraction(1, 10**30)


def test_normalised_float32_rows_are_mended_with_one_warning():
    weights = np.random.default_rng(1).random((8, 2, 8), dtype=np.float32)
    moves = weights / weights.sum(axis=2, keepdims=True)
    with pytest.warns(InputWarning) as warnings:
        model = from_arrays(moves, np.zeros(8), horizon=2, initial=0)
    assert len(warnings) == 1
    assert {sum(row.next.values()) for row in model.rows()} == {1}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"P": P[0, 0]}, "P: the shape (2, 3) is neither"),
        ({"P": P[:2]}, "it has 2 steps, and the horizon is 4"),
        ({"P": P[0] / 2}, "P[0, 0]: the probabilities sum to 1/2"),
        ({"P": -P[0]}, "is negative"),
        ({"P": [[[1]], [[1, 0]]]}, "different shapes"),
        ({"P": []}, "empty"),
        ({"P": P[:-1], "R": PAYS}, "last step"),
        ({"R": R[0].T}, "R: the shape (2, 3) is none of"),
        ({"R": None}, "R: expected an array"),
        ({"C": np.full((S, A), np.nan)}, "C, state 0, action 0: nan is not a finite"),
        ({"initial": 3}, "'3' has no rows"),
        ({"initial": [1, 0]}, "expected 3 probabilities"),
    ],
)
def test_bad_arrays(changes, cause):
    assert cause in refusal(from_arrays, **{"P": P[0], "R": R[0], **SETTING, **changes})


def test_a_dense_matrix_has_a_line_for_each_pair():
    flat, wanted = P[0].reshape(S * A, S), expected(COUNTS[0], R[0][..., None])
    assert from_arrays(flat, R[0].ravel(), -R[0], **SETTING) == wanted
    pays = PAYS[0].reshape(S * A, S)
    assert from_arrays(P.reshape(H, S * A, S), pays, -pays, **SETTING) == expected(COUNTS, PAYS[0])


# The example in QuantEcon's manual, from Puterman: state 1 has only action 0.
Q = [[[0.5, 0.5], [0, 1]], [[0, 1], [0, 0]]]
FORBIDDEN = np.array([[False, False], [False, True]])
PAIRS = {"s_indices": [0, 1, 0], "a_indices": np.array([0, 0, 1])}


@pytest.mark.parametrize(
    "arrays",
    [
        {"P": Q, "R": [[5, 10], [-1, -np.inf]], "C": [[0, 0], [0, np.nan]]},
        {"P": Q, "R": np.float32([[5, 10], [-1, -np.inf]])[None, ..., None]},
        {"P": Q, "R": np.array([[[5, 5], [-np.inf, 10]], [[-1, -1], [-np.inf, -np.inf]]])},
        {"P": Q, "R": np.ma.array([[5, 10], [-1, 99]], mask=FORBIDDEN)},
        {"P": np.ma.array(Q, mask=np.dstack([FORBIDDEN] * 2)), "R": [[5, 10], [-1, 99]]},
        {"P": Q, "R": [[5, 10], [-1, 99]], "action_mask": ~FORBIDDEN},
        {"P": [[0.5, 0.5], [0, 1], [0, 1]], "R": [5, -1, 10], **PAIRS},
        {"P": sparse.csr_array([[0.5, 0.5], [0, 1], [0, 1]]), "R": [5, -1, 10], **PAIRS},
    ],
)
def test_forbidden_actions(arrays):
    model = from_arrays(**arrays, discount=0.95, initial=0)
    assert [row[:2] for row in model.rows()] == [("0", "0"), ("0", "1"), ("1", "0")]
    assert solve(model).value == Fraction(-60, 7)  # v = 5 + 0.95·(v − 20)/2


def test_an_action_may_be_forbidden_at_one_step():
    mask = [[[True, True]], [[True, False]]]
    model = from_arrays([[[1], [1]]], [[1, 5]], action_mask=mask, horizon=2, initial=0)
    assert solve(model).value == 5 + 1
    model = from_arrays([[[1], [1]]], [[1, np.inf]], minimize=True, horizon=2, initial=0)
    assert model.action_count == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"R": [[5, 10], [-np.inf, -np.inf]]}, "state 1: every action is forbidden"),
        ({"R": [[5, -np.inf], [0, np.inf]], "minimize": True}, "-inf is not a finite"),
        ({"action_mask": [1, 1]}, "action_mask: the shape"),
        ({"action_mask": [[0, 0], [0, -np.inf]]}, "expected true"),
        ({"C": np.ma.array(np.ones((2, 2)), mask=~FORBIDDEN)}, "C, state 0, action 0: 'masked'"),
        ({"s_indices": [0, 0], "a_indices": [1, 1]}, "given twice"),
        ({"s_indices": [0, 1]}, "a_indices: expected an array"),
        (PAIRS, "a line for each of 3 pairs"),
        ({"actions_first": "false"}, "actions_first: expected True or False"),
        ({"minimize": "false"}, "minimize: expected True or False"),
        ({"P": [Q] * 3}, "a discounted model has none"),
    ],
)
def test_bad_masks_and_pairs(changes, cause):
    arrays = {"P": Q, "R": [[5, 10], [-1, -np.inf]], "discount": 0.5, "initial": 0}
    assert cause in refusal(from_arrays, **arrays | changes)


def test_costs_stacked_by_constraint():
    moves = [[[1, 0, 0], [0.5, 0.5, 0]], [[1, 0, 0], [0, 0.25, 0.75]], [[1, 0, 0], [0, 0, 1]]]
    costs = np.array([[[0, 1], [0, 1], [0, 0]], [[0, 0], [0, 1], [0, 2]]])
    options = {"P": np.array(moves), "R": [[0, 1], [0, 2], [0, 3]], "discount": 0.9, "initial": 0}
    model = from_arrays(C=costs, budget=np.array([2, 3]), **options)
    assert solve(model).value == Fraction(371, 58)  # as QSopt_ex has it
    assert model == from_arrays(C=dict(enumerate(costs)), budget={0: 2, 1: 3}, **options)
    for one in (costs[:1], costs[0]):
        single = from_arrays(C=one, budget=[">=1"], **options)
        assert solve(single).value == solve(from_arrays(C=costs[0], budget=">=1", **options)).value


@pytest.mark.parametrize(
    ("shape", "budget", "cause"),
    [
        ((H, S, A), [1] * H, "ambiguous"),
        ((S, A, S), [1] * S, "ambiguous"),
        ((2, S, A), [1] * 3, "must have length 3"),
        ((2, S, A), 1, "need a vector of K budgets"),
        (None, [1, 1], "goes with costs stacked"),
    ],
)
def test_stacked_costs_in_doubt_are_shown_the_dictionary_form(shape, budget, cause):
    costs = shape and np.ones(shape)
    message = refusal(from_arrays, P, R, costs, **SETTING | {"budget": budget})
    assert cause in message and "{" in message
