"""A PRISM program, rewritten for Storm to build exactly.

Storm parses the file and prints it back, with one declaration or command a line and every bracket
in place. That text is what is read here.
"""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from flint import fmpq

from exactcmdp.errors import InputError, quoted
from exactcmdp.formats.prism.integers import TRUTHS
from exactcmdp.formats.prism.rewriting import UNBOUNDED, Rewriter
from exactcmdp.formats.prism.source import Source, given_constants, require_discrete
from exactcmdp.formats.properties.expressions import (
    FALSE,
    TRUE,
    Expression,
    Tokens,
    bracketed,
    joined,
    substituted,
    to_text,
)

_MODEL_TYPES = re.compile(
    r"\b(mdp|dtmc|nondeterministic|probabilistic|ctmc|stochastic|ctmdp|ma|pomdp|pta|popta|smg|lts)\b"
)
_RENAMING = re.compile(r"\bmodule\s+(\w+)\s*=\s*(\w+)\s*\[([^\]]*)\]")
_VARIABLE = re.compile(r"(global )?(\w+): (bool|int|\[(.*)\.\.(.*)\])(?: init (.*))?;")
_KINDS = {"bool": bool, "int": int, "double": fmpq}
_UNBUILT = {
    r"system$": "a system … endsystem block",
    r"\[\w*\] .*(->|\+) \[": "an interval of probabilities",
    r"\[\w*\] [^:]* -> .*[^ ]: ": "a reward on a transition",
}


def _with_type_first(text: str, bare: str) -> str:
    """As Storm needs it. PRISM takes the type anywhere, and a file without one for an MDP.

    `bare` is the text with spaces in place of its comments and strings.
    """
    if not (kind := _MODEL_TYPES.search(bare)):
        return f"mdp {text}"
    require_discrete(kind[0])  # stormpy has no name for some types, and fails on others
    before, after = text[: kind.start()], text[kind.end() :]
    word = {"probabilistic": "dtmc", "nondeterministic": "mdp"}.get(kind[0], kind[0])
    if not bare[: kind.start()].strip():
        return f"{before}{word.ljust(len(kind[0]))}{after}"
    return f"{word} {before}{' ' * len(kind[0])}{after}"


def _with_mod(expression: Expression) -> Expression:
    """Storm prints mod(a, b) as (a >= 0) ? a % b : a % b + b."""
    if not isinstance(expression, tuple):
        return expression
    match expression:
        case ("ite", (">=", a, 0), ("mod", same, _) as remainder, _) if a == same:
            return _with_mod(remainder)
    return (expression[0], *map(_with_mod, expression[1:]))


def _read(tokens: Tokens) -> Expression:
    expression = tokens.expression()
    return _with_mod(expression) if "%" in tokens.words else expression


