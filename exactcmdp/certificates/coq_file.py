"""A model and a verified result, written as a theorem for Coq.

proofs_checks/formal/statements/Certificates.v says what the file means. Coq checks the theorem, but
not that the file's table is the user's model: that rests on this module.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from flint import fmpq, fmpz

from exactcmdp import checker
from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import common_denominator, to_fmpq
from exactcmdp.errors import InputError
from exactcmdp.model import DiscountedModel, Layer, Problem

_HEAD = """\
(** A constrained MDP and a result about it, written by exactcmdp. To have Coq check it, run
    exactcmdp coq FILE

    Read [model] and [result]. States and actions are positions in their lists, and a number in a
    row is a multiple of its step's unit. statements/Certificates.v has the definitions. *)
From Bignums Require Import BigQ.
From CMDP Require Import CertificateChecker.
Open Scope bigZ_scope.
"""
_THEOREM = """\
Theorem certified : is_true_of model result.
Proof. apply (@check_sound model result proof). vm_cast_no_check (erefl true). Qed.
"""
_LOOP = "[:: Chance 0 1]"  # a last step's rows lead nowhere that matters


def require_covered(model: Problem, is_about_lemmas: bool) -> None:
    """Refuse what the checker in Coq has no theorem for."""
    if is_about_lemmas:
        raise InputError("--coq covers results of solve, not certificates of check or frontier")
    if isinstance(model, DiscountedModel) and model.discount == 1:
        raise InputError(
            "--coq needs a horizon or a discount below 1, and this model has neither; "
            "without --coq, verify checks its result"
        )


def coq_lines(model: Problem, result: Mapping[str, Any]) -> Iterator[str]:
    """The text of the Coq file. The checker must have accepted `result` for this very `model`."""
    yield _HEAD
    yield from _model(model)
    if result["status"] == "optimal":
        yield from _optimum(model, result)
    else:
        yield _definition("result", "claim", "Infeasible")
    yield _evidence(model, result)
    yield f"\n{_THEOREM}"


def _model(model: Problem) -> Iterator[str]:
    shared: dict[str, str] = {}
    steps = {}
    for layer in dict.fromkeys(model.layers):
        payoff_unit, move_unit, states = _step(layer)
        yield from _once(shared, "states", "seq (seq row)", states)
        steps[layer] = f"Step {payoff_unit} {move_unit} {shared[states]}"
    limits = (
        ("" if c.name is None else _comment(c.name))
        + f"Limit {_boolean(c.at_least)} {_fraction(c.budget)}"
        for c in model.constraints
    )
    discount = model.discount if isinstance(model, DiscountedModel) else None
    fields = {
        "steps": _list((steps[layer] for layer in model.layers), indent=4),
        "discount": "None" if discount is None else f"Some {_fraction(discount)}",
        "start_unit": _fraction(fmpq(1, model.start.total)),
        "starts": _chances(model.start.successors, model.start.weights),
        "alpha": _fraction(model.smoothing),
        "minimize": _boolean(model.minimize),
        "limits": _list(limits, indent=4),
    }
    yield _definition("model", "table", _record(fields))


def _step(layer: Layer) -> tuple[str, str, str]:
    """A layer in Coq: the unit of its payoffs, that of its chances, and its rows in those units.

    Layers that differ only by a discount get the same rows.
    """
    columns = layer.reward, *layer.costs
    whole = common_denominator(column.denominator for column in columns)
    payoffs = [[p * (whole // x.denominator) for p in x.numerators] for x in columns]
    factor = math.gcd(*(int(p) for column in payoffs for p in column)) or 1
    moves = layer.transitions or ()
    total = checker.lcm(move.total for move in moves)

    def row(index: int) -> str:
        reward, *costs = (_integer(column[index] // factor) for column in payoffs)
        leads = _LOOP
        if moves:
            successors, weights, its_total = moves[index]
            leads = _chances(successors, (x * (total // its_total) for x in weights))
        return f"{_comment(layer.actions[index])}Row {reward} {_list(costs)} {leads}"

    states = (
        _comment(name, number) + _list(map(row, layer.rows_of(number)), indent=4)
        for number, name in enumerate(layer.states)
    )
    return _fraction(fmpq(factor, whole)), _fraction(fmpq(1, total)), _list(states, indent=2)


def _optimum(model: Problem, result: Mapping[str, Any]) -> Iterator[str]:
    plays: list[dict[str, Any]] = [{} for _ in model.layers]
    for entry in result["policy"]:
        step = 1 if entry.get("step") is None else int(_number(entry["step"]))
        plays[step - 1][checker.name(entry["state"], "state")] = entry["actions"]
    shared: dict[str, str] = {}
    rules = list(map(_rule, model.layers, plays))
    for rule in rules:
        yield from _once(shared, "rule", "rule", rule)
    policy = _list(map(shared.__getitem__, rules), indent=2)
    yield _definition("policy", "seq rule", policy)
    value = _fraction(_number(result["value"]))
    costs = _list(map(_fraction, _per_constraint(model, result["cost"])))
    yield _definition("result", "claim", f"Optimum policy {value} {costs}")


def _rule(layer: Layer, plays: Mapping[str, Mapping[str, Any]]) -> str:
    chances = [
        {
            position: _number(plays[state][layer.actions[row]])
            for position, row in enumerate(layer.rows_of(number))
            if layer.actions[row] in plays[state]
        }
        for number, state in enumerate(layer.states)
    ]
    whole = common_denominator(p.q for play in chances for p in play.values())
    lists = (_chances(play, (p.p * (whole // p.q) for p in play.values())) for play in chances)
    return f"Rule {_fraction(fmpq(1, whole))} {_list(lists, indent=2)}"


def _evidence(model: Problem, result: Mapping[str, Any]) -> str:
    is_optimum = result["status"] == "optimal"
    mu = Column.of(_per_constraint(model, result["multiplier"]))
    rewards, costs, bounds = [], [], []
    if isinstance(model, DiscountedModel):
        found = {checker.name(entry["state"], "state"): entry for entry in result["values"]}
        entries = [found[state] for state in model.layer.states]
        bounds = [_number(entry["bound"]) * mu.denominator for entry in entries]
        if is_optimum:
            rewards = [_number(entry["reward"]) for entry in entries]
            costs = [_per_constraint(model, entry.get("cost")) for entry in entries]
    fields = {
        "reward_weight": _integer(mu.denominator if is_optimum else 0),
        "cost_weights": _list(map(_integer, mu.numerators)),
        "reward_values": _vector(rewards),
        "cost_values": _list(map(_vector, zip(*costs, strict=True))),
        "bound_values": _vector(bounds),
    }
    return _definition("proof", "evidence", _record(fields))


def _number(given: object) -> fmpq:
    return fmpq(*checker.number(given, "a number"))


def _per_constraint(model: Problem, field: Any) -> list[fmpq]:
    return [_number(field[c.name] if isinstance(field, dict) else field) for c in model.constraints]


def _once(shared: dict[str, str], stem: str, kind: str, text: str) -> Iterator[str]:
    """Define `text` under a new name, unless `shared` has a name for it."""
    if text not in shared:
        shared[text] = f"{stem}{len(shared) + 1}"
        yield _definition(shared[text], kind, text)


def _definition(name: str, kind: str, text: str) -> str:
    return f"\nDefinition {name} : {kind} := {text}.\n"


def _record(fields: Mapping[str, str]) -> str:
    return "{|" + ";".join(f"\n  {key} := {text}" for key, text in fields.items()) + " |}"


def _list(items: Iterable[str], indent: int = 0) -> str:
    """A Coq list: on one line, or with an `indent` one item a line."""
    gap = "\n" + " " * indent if indent else " "
    return "[::" + ";".join(gap + item for item in items) + "]"


def _chances(outcomes: Iterable[int], weights: Iterable[int | fmpz]) -> str:
    return _list(f"Chance {x} {_integer(w)}" for x, w in zip(outcomes, weights, strict=True))


def _vector(values: Sequence[fmpq]) -> str:
    if not values:
        return "no_values"
    column = Column.of(values)
    numerators = _list(map(_integer, column.numerators), indent=4)
    return f"Vector {_fraction(fmpq(1, column.denominator))} {numerators}"


def _boolean(value: bool) -> str:
    return str(value).lower()


def _integer(value: int | fmpz) -> str:
    return f"({fmpz(value)})" if value < 0 else str(fmpz(value))


def _fraction(value: object) -> str:
    exact = to_fmpq(value)
    return f"({_integer(exact.p)} # {exact.q})%bigQ"


def _comment(name: str, number: int | None = None) -> str:
    r"""A user's name. A star could end the comment, and a double quote could open a string in it.

    >>> print(_comment('a*) "b"\n').strip())
    (* 'a\x2a) \x22b\x22\n' *)
    """
    text = repr(name).replace("*", r"\x2a").replace('"', r"\x22")
    return f"(* {text} *) " if number is None else f"(* state {number}: {text} *) "
