"""Completing a policy by a rule, so that one learned from a log can be graded in the true model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TypeAlias

from flint import fmpq

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Rational, to_fmpq, to_rational
from exactcmdp.errors import InputError, quoted
from exactcmdp.model import DiscountedModel, Model, Problem, Row, build_model
from exactcmdp.model.axes import menus_of
from exactcmdp.model.names import TERMINAL_ACTION, suggestion
from exactcmdp.planning.bellman import backup
from exactcmdp.policy.arrays import as_policy
from exactcmdp.policy.markov import Policy
from exactcmdp.policy.mixture import Mixture
from exactcmdp.solving.by_kind import evaluate, solve
from exactcmdp.solving.solution import Evaluation, Filled

_Steps: TypeAlias = Sequence[Mapping[int, Mapping[int, fmpq]]]  # as `Policy.on_rows` gives them
_Rule: TypeAlias = Callable[[str, Sequence[str]], object]  # (state, its actions) -> a choice
_ACTION = "action:"


def evaluate_filled(model: Problem, policy: object, fill: str) -> Evaluation:
    """Grade the policy with the rule's choice wherever it has none."""
    rule = _rule(fill, model)
    whole: object
    if isinstance(policy, Mixture):
        parts, lacking, chances = zip(*policy.map(lambda x: _filled(model, x, rule)), strict=True)
        whole, reached = Mixture(parts, policy.weights), policy.mean(chances)
        states = tuple(dict.fromkeys(state for part in lacking for state in part))
    else:
        whole, states, reached = _filled(model, policy, rule)
    return replace(evaluate(model, whole), filled=Filled(fill, states, *reached))


@contextmanager
def suggested(model: Problem, policy: object) -> Iterator[None]:
    """Name the rules in an error about a policy that has nothing wrong with it but gaps."""
    try:
        yield
    except InputError as error:
        hint = ""
        is_plain = isinstance(policy, Mapping) and not getattr(policy, "settle", None)
        if is_plain and str(error).startswith("policy"):
            with suppress(InputError):
                known = _without_placeholders(policy, menus_of(model.layers))
                as_policy(model, known).on_rows(model)
                hint = "; --fill uniform, first or action:NAME gives a rule for what it lacks"
        if not hint:
            raise
        raise InputError(f"{error}{hint}") from None


def _filled(
    model: Problem, policy: object, rule: _Rule
) -> tuple[object, tuple[str, ...], tuple[Rational, ...]]:
    """The whole policy, the states that it lacked, and the probabilities for `Filled`."""
    if getattr(policy, "settle", None):
        raise InputError("fill: a policy that remembers whether it has settled cannot be filled")
    menus = menus_of(model.layers)
    given = as_policy(model, _without_placeholders(policy, menus))
    gaps = {
        (step, state): rule(state, actions)
        for step, menu in enumerate(menus, start=1)
        for state, actions in menu.items()
        if (step, state) not in given and tuple(actions) != (TERMINAL_ACTION,)
    }
    states = tuple(dict.fromkeys(state for _, state in gaps))
    whole, steps = Policy({**given, **gaps}), given.on_rows(model)
    if isinstance(model, Model):
        return whole, states, (_reached_in_time(model, steps, gaps),)
    assert isinstance(model, DiscountedModel)
    discounts = dict.fromkeys([Rational(1), model.discount])
    reached = tuple(_reached(model, steps, states, x) for x in discounts)
    return {state: choice for (_, state), choice in whole.items()}, states, reached


def _rule(fill: object, model: Problem) -> _Rule:
    if fill == "uniform":
        return lambda _, actions: dict.fromkeys(actions, Rational(1, len(actions)))
    if fill == "first":
        return lambda _, actions: actions[0]
    if not (isinstance(fill, str) and fill.startswith(_ACTION)):
        raise InputError(f"fill: expected uniform, first or {_ACTION}NAME, not {quoted(fill)}")
    name = fill.removeprefix(_ACTION)
    known = {action for layer in set(model.layers) for action in layer.actions}
    if name not in known:
        raise InputError(f"fill: the model has no action {quoted(name)}{suggestion(name, known)}")

    def named(state: str, actions: Sequence[str]) -> str:
        if name not in actions and len(actions) > 1:
            raise InputError(f"fill: the state {quoted(state)} has no action {quoted(name)}")
        return name if name in actions else actions[0]

    return named


def _without_placeholders(policy: object, menus: Sequence[Mapping[str, Sequence[str]]]) -> object:
    """Drop what only the log's model had: `stay` where it stopped, and a state at other steps."""
    if not isinstance(policy, Mapping):
        return policy
    distinct = {id(menu): menu for menu in menus}.values()
    states = {state for menu in distinct for state in menu}
    may_stay = {state for menu in distinct for state in menu if TERMINAL_ACTION in menu[state]}

    def is_placeholder(key: object, choice: object) -> bool:
        match key:
            case (int(step), str(state)) if 1 <= step <= len(menus):
                if state in states and state not in menus[step - 1]:
                    return True
                has_stay = TERMINAL_ACTION in menus[step - 1].get(state, ())
            case str(state):
                has_stay = state in may_stay
            case _:
                return False
        played = list(choice) if isinstance(choice, Mapping) else [choice]
        return not has_stay and all(isinstance(x, str) and x == TERMINAL_ACTION for x in played)

    return {key: choice for key, choice in policy.items() if not is_placeholder(key, choice)}


def _reached_in_time(
    model: Model, steps: _Steps, gaps: Mapping[tuple[int, str], object]
) -> Rational:
    """The probability that a run meets a gap, by backward induction."""
    V: list[fmpq] = []
    for h, layer in reversed(list(enumerate(model.layers))):
        Q = backup(model, h, Column.of([0] * len(layer.actions)), V)
        # Only a terminal state is neither a gap nor in the policy.
        played = [steps[h].get(s, {row: fmpq(1)}) for s, row in enumerate(layer.starts[:-1])]
        V = [
            fmpq(1) if (h + 1, state) in gaps else sum((p * Q(r) for r, p in rows.items()), fmpq(0))
            for state, rows in zip(layer.states, played, strict=True)
        ]
    return to_rational(sum((p * V[s] for s, p in model.start.probabilities()), fmpq(0)))


def _reached(
    model: DiscountedModel, steps: _Steps, gaps: Sequence[str], discount: Rational
) -> Rational:
    """E[discount^T], where T moves lead to the first gap: the value of a chain that pays there."""
    layer, alpha, lacking = model.layer, to_fmpq(model.smoothing), set(gaps)
    S = len(layer.states)  # also the name of a state that follows each gap
    rows = [Row(S, 0, next={S: 1})]
    for s, state in enumerate(layer.states):
        if state in lacking:
            rows.append(Row(s, 0, reward=1, next={S: 1}))
            continue
        moves = dict.fromkeys(range(S) if alpha else (), alpha / S)
        for row, p in steps[0].get(s, {layer.starts[s]: fmpq(1)}).items():
            for successor, q in model.transitions[row].probabilities():
                moves[successor] = moves.get(successor, 0) + (1 - alpha) * p * q
        rows.append(Row(s, 0, next=moves))
    start = dict(model.start.probabilities())
    chain = build_model(rows, horizon="inf", discount=discount, initial=start)
    return to_rational(solve(chain).value)