class Program(Source):
    def __init__(self, storm: Any, text: str, constants: Mapping[str, str]) -> None:
        self._storm = storm
        bare = re.sub('//.*|".*?"', lambda match: " " * len(match[0]), text)
        printed = str(self._parse(_with_type_first(text, bare)))
        self._lines = [line.strip() for line in printed.splitlines() if line.strip()]
        self._renamings = {
            module: (base, dict(re.findall(r"(\w+)\s*=\s*(\w+)", pairs)))
            for module, base, pairs in _RENAMING.findall(bare)
        }
        self._constants: dict[str, Expression] = {}
        self._formulas: dict[str, Expression] = {}
        self._labels: dict[str, Expression] = {}
        self._rewards: list[str] = []
        self._meaning = cache(self._look_up)
        self._read_definitions(constants)

    def _parse(self, text: str) -> Any:
        try:
            # A file without a name is gone however this process ends.
            with tempfile.TemporaryFile() as file:
                file.write(text.encode())
                file.seek(0)
                path = f"/dev/fd/{file.fileno()}"
                return self._storm.parse_prism_program(
                    path, prism_compatibility=True, simplify=False
                )
        except OSError as error:
            raise InputError(
                f"cannot write a temporary file for Storm: {error.strerror}; free some space, or "
                "set TMPDIR to another folder"
            ) from None

    def _read_definitions(self, given: Mapping[str, str]) -> None:
        undefined = {}
        for line in self._lines:
            for pattern, feature in _UNBUILT.items():
                if re.match(pattern, line):
                    raise InputError(f"Storm cannot build {feature}: {quoted(line)}")
            if match := re.fullmatch(r'(const (\w+)|formula|label) (\w+|".*")(?: = (.*))?;', line):
                _, kind, name, text = match.groups()
                names = self._constants if kind else self._labels if '"' in name else self._formulas
                if text is None:
                    undefined[name] = _KINDS[kind]
                else:
                    names[name] = _read(Tokens(text, printed=True))
            elif match := re.fullmatch(r'rewards(?: "(.*)")?', line):
                self._rewards.append(match[1] or "")
        self._constants |= given_constants(undefined, self._constants, given)

    def _look_up(self, name: str, module: str = "") -> Expression:
        """In a renamed module, PRISM expands a formula first and renames within it afterwards."""
        if name in self._formulas:
            return substituted(
                self._expanded(name), lambda inner: self._meaning(self._renamed(inner, module))
            )
        return self.resolved(self._constants[name]) if name in self._constants else name

    def _expanded(self, name: str) -> Expression:
        return substituted(self._formulas[name], self._expanded) if name in self._formulas else name

    def _renamed(self, name: str, module: str) -> str:
        if module not in self._renamings:
            return name
        base, renaming = self._renamings[module]
        name = self._renamed(name, base)
        return str(renaming.get(name, name))

    def resolved(self, expression: Expression, module: str = "") -> Expression:
        return substituted(expression, lambda name: self._meaning(name, module))

    def without_labels(self, expression: Expression) -> Expression:
        return self.resolved(substituted(expression, lambda name: self._labels.get(name, name)))

    def rewards(self) -> list[tuple[str, str]]:
        return [(name, f"r{position}") for position, name in enumerate(self._rewards)]

    def description(self, rewriter: Rewriter, stop: Expression | None) -> tuple[Any, Any]:
        program = self._parse("\n".join(self._rewritten(rewriter)))
        if stop is None:
            return program, None
        return program, self._storm.parse_properties(f"P=? [F {to_text(stop)}]", program)

    def _in_modules(self) -> Iterator[tuple[str, str]]:
        """Each line, after the name of the module that it is in."""
        module = ""
        for line in self._lines:
            module = line[7:] if line.startswith("module ") else module * (line != "endmodule")
            yield module, line

    def _with_asked_rewards(self) -> Iterator[tuple[str, str]]:
        rewards, is_kept = iter(self.rewards()), True
        for module, line in self._in_modules():
            if line.split()[0] == "rewards":
                _, key = next(rewards)
                line, is_kept = f'rewards "{key}"', key in self.asked
            if is_kept:
                yield module, line
            is_kept |= line == "endrewards"

    def _expression(self, text: str, module: str = "") -> Expression:
        return self.resolved(_read(Tokens(text, printed=True)), module)

    def declare(self, rewriter: Rewriter) -> None:
        for module, line in self._in_modules():
            if match := _VARIABLE.fullmatch(line):
                _, name, kind, low, high, _ = match.groups()
                if low:
                    bounds = (rewriter.integer(self._expression(x, module)) for x in (low, high))
                    rewriter.ranges[name] = next(bounds), next(bounds)
                else:
                    rewriter.ranges[name] = TRUTHS if kind == "bool" else UNBOUNDED

    def _rewritten(self, rewriter: Rewriter) -> Iterator[str]:
        enabled, previous = self._enabled(), ""
        for module, line in self._with_asked_rewards():
            word = line.split()[0]
            if match := _VARIABLE.fullmatch(line):
                scope, name, kind, low, _, first = match.groups()
                kind = "[{}..{}]".format(*rewriter.ranges[name]) if low else kind
                value = first and to_text(rewriter.whole(self._expression(first, module)))
                yield f"{scope or ''}{name}: {kind}{f' init {value}' if first else ''};"
            elif previous == "init":
                yield to_text(rewriter.initial(self._expression(line)))
            elif not line.endswith(";"):
                yield line
            elif word not in ("const", "formula", "label"):
                tokens = Tokens(line, printed=True)
                action, guard = self._head(tokens, module)
                when = joined("&", guard, enabled.get(action, TRUE))
                head = f"{action} {bracketed(rewriter.whole(guard))}"
                if tokens.accept(":"):
                    reward = rewriter.real(self.resolved(_read(tokens)), when)
                    yield f"{head} : {to_text(reward)};"
                else:
                    yield f"{head} -> {' + '.join(self._updates(tokens, module, rewriter, when))};"
            previous = line
        for name, expression in self._labels.items():
            holds = rewriter.whole(self.resolved(expression)) if name in self.asked else FALSE
            yield f"label {name} = {to_text(holds)};"

    def _head(self, tokens: Tokens, module: str) -> tuple[str, Expression]:
        """The action of a command or a reward, in its brackets, and the guard."""
        action = tokens.accept("[")
        while action and not action.endswith("]"):
            action += tokens.next()
        return action, self.resolved(_read(tokens), module)

    def _enabled(self) -> dict[str, Expression]:
        """When each action can be taken: in every module that has it, some guard must hold."""
        guards: dict[str, dict[str, list[Expression]]] = defaultdict(lambda: defaultdict(list))
        for module, line in self._in_modules():
            if module and re.match(r"\[\w", line):
                action, guard = self._head(Tokens(line.partition(" -> ")[0], printed=True), module)
                guards[action][module].append(guard)
        return {
            action: joined("&", *(joined("|", *own) for own in modules.values()))
            for action, modules in guards.items()
        }

    def _updates(
        self, tokens: Tokens, module: str, rewriter: Rewriter, when: Expression
    ) -> Iterator[str]:
        while tokens.accept("->", "+"):
            given = self.resolved(_read(tokens), module)
            chance, taken = rewriter.real(given, when), joined("&", when, ("!=", given, 0))
            assignments = []
            while tokens.accept(":", "&") and not tokens.accept("true"):
                tokens.expect("(")
                name = tokens.next()
                tokens.expect("'", "=")
                value = rewriter.whole(self.resolved(_read(tokens), module), taken)
                tokens.expect(")")
                assignments.append(f"({name}' = {to_text(value)})")
            yield f"{bracketed(chance)} : {' & '.join(assignments) or 'true'}"
        tokens.expect(";", "")
