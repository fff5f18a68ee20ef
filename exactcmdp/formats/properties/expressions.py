"""Expressions as trees, to and from PRISM's syntax.

An expression is a number, a name, or a tuple (operator, operand, …). So `x < 0.5 & "done"` is
("&", ("<", "x", 1/2), '"done"'): a label is a name in quotes. What other operators can express,
such as `=>` and `round`, is reduced to them.
"""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import reduce
from typing import Any, TypeAlias

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.errors import InputError, quoted

Expression: TypeAlias = int | fmpq | str | tuple[Any, ...]

TRUE, FALSE = ("true",), ("false",)  # Python's True would be taken for the number 1
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")

_TOKEN = r'"[^"]*"|\d*\.?\d+(?:[eE][+-]?\d+)?|\w+|<=>|[<>!]=|=>|->|\.\.|\|\||\S'
# From the loosest to the tightest. "!" takes the place between "&" and "=".
_LEVELS = ("=>", "<=>", "|", "&", "!", "= !=", "< <= > >=", "+ -", "* /", "^ %")
_LEVEL = {sign: level for level, signs in enumerate(_LEVELS) for sign in signs.split()}
_ARITIES = {"floor": 1, "ceil": 1, "round": 1, "pow": 2, "mod": 2, "log": 2, "min": 0, "max": 0}
_COUNTS = {"atLeastOneOf": ">=", "atMostOneOf": "<=", "exactlyOneOf": "="}  # of truths, against 1


def number(value: fmpq) -> int | fmpq:
    """The value as an expression: an `int` if it is whole."""
    return int(value) if value.q == 1 else value


def joined(operator: str, *operands: Expression) -> Expression:
    """The operands joined by "&" or "|", in one flat node, so that a long chain is not deep."""
    flat = [y for x in operands for y in (x[1:] if is_call(x, operator) else [x])]  # type: ignore[index]
    if len(flat) > 1:
        return (operator, *flat)
    return flat[0] if flat else TRUE if operator == "&" else FALSE


def is_call(expression: Expression, *operators: str) -> bool:
    return isinstance(expression, tuple) and expression[0] in operators


def names_in(expression: Expression) -> Iterator[str]:
    if isinstance(expression, str):
        yield expression
    elif isinstance(expression, tuple):
        for operand in expression[1:]:
            yield from names_in(operand)


def substituted(expression: Expression, meaning: Callable[[str], Expression]) -> Expression:
    """With each name replaced by its `meaning`."""
    if isinstance(expression, tuple):
        return (expression[0], *[substituted(x, meaning) for x in expression[1:]])
    return meaning(expression) if isinstance(expression, str) else expression


def to_text(expression: Expression) -> str:
    """In PRISM's syntax, with brackets wherever Storm and PRISM might bind otherwise.

    >>> to_text(Tokens('x*0.1 <= 0.3 & !"a" => b').expression())
    '(!(((x*0.1)<=0.3) & (!"a"))) | b'
    """
    if not isinstance(expression, tuple):
        return expression if isinstance(expression, str) else _number_text(fmpq(expression))
    operator, *operands = expression
    if operator not in _LEVEL and operator != "ite":
        return f"{operator}({', '.join(map(to_text, operands))})" if operands else operator
    # A chain of sums, products or conditions needs no brackets, and Storm's parser is recursive.
    chain = next((signs for signs in (("+", "-"), ("*", "/"), ("ite",)) if operator in signs), ())
    link = 2 if operator == "ite" else 0
    texts = [
        to_text(x) if i == link and is_call(x, *chain) else bracketed(x)
        for i, x in enumerate(operands)
    ]
    if operator in ("!", "ite"):
        return f"!{texts[0]}" if operator == "!" else "{} ? {} : {}".format(*texts)
    return (f" {operator} " if operator in ("&", "|") else str(operator)).join(texts)


def bracketed(expression: Expression) -> str:
    """As `to_text`, and safe to stand beside any operator."""
    text = to_text(expression)
    is_signed_or_ratio = isinstance(expression, int | fmpq) and (text[0] == "-" or "/" in text)
    return f"({text})" if is_signed_or_ratio or is_call(expression, "ite", *_LEVEL) else text


