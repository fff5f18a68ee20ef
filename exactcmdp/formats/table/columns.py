"""A delimited table as people save it: find its header, its delimiter and its columns."""

import csv
import difflib
import itertools
import os
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple, TypeAlias

from flint import fmpq

from exactcmdp.arithmetic.rationals import to_count
from exactcmdp.errors import InputError, InputWarning, located, quoted
from exactcmdp.formats.table.cells import NumberReader, read_name
from exactcmdp.formats.text import PathLike, read_lines
from exactcmdp.support.limits import MAX_DIGITS
from exactcmdp.support.progress import track

COST_PREFIX = "cost:"
_DELIMITERS = ",;\t|"
_HEADER_LINES = 100  # the header stands within so many lines of the top
_BATCH = 10_000  # distinct lines held at once
_IGNORING = "put # in front of a column's name to have it ignored"
_UNIT = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]$")
_NAMED_COST = re.compile(r"cost\s*[:_]\s*(.+)", re.IGNORECASE | re.DOTALL)
_SYNONYMS = {
    "state": ("s", "from", "from state", "current state", "idstatefrom"),
    "action": ("a", "idaction"),
    "next": ("next state", "nextstate", "successor", "to", "to state", "s'", "s next", "idstateto"),
    "probability": ("prob", "p"),
    "reward": ("r",),
    "cost": ("c",),
    "count": ("n",),
    "step": ("h",),
    "settling": (),  # only in a policy
    "done": ("dones", "is done", "terminated", "terminal", "terminals", "is terminal"),
}
# Offline RL's names. A table may have both `state` and `obs`, so these yield to the ones above.
_SECOND_CHOICES = {
    "state": ("states", "obs", "observation", "observations"),
    "action": ("actions", "act"),
    "next": ("next states", "next obs", "obs next", "next observation", "next observations"),
    "reward": ("rewards", "rew"),
    "cost": ("costs",),
    "done": ("terminations",),
    "timeout": ("timeout", "timeouts", "time out", "truncated", "truncation", "truncations"),
    "episode": ("episode", "episodes", "episode id", "trajectory", "trajectory id"),
}
_ROLE_OF = {word: role for role, words in _SYNONYMS.items() for word in (role, *words)}
_SECOND_ROLE_OF = {word: role for role, words in _SECOND_CHOICES.items() for word in words}
_OF_EPISODES = ("timeout", "episode")
# Ignoring a column whose name holds one of these would quietly give another model.
_TELLTALES = {
    "probability": ("prob", "chance", "weight", "likel", "percent"),
    "count": ("count", "freq", "samples"),
    "reward": ("reward", "payoff"),
    "cost": ("cost", "penalty"),
}
# Excel saves truth values in its own language.
_TRUE = ("true", "t", "yes", "y", "wahr", "vrai", "verdadero", "vero", "waar")
_FALSE = ("false", "f", "no", "n", "falsch", "faux", "falso", "onwaar", "")

_Batch: TypeAlias = dict[tuple[str, ...], list[int]]  # cells: [their first line, their repeats]


class _Column(NamedTuple):
    role: str  # such as "state" or "cost:NAME", or "" for a column that is not read
    percent: bool = False
    yields: bool = False  # another column with the same role takes precedence


def _column(header: str) -> _Column:
    header = header.strip()
    if named := _NAMED_COST.fullmatch(header):
        return _Column(COST_PREFIX + read_name(named[1]))
    text = unicodedata.normalize("NFKC", header).casefold()
    unit = _UNIT.search(text)
    words = " ".join(re.split(r"[\s_\-.]+", text[: unit.start()] if unit else text)).strip()
    percent = bool(unit and unit[1].strip() in ("%", "percent"))
    second = _SECOND_ROLE_OF.get(words, "")
    return _Column(_ROLE_OF.get(words, second), percent, yields=bool(second))


