"""Properties in PRISM's syntax. Whatever is not a total or a chance of a target is refused."""

import json
import re
from itertools import pairwise, takewhile
from typing import NamedTuple

from exactcmdp.errors import InputError
from exactcmdp.formats.properties.expressions import TRUE, Expression, Tokens
from exactcmdp.formats.properties.question import Limit, Quantity, Question, Target, reaching

_LONG_RUN = "a long-run average"
_OTHER_OPERATORS = {
    **{f"{name}{end}": _LONG_RUN for name in ("S", "LRA") for end in ("", "min", "max")},
    **{"filter": "a filter", "quantile": "a quantile", "<": "a game's coalition"},
    **{"multilex": "a lexicographic query", "A": "a CTL formula", "E": "a CTL formula"},
}
_OTHER_PATHS = {
    **{"S": _LONG_RUN, "LRA": _LONG_RUN, "I": "an instantaneous reward (I)"},
    **{"G": "the path formula G (always)", "X": "the path formula X (next)"},
    **{"W": "the path formula W (weak until)", "R": "the path formula R (release)"},
    **{"Cdiscount": "a discounted total (use --discount with --maximize or --minimize)"},
    **{"||": "a conditional query", "HOA": "an automaton (HOA)"},
    **dict.fromkeys(("F", "U"), "a nested path formula (LTL)"),
}


def unsupported(what: str) -> InputError:
    return InputError(
        f"{what} is not supported; a property is Pmax or Pmin of F or U, Rmax or Rmin of C or F, "
        "Tmax or Tmin of F, or multi(…) of those"
    )


class _Part(NamedTuple):
    """One operator, such as Pmax=? […] or R<=5 […]."""

    quantity: Quantity
    upward: bool | None  # whether more is better. None for a bare =?
    threshold: Expression | None
    steps: Expression | None


def parse_property(text: str) -> Question:
    """
    >>> question = parse_property('multi(Pmax=? [F<=4 w=2], R{"wear"}<=5 [C<=4])')
    >>> [quantity.name for quantity in question.quantities], question.step_bounds
    (['P[F w=2]', 'wear'], (4, 4))
    """
    tokens = Tokens(re.sub(r'("[^"]*")|//.*', lambda match: match[1] or "", text))
    if tokens.peek().startswith('"') and tokens.peek(1) == ":":  # its name in a file of properties
        tokens.position += 2
    if is_multi := bool(tokens.accept("multi")):
        tokens.expect("(")
    parts = [_operator(tokens)]
    while is_multi and tokens.accept(","):
        parts.append(_operator(tokens))
    if is_multi:
        tokens.expect(")")
    if tokens.accept(";") and tokens.peek():
        raise InputError("give one property at a time")
    if tokens.peek() in ("&", "|", "=>", "+", "-", "*", "/"):
        raise unsupported("an expression over operators")
    tokens.expect("")
    return _question(parts, is_multi)


def _question(parts: list[_Part], is_multi: bool) -> Question:
    asked = [part for part in parts if part.threshold is None]
    if not is_multi and not asked:
        raise InputError(
            "a bound outside multi(…) is about every policy. Ask for the minimum or the maximum, "
            "as in Pmin=? […], or write multi(…) around it to ask whether some policy meets it"
        )
    if 1 < len(asked) < len(parts):
        raise unsupported("a Pareto curve under bounds")
    if len(parts) > 1 and any(part.upward is None for part in asked):
        raise InputError("inside multi(…), each =? needs min or max")
    first = asked[0] if asked else None
    limits = [Limit(p.quantity, bool(p.upward), p.threshold) for p in parts if p is not first]
    minimize = first is not None and first.upward is False
    steps = tuple(part.steps for part in parts)
    is_bare = first is not None and first.upward is None
    return Question(first and first.quantity, minimize, tuple(limits), steps, is_multi, is_bare)


