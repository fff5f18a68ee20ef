"""Expressions to and from JANI's JSON."""

import json
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import reduce
from typing import Any, NamedTuple

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.errors import InputError, quoted
from exactcmdp.formats.properties.evaluation import constant, literal
from exactcmdp.formats.properties.expressions import (
    COMPARISONS,
    FALSE,
    TRUE,
    Expression,
    joined,
    number,
)

_SIGNS = {"∧": "&", "∨": "|", "¬": "!", "≠": "!=", "≤": "<=", "≥": ">=", "%": "rem"}
_JANI_SIGNS = {ours: theirs for theirs, ours in _SIGNS.items()}
_OPERANDS = {
    **dict.fromkeys(("!", "floor", "ceil", "sin", "cos", "abs", "sgn", "trc"), ("exp",)),
    **dict.fromkeys(("&", "|", "⇒", *"+-*/", *COMPARISONS), ("left", "right")),
    **dict.fromkeys(("rem", "pow", "log", "min", "max"), ("left", "right")),
    "ite": ("if", "then", "else"),
    "aa": ("exp", "index"),
}
_MARK = "\0"  # before the digits of a number that no float can hold


class Scope(NamedTuple):
    """What names mean at one place in the file."""

    names: dict[str, Expression]  # any other name stands for itself
    functions: dict[str, tuple[Any, "Scope"]]  # each one's JSON, and the scope of its body

    def defining(self, functions: Iterable[Any]) -> "Scope":
        scope = Scope(self.names, dict(self.functions))
        scope.functions.update((function["name"], (function, scope)) for function in functions)
        return scope

    def binding(self, names: Mapping[str, Expression]) -> "Scope":
        return Scope(self.names | dict(names), self.functions)

    def read(self, node: Any) -> Expression:
        if isinstance(node, str):
            return self.names.get(node, node)
        if isinstance(node, int | Decimal):
            return literal(node if isinstance(node, int) else number(to_fmpq(node)))
        if "constant" in node:
            return ({"π": "π", "e": "e"}[node["constant"]],)
        sign = _SIGNS.get(node["op"], node["op"])
        if sign in _OPERANDS:
            return _reduced(sign, *[self.read(node[key]) for key in _OPERANDS[sign]])
        if sign == "av":
            return (sign, *map(self.read, node["elements"]))
        if sign == "ac":
            places = range(constant(self.read(node["length"])))
            return ("av", *(self.binding({node["var"]: i}).read(node["exp"]) for i in places))
        if sign == "call":
            function, home = self.functions[node["function"]]
            pairs = zip(function["parameters"], node["args"], strict=True)
            return home.binding({p["name"]: self.read(x) for p, x in pairs}).read(function["body"])
        raise InputError(f"the operator {quoted(node['op'])} is not supported in an expression")


def _reduced(sign: str, *operands: Expression) -> Expression:
    x = operands[0]
    match sign:
        case "&" | "|":
            return joined(sign, *operands)
        case "⇒":
            return joined("|", ("!", x), operands[1])
        case "abs":
            return ("max", x, ("-", 0, x))
        case "sgn":
            return ("ite", ("<", x, 0), -1, ("ite", (">", x, 0), 1, 0))
        case "trc":
            return ("+", ("floor", ("max", x, 0)), ("ceil", ("min", x, 0)))
    return (sign, *operands)


def _integer_node(value: Any) -> Any:
    """Storm reads a whole number in 64 bits, but any other as a rational of any size."""
    if value.bit_length() <= 63:
        return int(value)
    return {"op": "+" if value < 0 else "-", "left": f"{_MARK}{value}.5", "right": 0.5}


def to_node(expression: Expression, spelling: Mapping[str, str]) -> Any:
    """The JSON of an expression, for `dumps`. `spelling` has the names that differ in the file."""
    if isinstance(expression, str):
        return spelling.get(expression, expression)
    if not isinstance(expression, tuple):
        p, q = _integer_node(expression.numerator), _integer_node(expression.denominator)
        return p if q == 1 else {"op": "/", "left": p, "right": q}
    if expression in (TRUE, FALSE):
        return expression == TRUE
    sign, *operands = expression[0], *[to_node(x, spelling) for x in expression[1:]]
    if sign == "av":
        return {"op": sign, "elements": operands}
    if sign not in _OPERANDS:
        return {"constant": sign}
    written = _JANI_SIGNS.get(sign, sign)
    if sign in "&|":
        return reduce(lambda left, right: {"op": written, "left": left, "right": right}, operands)
    return {"op": written, **dict(zip(_OPERANDS[sign], operands, strict=True))}


def dumps(document: Any) -> str:
    return re.sub(r'"\\u0000(-?\d+\.5)"', r"\1", json.dumps(document, default=float))