@dataclass(slots=True)
class Line:
    """A line of data, by column. `repeats` counts the lines that are the same as this one."""

    number: int
    cells: dict[str, str]
    numbers: NumberReader
    repeats: int = 1

    def error(self, cause: str) -> InputError:
        return InputError(f"line {self.number}: {cause}")

    def name(self, role: str) -> str:
        if not self.cells.get(role):
            raise self.error(f"the {role} is empty")
        return read_name(self.cells[role])

    def place(self, role: str) -> str:
        return f"line {self.number}, column {quoted(role)}"

    def exact(self, role: str) -> tuple[str, fmpq]:
        """A number as text, and its value. An empty cell is an error."""
        try:
            if not self.cells[role]:
                raise InputError("the cell is empty")
            return self.numbers.read(self.cells[role], self.number)
        except InputError as error:
            raise InputError(f"{self.place(role)}: {error}") from None

    def truth(self, role: str) -> bool:
        word = self.cells[role].casefold()
        if word in _TRUE or word in _FALSE:
            return word in _TRUE
        with suppress(InputError):
            if (value := self.exact(role)[1]) in (0, 1):
                return bool(value)
        raise InputError(
            f"{self.place(role)}: {quoted(self.cells[role])} is neither true nor false; {_IGNORING}"
        )

    def whole(self, role: str, least: int) -> int:
        cell = self.cells[role]
        if len(cell) < 19 and cell.isascii() and cell.isdigit() and int(cell) >= least:
            return int(cell)
        self.cells[role] = self.numbers.without_thousands(cell)
        value = self.exact(role)[1]
        with located(self.place(role)):
            return to_count(value, least)


class Table:
    """The data under a header that has at least `state` and `action`."""

    def __init__(self, lines: Iterator[str], roles: Sequence[str], source: str) -> None:
        self._above, delimiter, self._header = find_header(lines)
        self._records = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        self._columns = _columns(self._header, roles, self._above, source)
        self._numbers, self._source = NumberReader(delimiter), source
        # The first column is left out: pandas and R write their row numbers there, without a name.
        self._nameless = [i for i, cell in enumerate(self._header) if i and not cell.strip()]
        self._has_hash = self._has_data = False
        self.roles = [column.role for column in self._columns.values()]
        self.repeated_headers = 0  # so far; files that are joined end to end each bring one

    def heading(self, role: str) -> str:
        """The column's name as the file has it."""
        return next(self._header[i] for i, column in self._columns.items() if column.role == role)

    def lines(self, *, in_order: bool = False) -> Iterator[Line]:
        """The lines of data. Unless `in_order`, equal lines may come as one with `repeats`."""
        wanted = [i for i, x in self._columns.items() if in_order or x.role != "episode"]
        pick, parsed = itemgetter(*wanted), self._parser(wanted)
        least, most = wanted[-1] + 1, len(self._header)
        # A long log says the same few things again and again, and each is parsed once a batch.
        batch: _Batch = {}
        previous = 0
        try:
            for record in track(self._records, "lines"):
                number, previous = self._above + previous + 1, self._records.line_num
                if least <= len(record) <= most or self._fits(record, least, number):
                    if self._nameless or record[0][:1] == "#":
                        if _is_comment(record):
                            continue
                        self._warn_of_doubts(record, number)
                    key = pick(record)
                    if seen := batch.get(key):
                        seen[1] += 1
                    else:
                        batch[key] = [number, 1]
                        if in_order or len(batch) == _BATCH:
                            yield from parsed(batch)
                            batch = {}
        except csv.Error as error:
            raise InputError(f"line {self._above + previous + 1}: {_csv_cause(error)}") from None
        yield from parsed(batch)
        self._numbers.finish()
        if not self._has_data:
            raise InputError("the table has a header, but no data")

    def _warn_of_doubts(self, record: Sequence[str], number: int) -> None:
        """Warn once of data in a nameless column, and once of data that looks like a comment."""
        doubts = []
        for index in [i for i in self._nameless if i < len(record) and record[i].strip()]:
            self._nameless.remove(index)
            doubts.append(f"ignored column {index + 1}, which has no name in the header")
        if record[0].startswith("#") and not self._has_hash:
            self._has_hash = True
            doubts.append("it starts with #, but it has a row's cells, so it was read as data")
        for doubt in doubts:
            warnings.warn(f"{self._source}: line {number}: {doubt}", InputWarning, stacklevel=2)

    def _fits(self, record: Sequence[str], least: int, number: int) -> bool:
        """Whether a line with too few or too many cells is data. An unclear one is an error."""
        filled = [index for index, cell in enumerate(record) if cell.strip(" \t\xa0\0\x1a")]
        if not filled or record[0].startswith(("#", "```")):
            return False
        if len(record) >= least and filled[-1] < len(self._header):
            return True
        hint = "; put a decimal comma, or a name with a separator, in quotes"
        raise InputError(
            f"line {number} has {len(record)} cell(s), and the header has {len(self._header)}"
            + (hint if len(record) > least else "")
        )

    def _parser(self, wanted: Sequence[int]) -> Callable[[_Batch], Iterator[Line]]:
        header = [self._header[index].strip() for index in wanted]
        roles = [self._columns[index].role for index in wanted]
        percentages = [self._columns[i].role for i in wanted if self._columns[i].percent]

        def parsed(batch: _Batch) -> Iterator[Line]:
            for key, (number, repeats) in batch.items():
                texts = list(map(str.strip, key))
                if texts == header:
                    self.repeated_headers += 1
                elif any(texts):
                    cells = dict(zip(roles, texts, strict=True))
                    for role in percentages:
                        cells[role] = cells[role] and f"{cells[role].removesuffix('%')}%"
                    self._has_data = True
                    yield Line(number, cells, self._numbers, repeats)

        return parsed


