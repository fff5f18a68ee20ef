"""A stationary policy's occupancies: d(s, a) = E[Σₜ γᵗ⁻¹·1(sₜ = s, aₜ = a)]."""

from collections.abc import Mapping
from typing import Any

from flint import fmpq

from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.errors import InputError, quoted
from exactcmdp.model import DiscountedModel
from exactcmdp.policy.stationary import read_for
from exactcmdp.solving.stationary.equations import Equation, solve_exactly

_ZERO, _START = fmpq(0), ~0  # the key of an equation's constant


def occupancy(model: DiscountedModel, policy: object) -> dict[tuple[Any, ...], Rational]:
    """Without a discount the run must end, in states that it never leaves. Those are left out."""
    layer, S = model.layer, model.state_count
    given = read_for(model, policy)
    if given.settle:
        raise InputError(
            "occupancy: this policy settles in states that it may also leave, so some occupancy is "
            "infinite"
        )
    plays = {state: rows for state, rows in enumerate(given.plays) if rows}
    ends = {
        state
        for state, rows in plays.items()
        if not model.smoothing and all(model.transitions[r].successors == (state,) for r in rows)
    }
    left_out = ends if model.discount == 1 else set()
    moves = _moves(model, plays, left_out)
    if model.discount == 1:
        _require_an_end(model, moves, ends)
    # A state's visits are its chance of being first, and what flows in from the others.
    equations: list[Equation] = [{} for _ in range(S + 1)]
    for state, p in model.start.probabilities():
        equations[state][_START] = p
    for state, flows in moves.items():
        for successor, share in flows.items():
            equations[successor][state] = share
    (visits,) = solve_exactly(equations, 1)
    return {
        (layer.states[s], action): to_rational(visits[s] * plays.get(s, {}).get(row, _ZERO))
        for row, (s, action) in enumerate(zip(layer.state_of, layer.actions, strict=True))
        if s not in left_out
    }


def _moves(
    model: DiscountedModel, plays: Mapping[int, Mapping[int, fmpq]], stop_at: set[int]
) -> dict[int, dict[int, fmpq]]:
    """For each state that is reached, γ times its chance of each successor.

    Smoothing passes through one more state, numbered S, so that the system stays sparse.
    """
    gamma, alpha, S = to_fmpq(model.discount), to_fmpq(model.smoothing), model.state_count
    moves: dict[int, dict[int, fmpq]] = {}
    waiting = list(model.start.successors)
    while waiting:
        if (state := waiting.pop()) in moves:
            continue
        flows = dict.fromkeys(range(S), fmpq(1, S)) if state == S else {}
        if state < S and state not in stop_at:
            if state not in plays:
                name = quoted(model.layer.states[state])
                raise InputError(f"policy: it reaches state {name}, and has no action there")
            flows[S] = gamma * alpha
            for row, played in plays[state].items():
                for s, p in model.transitions[row].probabilities():
                    flows[s] = flows.get(s, _ZERO) + gamma * (1 - alpha) * played * p
        moves[state] = {s: share for s, share in flows.items() if share}
        waiting += moves[state]
    return moves


def _require_an_end(
    model: DiscountedModel, moves: Mapping[int, Mapping[int, fmpq]], ends: set[int]
) -> None:
    sources: dict[int, list[int]] = {state: [] for state in moves}
    for state, flows in moves.items():
        for successor in flows:
            sources[successor].append(state)
    waiting = list(ends & moves.keys())
    while waiting:
        waiting += sources.pop(waiting.pop(), ())
    if sources:
        raise InputError(
            f"occupancy: from state {quoted(model.layer.states[min(sources)])} the policy never "
            "ends, so without a discount some occupancy is infinite"
        )
