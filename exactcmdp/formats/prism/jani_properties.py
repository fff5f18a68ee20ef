"""The properties that a JANI file holds."""

from typing import Any

from exactcmdp.errors import InputError, quoted
from exactcmdp.formats.prism.jani import Jani
from exactcmdp.formats.properties.expressions import TRUE, Expression, to_text
from exactcmdp.formats.properties.question import Quantity, Question, Target
from exactcmdp.formats.properties.syntax import parse_property, unsupported
from exactcmdp.model.names import suggestion

_OTHER_OPERATORS = {
    **dict.fromkeys(("Smax", "Smin"), "a long-run average"),
    **dict.fromkeys(("<", ">"), "a strict bound"),
    **dict.fromkeys(("≤", "≥", "=", "≠"), "a bound on every policy"),
    **dict.fromkeys(("∀", "∃"), "a CTL formula"),
    **{sign: f"the path formula {sign}" for sign in ("G", "W", "R", "X")},
}
_OTHER_KEYS = {
    **dict.fromkeys(("time-bounds", "time-instant"), "a bound on time"),
    **dict.fromkeys(("reward-bounds", "reward-instants"), "a bound on a reward inside a path"),
}
_TEMPORAL = ("Pmax", "Pmin", "Emax", "Emin", "Smax", "Smin", "∀", "∃", "filter")
_PATHS = ("U", "F", "G", "W", "R", "X")


def question_of(jani: Jani, text: str) -> Question:
    """From the name of one of the file's properties, or else from PRISM's syntax."""
    known = {x["name"]: x["expression"] for x in jani.document.get("properties", [])}
    if text in known:
        return _question(jani, known[text])
    if "[" in text:
        return parse_property(text)
    listed = ", ".join(map(quoted, known)) or "none"
    raise InputError(f"no property {quoted(text)}{suggestion(text, known)}; the file has {listed}")


def _operator(node: Any, *wanted: str) -> str:
    sign = node.get("op") if isinstance(node, dict) else None
    if sign not in wanted:
        raise unsupported(_OTHER_OPERATORS.get(str(sign), f"the operator {quoted(sign or node)}"))
    for key, what in _OTHER_KEYS.items():
        if key in node:
            raise unsupported(what)
    return str(sign)


def _question(jani: Jani, node: Any) -> Question:
    _operator(node, "filter")
    values = node["values"]
    sign = _operator(values, "Pmax", "Pmin", "Emax", "Emin")
    if node["states"] != {"op": "initial"} or node["fun"] in ("count", "argmin", "argmax"):
        raise unsupported("a filter other than the value at the initial state")
    quantity, steps = _chance(jani, values["exp"]) if sign[0] == "P" else _total(jani, values)
    return Question(quantity, sign.endswith("min"), step_bounds=(steps,))


def _chance(jani: Jani, path: Any) -> tuple[Quantity, Expression | None]:
    is_until = _operator(path, "U", "F") == "U"
    hold = _condition(jani, path["left"]) if is_until else TRUE
    goal = _condition(jani, path["right" if is_until else "exp"])
    bounds = path.get("step-bounds", {})
    if bounds.get("lower", 0) != 0 or bounds.get("lower-exclusive"):
        raise unsupported("a lower bound on the steps")
    if bounds.get("upper-exclusive"):
        raise unsupported("a strict step bound")
    target = Target("reached the target" if hold == TRUE else "decided", goal, hold)
    return Quantity("P", "P", target), jani.scope.read(
        bounds["upper"]
    ) if "upper" in bounds else None


def _total(jani: Jani, node: Any) -> tuple[Quantity, Expression | None]:
    reward, accumulated = jani.scope.read(node["exp"]), node.get("accumulate", [])
    steps = jani.scope.read(node["step-instant"]) if "step-instant" in node else None
    target = (
        Target("reached the target", _condition(jani, node["reach"])) if "reach" in node else None
    )
    if not accumulated:
        raise unsupported("an instantaneous reward")
    if reward == 1:
        return Quantity("T", "T", target), steps
    if not isinstance(reward, str):
        raise unsupported(f"the reward {quoted(to_text(reward))}, which is no variable,")
    if not {"exit", "steps"}.intersection(accumulated):
        raise unsupported("a reward over time, in a model that has only steps,")
    return Quantity("R", "R", target, reward, "exit" in accumulated, "steps" in accumulated), steps


def _condition(jani: Jani, node: Any) -> Expression:
    """An expression over one state."""

    def checked(part: Any) -> Any:
        if not isinstance(part, dict):
            return list(map(checked, part)) if isinstance(part, list) else part
        if part.get("op") in _TEMPORAL + _PATHS:
            raise unsupported("a nested operator")
        if part.get("op") in ("initial", "deadlock"):
            return '"init"' if part["op"] == "initial" else '"deadlock"'
        return {key: checked(value) for key, value in part.items()}

    return jani.scope.read(checked(node))