def _operator(tokens: Tokens) -> _Part:
    if tokens.peek() in _OTHER_OPERATORS:
        raise unsupported(_OTHER_OPERATORS[tokens.peek()])
    if not (head := re.fullmatch("([PRT])(min|max)?", tokens.peek())):
        raise tokens.unexpected("an operator such as Pmax, Rmin, Tmin or multi")
    tokens.position += 1
    reward = _reward(tokens) if head[1] == "R" else None
    direction = head[2] or tokens.accept("min", "max")
    upward, threshold = direction == "max" if direction else None, None
    if sign := tokens.accept("<", ">"):
        raise InputError(
            f"a strict bound ({sign}) is not supported, since no optimum need exist; write {sign}="
        )
    if sign := tokens.accept("<=", ">="):
        if direction and upward != (sign == ">="):
            raise unsupported(f"{direction} with {sign}, a bound on every policy,")
        upward, threshold = sign == ">=", tokens.sum()
    else:
        tokens.expect("=", "?")
    tokens.expect("[")
    quantity, steps = _path(tokens, head[1], reward)
    _refuse_other_path(tokens.peek())
    tokens.expect("]")
    return _Part(quantity, upward, threshold, steps)


def _reward(tokens: Tokens) -> str | int | None:
    if not tokens.accept("{"):
        return None
    if not re.fullmatch('".*"|[0-9]{1,9}', tokens.peek()):
        raise tokens.unexpected("a reward model's name in double quotes")
    word = tokens.next()
    tokens.expect("}")
    if tokens.peek() == "/":
        raise unsupported("a ratio of rewards")
    return word[1:-1] if word[0] == '"' else int(word)


def _refuse_other_path(word: str) -> None:
    if word in _OTHER_PATHS:
        raise unsupported(_OTHER_PATHS[word])


def _path(
    tokens: Tokens, kind: str, reward: str | int | None
) -> tuple[Quantity, Expression | None]:
    """What stands in the square brackets, and its step bound."""
    title = kind if reward is None else f"R{{{json.dumps(reward, ensure_ascii=False)}}}"
    if kind != "P":
        if kind == "R" and tokens.accept("C"):
            name = reward if isinstance(reward, str) else title
            return Quantity(name, "R", reward=reward), _step_bound(tokens)
        if tokens.peek() != "F":
            _refuse_other_path(tokens.peek())
            raise tokens.unexpected("C or F" if kind == "R" else "F")
    hold, held = (TRUE, "true") if tokens.accept("F") else _until(tokens)
    steps = _step_bound(tokens)
    goal, text = _condition(tokens)
    if hold != TRUE:
        path = f"{held} U {text}"
        return Quantity(f"P[{path}]", "P", Target(f"decided {path}", goal, hold)), steps
    target = Target(f"reached {text}", goal)
    if isinstance(goal, str) and goal.startswith('"'):
        if kind == "P":
            return reaching(goal[1:-1]), steps
        target = target._replace(name=f"reached {goal[1:-1]}")
    return Quantity(f"{title}[F {text}]", kind, target, reward), steps  # type: ignore[arg-type]


def _until(tokens: Tokens) -> tuple[Expression, str]:
    first = tokens.peek()
    hold = _condition(tokens)
    if not tokens.accept("U"):
        _refuse_other_path(first)  # as in G<=3 "safe"
        _refuse_other_path(tokens.peek())
        raise tokens.unexpected("U, or F at the start of the path formula")
    return hold


def _condition(tokens: Tokens) -> tuple[Expression, str]:
    """An expression over one state, and its text."""
    start, depth = tokens.position, 0
    words = list(takewhile(lambda word: word != "]", tokens.words[start:]))
    for word, after in pairwise([*words, "]"]):
        depth += (word == "(") - (word == ")")
        if word == "[":
            raise unsupported("a nested operator")
        if word in ("U", "W", "||") and not depth:
            break
        # A variable may be called G or X, but then no operand follows it.
        is_operator = after not in ("U", "!=") and re.match(r'[\w"(!]', after)
        if word in ("F", "U") or (word in ("G", "X") and is_operator):
            _refuse_other_path(word)
    return tokens.expression(), tokens.text_since(start)


def _step_bound(tokens: Tokens) -> Expression | None:
    if tokens.accept("<="):
        return tokens.sum()
    word = tokens.peek()
    if word == "<":
        raise InputError("a strict step bound (<) is not supported; write <= with one step less")
    if word in (">", ">=", "=", "["):
        raise unsupported(f"a lower bound on the steps ({word})")
    if word in ("{", "^"):
        raise unsupported("a bound on a reward inside a path formula")
    return None