def _number_text(value: fmpq) -> str:
    """A number in PRISM's syntax. A long one gets a decimal point, so Storm reads it exactly."""
    if value.q == 1:
        return f"{value}.0" if value.p.bit_length() > 63 else str(value)
    if value.height_bits() < 40 and 10**12 % value.q == 0:
        return f"{Decimal(int(value.p)) / int(value.q):f}"
    return f"{value.p}.0/{_number_text(fmpq(value.q))}"


class Tokens:
    """Reads a text from left to right.

    If it was `printed` by Storm, then 1/3 without spaces is one number, as in `x / 1/3`,
    and `!` binds tightest.
    """

    def __init__(self, text: str, *, printed: bool = False) -> None:
        self._text, self._printed, self.position = text, printed, 0
        self._found = list(re.finditer(rf"\d+/\d+|{_TOKEN}" if printed else _TOKEN, text))
        self.words = [match[0] for match in self._found]

    def peek(self, ahead: int = 0) -> str:
        """A token that is yet to be read, or "" past the end."""
        at = self.position + ahead
        return self.words[at] if at < len(self.words) else ""

    def next(self) -> str:
        word = self.peek()
        self.position += 1
        return word

    def accept(self, *words: str) -> str:
        """Read the next token if it is one of these, and otherwise return ""."""
        return self.next() if self.peek() in words else ""

    def expect(self, *words: str) -> None:
        """Read these tokens, in turn."""
        for word in words:
            if self.peek() != word:
                raise self.unexpected(quoted(word) if word else "the end")
            self.position += 1

    def unexpected(self, wanted: str) -> InputError:
        if not self.peek():
            return InputError(f"expected {wanted}, but the text ends")
        start = self._found[self.position].start()
        return InputError(
            f"column {start + 1}: expected {wanted}, not {quoted(self._text[start:])}"
        )

    def text_since(self, position: int) -> str:
        """What was read from that position on, as it was typed."""
        text = self._text[self._found[position].start() : self._found[self.position - 1].end()]
        return " ".join(text.split())

    def expression(self) -> Expression:
        condition = self._operations(0)
        if not self.accept("?"):
            return condition
        first = self.expression()
        self.expect(":")
        return ("ite", condition, first, self.expression())

    def sum(self) -> Expression:
        """An expression that ends before any comparison."""
        return self._operations(_LEVEL["+"])

    def _operations(self, level: int) -> Expression:
        """An expression whose operators, outside brackets, bind at this level or tighter."""
        left: Expression
        if self.accept("!"):
            left = ("!", self._operand() if self._printed else self._operations(_LEVEL["!"]))
        else:
            left = self._operand()
        while (sign := self.peek()) != "!" and _LEVEL.get(sign, -1) >= level:
            self.position += 1
            right = self._operations(_LEVEL[sign] + 1)
            if sign == "=>":
                left = joined("|", ("!", left), right)
            elif sign in "&|":
                left = joined(sign, left, right)
            else:
                left = ({"<=>": "=", "^": "pow", "%": "mod"}.get(sign, sign), left, right)
        return left

    def _operand(self) -> Expression:
        word = self.peek()
        if not re.match(r'[-(\w]|\.\d|".*"', word) or word == "->":
            raise self.unexpected("an expression")
        self.position += 1
        if word == "-":
            return ("-", 0, self._operand())
        if word == "(":
            inner = self.expression()
            self.expect(")")
            return inner
        if word[0] in "0123456789.":
            return number(to_fmpq(word))
        if (word in _ARITIES or word in _COUNTS) and self.accept("("):
            return self._call(word)
        return (word,) if word in ("true", "false") else word

    def _call(self, function: str) -> Expression:
        operands = [self.expression()]
        while len(operands) != _ARITIES.get(function) and self.accept(","):
            operands.append(self.expression())
        if function in _COUNTS:
            self.expect(")")
            ones: list[Expression] = [("ite", truth, 1, 0) for truth in operands]
            return (_COUNTS[function], reduce(lambda a, b: ("+", a, b), ones), 1)
        if len(operands) < (_ARITIES[function] or 2):
            raise self.unexpected("','")
        self.expect(")")
        if function == "round":
            return ("floor", ("+", operands[0], fmpq(1, 2)))
        if function in ("min", "max"):
            return reduce(lambda a, b: (function, a, b), operands)
        return (function, *operands)
