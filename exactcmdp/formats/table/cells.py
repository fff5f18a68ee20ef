"""One cell of a table: a name that stays text, or a number as a spreadsheet shows it."""

import json
import re
import unicodedata
from decimal import Decimal

from flint import fmpq, fmpz

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.errors import InputError, quoted
from exactcmdp.support.display import exact_text

_FORMULA_OR_NUMBER = re.compile(r"[=+\-@#.0-9]")  # with #, a comment or an error such as #N/A
_SAFE_INTEGER = re.compile(r"0|[1-9][0-9]{0,10}")  # a spreadsheet saves it again unchanged
_SPREADSHEET_DIGITS = 15
_RECENT = 256  # numbers remembered: steps, and a log's rewards and costs, repeat
_LONG_BITS = 3000

_PLAIN_NUMBER = re.compile(r"-?(?:[0-9]+/[0-9]+|[0-9]+)")
_DATE = re.compile(r"\d{1,4}([-./])\d{1,2}\1\d{1,4}|\d{1,2}[-. ]+[^\W\deE]\w{2,}.*|[^\W\d]{3}-\d+")
_MARKED = re.compile(r"[+-]?[0-9]*([.,])[0-9]*(?:[eE][+-]?[0-9]+)?")
_GROUPED = re.compile(r"([+-]?[1-9][0-9]{0,2}([.,' ’])[0-9]{3}(?:\2[0-9]{3})*)(?:([.,])([0-9]+))?")
_OTHER_MARK = {".": ",", ",": "."}
_MARK_NAMES = {".": "point", ",": "comma"}


def read_name(cell: str) -> str:
    """The name in a stripped cell. An accent is the same however the system stored it."""
    if cell[:1] == "'":
        if _FORMULA_OR_NUMBER.match(cell, 1):
            cell = cell[1:]
        elif cell.startswith("'\""):
            try:
                return str(json.loads(cell[1:]))
            except ValueError:
                pass
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell)


def name_cell(name: str) -> str:
    """A cell that `read_name` reads back, and that no spreadsheet takes for a formula or a date.

    >>> print(*map(name_cell, ["dry", "12", "=1+1", "007", " padded "]))
    dry 12 '=1+1 '007 '" padded "
    """
    if not (name and name.isprintable() and name == name.strip() == read_name(name)):
        return f"'{json.dumps(name)}"
    if _FORMULA_OR_NUMBER.match(name) and not _SAFE_INTEGER.fullmatch(name):
        return f"'{name}"
    return name


def number_cell(number: object) -> str:
    """A short decimal where one is exact, since a spreadsheet turns 1/2 into a date."""
    exact = to_fmpq(number)
    scaled = exact * 10**_SPREADSHEET_DIGITS
    if exact.q != 1 and scaled.q == 1 and abs(exact) < 10**_SPREADSHEET_DIGITS:
        digits = format(Decimal(f"{scaled.p}e-{_SPREADSHEET_DIGITS}"), "f").rstrip("0")
        if len(digits.lstrip("-0.").replace(".", "")) <= _SPREADSHEET_DIGITS:
            return digits
    return exact_text(exact)


class NumberReader:
    """Reads the numbers of one table, with a decimal point or a decimal comma.

    1,234 is a decimal in one country and a thousand in another. It is read as a decimal, and
    `finish` refuses the table unless its other numbers bear that out.
    """

    def __init__(self, delimiter: str) -> None:
        self._assumed = set() if delimiter == ";" else {"."}
        self._seen: set[str] = set()  # decimal marks that some number leaves in no doubt
        self._doubts: dict[str, tuple[int, str]] = {}
        self._recent: dict[str, tuple[str, fmpq]] = {}

    def read(self, cell: str, line: int) -> tuple[str, fmpq]:
        """The cell as plain text, which says whether it may be a rounded decimal, and its value."""
        if cell not in self._recent:
            if len(self._recent) == _RECENT:
                self._recent.clear()
            text = self._plain(cell, line)
            value = to_fmpq(text)
            if value.height_bits() > _LONG_BITS:  # each use is a copy, which the limits must count
                return text, value
            self._recent[cell] = text, value
        return self._recent[cell]

    def _plain(self, cell: str, line: int) -> str:
        if _PLAIN_NUMBER.fullmatch(cell):
            return cell
        text = unicodedata.normalize("NFKC", cell) if _is_safe_to_fold(cell) else cell
        text = text.replace("−", "-").replace("–", "-")
        if text.startswith("(") and text.endswith(")"):  # as accountants write a negative
            text = f"-{text[1:-1].strip()}"
        if text.endswith("%"):
            return _hundredth(self._with_point(text[:-1].rstrip(), cell, line))
        return self._with_point(text, cell, line)

    def without_thousands(self, cell: str) -> str:
        """A count without its thousands separator. 1,000 keeps it, since that could mean 1."""
        separator = "," if self._assumed else "."
        is_grouped = (match := _GROUPED.fullmatch(cell)) and match[2] == separator and not match[3]
        return cell.replace(separator, "") if is_grouped and not cell.endswith("000") else cell

    def _with_point(self, text: str, cell: str, line: int) -> str:
        grouped = _GROUPED.fullmatch(text)
        if marked := _MARKED.fullmatch(text):
            if grouped:
                self._doubts.setdefault(marked[1], (line, cell))
            else:
                self._seen.add(marked[1])
            return text.replace(",", ".")
        if grouped and grouped[2] != grouped[3]:
            whole, separator, mark, fraction = grouped.groups("")
            self._seen.update(mark or _OTHER_MARK.get(separator, ""))
            return whole.replace(separator, "") + (f".{fraction}" if mark else "")
        if _DATE.fullmatch(text):
            raise InputError(
                f"{quoted(cell)} is a date, not a number; a spreadsheet makes one of a fraction "
                "such as 1/2, so format the column as text or write a decimal"
            )
        return text

    def finish(self) -> None:
        for mark, (line, cell) in self._doubts.items():
            if (self._seen or self._assumed) != {mark}:
                raise InputError(
                    f"line {line}: {quoted(cell)} is ambiguous: the {_MARK_NAMES[mark]} may mark "
                    f"thousands or decimals; write {cell.replace(mark, '')}, or add a 0 after the "
                    "last decimal"
                )


def _is_safe_to_fold(cell: str) -> bool:
    """Whether NFKC may turn the cell's digits and spaces into plain ones. It would make 10² 102."""
    return not any(unicodedata.category(letter) == "No" for letter in cell)


def _hundredth(text: str) -> str:
    if "/" in text:
        return exact_text(to_fmpq(text) / 100)
    mantissa, _, exponent = text.lower().partition("e")
    to_fmpq(text)  # refuses what is not a number, before the exponent is touched
    return f"{mantissa}e{fmpz(exponent.removeprefix('+') or 0) - 2}"