def _is_comment(record: Sequence[str]) -> bool:
    return record[0].startswith("#") and not any(record[1:])


def _csv_cause(error: csv.Error) -> str:
    if "field limit" in str(error):
        return f"a cell is past the limit of {MAX_DIGITS:,} digits, or a quote is not closed"
    if "end of data" in str(error):
        return "a quote is not closed"
    return f"a quote is out of place ({error})"


@contextmanager
def open_table(path: PathLike, roles: Sequence[str]) -> Iterator[Table]:
    """Open a table to read the columns `roles`. With "cost", named costs are read too."""
    # The csv module's limit on a cell is shared with the calling program, so it is put back.
    before = csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_DIGITS + 16))
    try:
        with read_lines(path) as lines:
            yield Table(lines, roles, os.fspath(path))
    finally:
        csv.field_size_limit(before)


def find_header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    nearest: tuple[int, int, set[str]] = (0, 0, set())
    has_text = False
    for number, line in enumerate(itertools.islice(lines, _HEADER_LINES), start=1):
        has_text = has_text or bool(line.strip())
        for delimiter in _DELIMITERS:
            try:
                text = line.lstrip("# ")  # numpy's savetxt writes the header as a comment
                cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
            except csv.Error:
                continue
            roles = {_column(cell).role for cell in cells if len(cell) < 1000} - {""}
            # A comment may speak of the columns. It is the header only if it does nothing else.
            is_prose = text != line.lstrip() and len(roles) < len(cells)
            if {"state", "action"} <= roles and not is_prose:
                return number, delimiter, cells
            nearest = max(nearest, (len(roles), -number, roles), key=lambda found: found[:2])
    if not has_text:
        raise InputError("the file is empty")
    if nearest[0] > 1 and (missing := {"state", "action"} - nearest[2]):
        raise InputError(f"line {-nearest[1]}: the header has no column {quoted(max(missing))}")
    raise InputError(
        "no header: one of the first lines must name the columns, state and action among them, "
        "with commas, semicolons or tabs between them"
    )


def _columns(
    header: Sequence[str], roles: Sequence[str], line: int, source: str
) -> dict[int, _Column]:
    columns: dict[int, _Column] = {}
    first: dict[str, str] = {}
    unknown = []
    found = list(map(_column, header))
    claimed = {column.role.partition(":")[0] for column in found if not column.yields}
    if "probability" in claimed:
        claimed.update(_OF_EPISODES)
    for index, (cell, column) in enumerate(zip(header, found, strict=True)):
        has_yielded = column.yields and (column.role in claimed or column.role in first)
        if has_yielded or column.role.partition(":")[0] not in roles:
            unknown += [cell.strip()] if cell.strip() and not cell.strip().startswith("#") else []
        elif column.role in first:
            hint = "name several costs as cost:NAME" if column.role == "cost" else _IGNORING
            raise InputError(
                f"line {line}: {quoted(first[column.role])} and {quoted(cell)} both give the "
                f"column {quoted(column.role)}; {hint}"
            )
        else:
            columns[index], first[column.role] = column, cell
    present = {role.partition(":")[0] for role in first}
    if present & {"probability", "count"}:
        present |= {"probability", "count"}
    optional = {*present, "done", *_OF_EPISODES}
    _refuse_misspelt(unknown, [role for role in roles if role not in optional], line)
    if unknown:
        message = f"{source}: ignored the column(s) {', '.join(map(quoted, unknown))}"
        warnings.warn(message, InputWarning, stacklevel=2)
    return columns


def _refuse_misspelt(unknown: Iterable[str], missing: Sequence[str], line: int) -> None:
    for header in unknown:
        text = header.casefold()[:100]
        close = difflib.get_close_matches(text, missing, n=1, cutoff=0.75)
        close += [role for role in missing if any(x in text for x in _TELLTALES.get(role, ()))]
        if close:
            raise InputError(
                f"line {line}: unknown column {quoted(header)} (did you mean {quoted(close[0])}?); "
                f"rename it, or {_IGNORING}"
            )
