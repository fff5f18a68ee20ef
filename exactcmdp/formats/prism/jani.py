"""A JANI model, rewritten for Storm to build exactly."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import partial
from itertools import count, takewhile
from typing import Any, NamedTuple

from flint import fmpq

from exactcmdp.errors import InputError, quoted
from exactcmdp.formats.prism.integers import TRUTHS
from exactcmdp.formats.prism.jani_expressions import Scope, dumps, to_node
from exactcmdp.formats.prism.rewriting import UNBOUNDED, WIDEST, Rewriter
from exactcmdp.formats.prism.source import Source, given_constants, require_discrete, state_names
from exactcmdp.formats.properties.evaluation import Columns
from exactcmdp.formats.properties.expressions import TRUE, Expression, joined, names_in, substituted

_Node = dict[str, Any]
_KINDS = {"bool": bool, "int": int, "real": fmpq}


def _base(kind: Any) -> str:
    """Of a type, through its bounds and arrays: "bool", "int" or "real"."""
    return kind if isinstance(kind, str) else _base(kind["base"])


class _Write(NamedTuple):
    automaton: str
    node: _Node  # an assignment on an edge, or a transient value in a location
    is_in_location: bool


def _written(assignment: _Node) -> str:
    """The variable that is assigned to, as a whole or at an index."""
    target = assignment["ref"]
    while not isinstance(target, str):
        target = target["exp"]
    return target


def _calls(node: Any, scope: Scope) -> Iterator[str]:
    """The functions of the scope that a part of the file calls, directly or through others."""
    if isinstance(node, dict) and node.get("op") == "call" and node["function"] in scope.functions:
        yield node["function"]
        yield from _calls(scope.functions[node["function"]][0]["body"], scope)
    if isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from _calls(part, scope)


def _location(automaton: _Node, name: str) -> Expression:
    places = [location["name"] for location in automaton["locations"]]
    return ("=", f"location of {automaton['name']}", places.index(name))


class Jani(Source):
    def __init__(self, storm: Any, text: str, constants: Mapping[str, str]) -> None:
        self._storm, self.document = storm, json.loads(text, parse_float=Decimal)
        require_discrete(self.document["type"].lower())
        declared = self.document.get("constants", [])
        undefined = {c["name"]: _KINDS[_base(c["type"])] for c in declared if "value" not in c}
        given = given_constants(undefined, [c["name"] for c in declared], constants)
        self.scope = Scope(given, {}).defining(self.document.get("functions", []))
        for constant in declared:
            if "value" in constant:
                self.scope.names[constant["name"]] = self.scope.read(constant["value"])
        self._automata = {automaton["name"]: automaton for automaton in self.document["automata"]}
        self._scopes = {name: self._scope_of(x) for name, x in self._automata.items()}
        self._variables = {
            str(scope.read(variable["name"])): variable
            for node, scope in self._holders()
            for variable in node.get("variables", [])
        }
        self._spelling = {name: variable["name"] for name, variable in self._variables.items()}
        self._elements = [x["automaton"] for x in self.document["system"]["elements"]]
        self._writes: dict[str, list[_Write]] = defaultdict(list)
        for name, automaton in self._automata.items():
            edges = automaton["edges"]
            for node in (
                *automaton["locations"],
                *edges,
                *(x for e in edges for x in e["destinations"]),
            ):
                for write in (*node.get("transient-values", []), *node.get("assignments", [])):
                    variable = str(self._scopes[name].read(_written(write)))
                    self._writes[variable].append(_Write(name, write, "transient-values" in node))
        indexes = (x.node.get("index", 0) for own in self._writes.values() for x in own)
        self._first_index = min(indexes, default=0)
        self._read = {
            name
            for own in self._writes.values()
            for write in own
            for key in ("ref", "value")
            if key == "value" or not isinstance(write.node[key], str)
            for name in names_in(self._scopes[write.automaton].read(write.node[key]))
        }

    def _scope_of(self, automaton: _Node) -> Scope:
        """Storm calls a local variable AUTOMATON_NAME."""
        names = (variable["name"] for variable in automaton.get("variables", []))
        own = {name: f"{automaton['name']}_{name}" for name in names}
        called = set(_calls(automaton, self.scope))
        for function, scope in (x for name, x in self.scope.functions.items() if name in called):
            unbound = scope.binding({parameter["name"]: 0 for parameter in function["parameters"]})
            # The body is written out at each call, where the local variable would capture it.
            for name in own.keys() & names_in(unbound.read(function["body"])):
                raise InputError(f"a local variable hides {quoted(name)}, which a function uses")
        return self.scope.binding(own).defining(automaton.get("functions", []))

    def _value(self, write: _Write) -> Expression:
        return self._scopes[write.automaton].read(write.node["value"])

    def _in_state(self, name: str) -> Expression:
        """What a variable stands for in a guard or a probability.

        A transient one has the value that the locations give it. Storm would use its initial value.
        """
        if not self._variables.get(name, {}).get("transient"):
            return name
        writes = [write for write in self._writes[name] if write.is_in_location]
        if not writes:
            return self.scope.read(self._variables[name]["initial-value"])
        automaton, value = self._automata[writes[0].automaton], self._value(writes[0])
        is_local = any(x != self._spelling.get(x) for x in names_in(value))
        if writes[1:] or automaton["locations"][1:] or is_local or writes[0].node["ref"] != name:
            raise InputError(
                f"a guard or a probability reads the transient variable {quoted(name)}, and Storm "
                "would ignore the value that its locations give it"
            )
        return value

    def _is_unused(self, name: str) -> bool:
        """Whether it is a reward or a label that neither the question nor an assignment reads."""
        variable = self._variables[name]
        is_array = isinstance(variable["type"], dict) and variable["type"]["kind"] == "array"
        is_read = name in self._read or name in self.asked or f'"{name}"' in self.asked
        return bool(variable.get("transient")) and not (is_array or is_read)

    def _holders(self) -> Iterator[tuple[_Node, Scope]]:
        yield self.document, self.scope
        yield from zip(self._automata.values(), self._scopes.values(), strict=True)

    def resolved(self, expression: Expression) -> Expression:
        return substituted(expression, self.scope.read)

    def without_labels(self, expression: Expression) -> Expression:
        """A transient variable is no part of a state, so it is quoted as the label that it is."""
        return substituted(
            expression, lambda x: f'"{x}"' if self._variables.get(x, {}).get("transient") else x
        )

    def rewards(self) -> list[tuple[str, str]]:
        return [
            (v["name"], v["name"])
            for v in self.document.get("variables", [])
            if v.get("transient") and _base(v["type"]) != "bool"
        ]

    def declare(self, rewriter: Rewriter) -> None:
        for name, variable in self._variables.items():
            kind = variable["type"]
            while isinstance(kind, dict) and kind["kind"] == "array":
                kind = kind["base"]
            if _base(kind) == "bool":
                rewriter.ranges[name] = TRUTHS
            elif _base(kind) == "int":
                keys = kind if isinstance(kind, dict) else {}
                low, high = (
                    rewriter.integer(self.scope.read(keys[key])) if key in keys else None
                    for key in ("lower-bound", "upper-bound")
                )
                if variable.get("transient"):  # Storm checks no bound of those
                    rewriter.ranges[name] = WIDEST
                elif low is None or high is None:
                    end = low or high or 0
                    rewriter.ranges[name] = end + UNBOUNDED[0], end + UNBOUNDED[1]
                else:
                    rewriter.ranges[name] = low, high
        for name, variable in self._variables.items():
            if variable.get("transient") and _base(variable["type"]) == "int":
                values = (
                    self.scope.read(variable["initial-value"]),
                    *map(self._value, self._writes[name]),
                )
                ends = [end for value in values for end in rewriter.range_of(value)]
                rewriter.ranges[name] = min(ends), max(ends)

    def description(self, rewriter: Rewriter, stop: Expression | None) -> tuple[Any, Any]:
        document = self._holder(self.document, self.scope, rewriter)
        document["automata"] = []
        for name, automaton in self._automata.items():
            # Storm renames the variables of a copy, so their values cannot be looked up.
            is_copied = self._elements.count(name) > 1
            with rewriter.off_states("an automaton that runs more than once" * is_copied):
                document["automata"].append(self._automaton(automaton, rewriter))
        if stop is not None:
            path = {"op": "U", "left": True, "right": to_node(stop, self._spelling)}
            chance = {"op": "Pmax", "exp": path}
            query = {"op": "filter", "fun": "values", "states": {"op": "initial"}, "values": chance}
            document["properties"] = [{"name": "stop", "expression": query}]
        model, properties = self._storm.parse_jani_model_from_string(dumps(document))
        return model, properties or None

    def _holder(self, node: _Node, scope: Scope, rewriter: Rewriter) -> _Node:
        """The model or an automaton, with its variables and its initial condition rewritten."""
        node = {k: x for k, x in node.items() if k not in ("constants", "functions", "properties")}
        node["variables"] = [dict(variable) for variable in node.get("variables", [])]
        for variable in node["variables"]:
            kind, is_unused = variable["type"], self._is_unused(str(scope.read(variable["name"])))
            variable["type"] = _base(kind) if is_unused else self._type(kind, rewriter)
            if "initial-value" in variable:
                value = {"ref": variable["name"], "value": variable["initial-value"]}
                variable["initial-value"] = self._assignment(value, scope, rewriter, TRUE)["value"]
        if "restrict-initial" in node:
            condition = rewriter.initial(scope.read(node["restrict-initial"]["exp"]))
            node["restrict-initial"] = {"exp": to_node(condition, self._spelling)}
        return node

    def _type(self, kind: Any, rewriter: Rewriter) -> Any:
        if isinstance(kind, str):
            return kind
        kind = kind | {"base": self._type(kind["base"], rewriter)}
        for key in kind.keys() & {"lower-bound", "upper-bound"}:
            rewrite = rewriter.integer if kind["base"] == "int" else rewriter.real
            kind[key] = to_node(rewrite(self.scope.read(kind[key])), {})
        return kind

    def _assignment(self, node: _Node, scope: Scope, rewriter: Rewriter, when: Expression) -> _Node:
        def place(target: Any) -> Any:
            if isinstance(target, str):
                return target
            index = to_node(rewriter.whole(scope.read(target["index"]), when), self._spelling)
            return target | {"exp": place(target["exp"]), "index": index}

        name, is_later = str(scope.read(_written(node))), node.get("index", 0) > self._first_index
        kind = self._variables[name]["type"]
        if self._is_unused(name):
            return node | {"value": False if _base(kind) == "bool" else 0}
        rewrite = rewriter.real if _base(kind) == "real" else rewriter.whole
        is_bounded = _base(kind) == "int" and isinstance(kind, dict) and "lower-bound" in kind
        if is_bounded and not self._variables[name].get("transient"):
            rewrite = partial(rewriter.update, name)
        with rewriter.off_states("an assignment of a later index" * is_later):
            value = rewrite(scope.read(node["value"]), when)
            return node | {"ref": place(node["ref"]), "value": to_node(value, self._spelling)}

    def _automaton(self, given: _Node, rewriter: Rewriter) -> _Node:
        scope = self._scopes[given["name"]]
        automaton = self._holder(given, scope, rewriter)
        assign = partial(self._assignment, scope=scope, rewriter=rewriter)

        def location(node: _Node) -> _Node:
            here = _location(given, node["name"])
            values = [assign(x, when=here) for x in node.get("transient-values", [])]
            return node | {"transient-values": values}

        def assigning(node: _Node, when: Expression) -> _Node:
            if "probability" in node:
                chance = substituted(scope.read(node["probability"]["exp"]), self._in_state)
                rewritten = to_node(rewriter.real(chance, when), self._spelling)
                node = node | {"probability": {"exp": rewritten}}
                when = joined("&", when, ("!=", chance, 0))
            values = [assign(x, when=when) for x in node.get("assignments", [])]
            return node | {"assignments": values} if values else node

        def edge(node: _Node) -> _Node:
            here, guard = self._guard(given, node)
            when = joined("&", here, guard, partners.get(node.get("action"), TRUE))
            return assigning(node, when) | {
                "guard": {"exp": to_node(rewriter.whole(guard, here), self._spelling)},
                "destinations": [assigning(x, when) for x in node["destinations"]],
            }

        partners = self._partners(given["name"])
        automaton["locations"] = list(map(location, given["locations"]))
        automaton["edges"] = list(map(edge, given["edges"]))
        return automaton

    def _guard(self, automaton: _Node, edge: _Node) -> tuple[Expression, Expression]:
        guard = self._scopes[automaton["name"]].read(edge.get("guard", {}).get("exp", True))
        return _location(automaton, edge["location"]), substituted(guard, self._in_state)

    def _partners(self, name: str) -> dict[str | None, Expression]:
        """For each action of an automaton: when the other automata let it be taken."""
        ways: dict[str, list[Expression]] = {}
        for sync in self.document["system"].get("syncs", []):
            actions = dict(zip(self._elements, sync["synchronise"], strict=True))
            if own := actions.pop(name, None):
                ready = (self._ready(other, action) for other, action in actions.items() if action)
                ways.setdefault(own, []).append(joined("&", *ready))
        return {action: joined("|", *conditions) for action, conditions in ways.items()}

    def _ready(self, name: str, action: str) -> Expression:
        automaton = self._automata[name]
        edges = (edge for edge in automaton["edges"] if edge.get("action") == action)
        return joined("|", *(joined("&", *self._guard(automaton, edge)) for edge in edges))

    def states(self, description: Any, values: dict[str, list[Any]]) -> tuple[list[str], Columns]:
        """Transient variables are no part of a state's name, and locations are."""
        scopes = [description.global_variables, *(a.variables for a in description.automata)]
        transient = {v.expression_variable.name for x in scopes for v in x if v.is_transient}
        named: dict[str, tuple[str, list[Any]]] = {
            name: (name, column) for name, column in values.items() if name not in transient
        }
        columns: dict[Expression, list[Any]] = dict(values.items())
        for automaton in description.automata:
            key, places = automaton.location_variable.name, [x.name for x in automaton.locations]
            columns[f"location of {automaton.name}"] = named.pop(key)[1]
            if len(places) > 1:
                named[key] = automaton.name, [places[x] for x in values[key]]
        for name in self._variables.keys() - values.keys():
            if entries := _array(name, values):
                columns[name] = entries
        return state_names(named), columns


def _array(name: str, values: Mapping[str, list[Any]]) -> list[Any]:
    """An array's value at each state. Storm keeps each entry as a variable NAME_at_INDEX."""
    if name in values or not any(other.startswith(f"{name}_at_") for other in values):
        return values.get(name, [])
    entries = takewhile(bool, (_array(f"{name}_at_{index}", values) for index in count()))
    return list(zip(*entries, strict=True))
