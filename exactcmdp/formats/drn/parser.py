"""The syntax of DRN, Storm's explicit format.

Our own files keep what DRN has no place for in notes: comments that Storm skips, each about the
line before it. They hold JSON, so a name of any kind stays text.
"""

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from exactcmdp.arithmetic.rationals import to_count, to_ratio
from exactcmdp.errors import InputError, InputWarning, located, quoted
from exactcmdp.formats.drn.explicit import Explicit, Rewards
from exactcmdp.formats.json_text import parse_json
from exactcmdp.model.names import to_name
from exactcmdp.support.progress import track

NOTE = "// exactcmdp/1 "
_BLANK = " \t\n\0\x1a\xa0"
_INLINE_SECTIONS = ("type", "value_type")
_SECTIONS = (
    *_INLINE_SECTIONS,
    "parameters",
    "placeholders",
    "reward_models",
    "nr_states",
    "nr_choices",
)
_STATE = re.compile(r"state\s+([0-9]{1,18})(?:\s*\[([^\]]*)\])?((?:\s+[^\s\[!{].*)?)")
_ACTION = re.compile(r"action\s+([^\s\[]+)(?:\s*\[([^\]]*)\])?")
_LABEL = re.compile(r'"[^"]*"|\S+')
_NO_LABEL = "__NOLABEL__"
# Storm writes a double with 10 significant digits, or with 9 if the tenth is a 0.
_ROUNDED = re.compile(r"[+-]?(?=.*[.eE])0*\.?0*[1-9](\.?[0-9]){8,}([eE].*)?")


def parse_drn(lines: Iterable[str]) -> tuple[Explicit, dict[str, Any]]:
    """The model, and the note at the top of the file."""
    numbered = ((n, line) for n, line in enumerate(lines, 1) if line.strip(_BLANK))
    header = _header(numbered)
    _check_kind(header)
    body = _Body(header)
    for number, line in track(numbered, "lines"):
        try:
            body.read(number, line.strip(_BLANK))
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    _check_counts(explicit := body.explicit(), header)
    if body.rounded:
        message = (
            f"the file is an export in doubles, and its numbers are rounded ({body.rounded}), so "
            "the result is exact for the rounded model only. Give the PRISM or JANI file itself, "
            "or export the model that stormpy.build_model[stormpy.Rational] builds"
        )
        warnings.warn(message, InputWarning, stacklevel=1)
    return explicit, header.note


@dataclass
class _Header:
    sections: dict[str, list[str]] = field(default_factory=dict)
    note: dict[str, Any] = field(default_factory=dict)
    reward_line: str = ""  # as it stands: its spaces tell where an unnamed reward model is
    by_storm: bool = False

    def text(self, section: str) -> str:
        return " ".join(self.sections.get(section, []))


def _note(text: str) -> dict[str, Any]:
    if not text.startswith(NOTE):
        raise InputError(f"the note {quoted(text)} is of another version than {NOTE[3:-1]}")
    note = parse_json(text[len(NOTE) :])
    if not isinstance(note, dict):
        raise InputError(f"expected an object in the note, not {quoted(note)}")
    return note


def _is_note(text: str) -> bool:
    return text.startswith("// exactcmdp/")


def _header(numbered: Iterator[tuple[int, str]]) -> _Header:
    header, current = _Header(), None
    sections = header.sections
    for number, line in numbered:
        text = line.strip(_BLANK)
        header.by_storm |= text == "// Exported by storm"
        with located(f"line {number}"):
            if text == "@model":
                return header
            if _is_note(text):
                header.note = _note(text)
            elif text.startswith("@"):
                current, _, rest = (part.strip() for part in text[1:].partition(":"))
                if current not in _SECTIONS:
                    raise InputError(f"unknown section {quoted(text)}")
                if current in sections:
                    raise InputError(f"the section @{current} is given twice")
                sections[current] = [rest] if rest else []
            elif not text.startswith("//"):
                if current is None or current in _INLINE_SECTIONS:
                    raise InputError(f"expected a DRN section such as @type, not {quoted(text)}")
                sections[current].append(text)
                if current == "reward_models":
                    header.reward_line = line.rstrip("\n")
    raise InputError(
        "@model is missing; the file is truncated" if sections else "the file is empty"
    )


def _check_kind(header: _Header) -> None:
    if "type" not in header.sections:
        raise InputError("@type is missing")
    kind, values = header.text("type"), header.text("value_type")
    if kind.upper() not in ("MDP", "DTMC"):
        raise InputError(f"@type: only an MDP or a DTMC can be read, not {quoted(kind)}")
    if header.text("parameters"):
        raise InputError("@parameters: the model is parametric; give them values in Storm first")
    if values.lower() not in ("", "double", "rational", "exact", "parametric"):
        raise InputError(f"@value_type: only double or rational can be read, not {quoted(values)}")


class _Body:
    """Reads the lines after @model. `rounded` cites the first rounded number."""

    def __init__(self, header: _Header) -> None:
        self._header, self._explicit = header, Explicit()
        pairs = (line.partition(":") for line in header.sections.get("placeholders", []))
        self._placeholders = {name.strip(): value.strip() for name, _, value in pairs}
        values = header.text("value_type").lower()
        self._may_be_rounded = values == "double" or (header.by_storm and not values)
        self._models = header.text("reward_models").split()
        self._state_rewards: list[tuple[str, ...]] = []
        self._row_rewards: list[tuple[str, ...]] = []
        self._first_moves: list[int] = []  # of each row, among all the transitions
        self._successors: list[int] = []
        self._chances: list[str] = []
        # Most of a file repeats: its action lines, its rewards and its probabilities.
        self._known_actions: dict[str, tuple[str | None, tuple[str, ...]]] = {}
        self._known_rewards: dict[str, tuple[str, ...]] = {}
        self._known_numbers: dict[str, str] = {}
        self._line = self._state_line = 0
        self._in_action = False
        self.rounded = ""

    def read(self, line: int, text: str) -> None:
        self._line, explicit = line, self._explicit
        if text[0].isdigit():
            self._transition(text)
        elif known := self._known_actions.get(text):
            self._action(line, *known)
        elif text.startswith("//"):
            if explicit.names and _is_note(text):
                self._note(_note(text))
        elif match := _STATE.fullmatch(text):
            self._state(*match.groups())
        elif match := _ACTION.fullmatch(text):
            if not explicit.names:
                raise InputError("an action stands before any state")
            label = None if match[1] == _NO_LABEL else match[1]
            self._known_actions[text] = label, self._rewards(match[2])
            self._action(line, *self._known_actions[text])
        else:
            raise InputError(f"expected a state, an action or a transition, not {quoted(text)}")

    def _state(self, number: str, rewards: str | None, labels: str) -> None:
        explicit = self._explicit
        if int(number) != (state := len(explicit.names)):
            raise InputError(f"expected state {state}, not state {number}")
        self._state_line, self._in_action = self._line, False
        self._state_rewards.append(self._rewards(rewards))
        explicit.names.append(str(state))
        explicit.starts.append(len(explicit.actions))
        for label in dict.fromkeys(_labels(labels)) if labels else ():
            explicit.labels.setdefault(label, []).append(state)

    def _action(self, line: int, label: str | None, rewards: tuple[str, ...]) -> None:
        self._in_action = True
        self._explicit.actions.append(label)
        self._explicit.lines.append(line)
        self._row_rewards.append(rewards)
        self._first_moves.append(len(self._successors))

    def _note(self, note: dict[str, Any]) -> None:
        explicit = self._explicit
        if self._in_action:
            explicit.row_notes[len(explicit.actions) - 1] = note
        else:
            explicit.state_notes[state := len(explicit.names) - 1] = note
            explicit.names[state] = to_name(note.get("name", state))

    def _transition(self, text: str) -> None:
        target, colon, probability = text.partition(":")
        target = target.strip()
        if not (colon and target.isascii() and target.isdigit() and len(target) < 19):
            raise InputError(f"expected STATE : PROBABILITY, not {quoted(text)}")
        if not self._in_action:
            if not self._explicit.names or self._header.text("type").upper() != "DTMC":
                raise InputError("a transition stands before any action")
            self._action(self._state_line, None, ())  # its one action needs no line
        self._successors.append(int(target))
        self._chances.append(self._known_numbers.get(probability) or self._number(probability))

    def _number(self, given: str) -> str:
        text = self._known_numbers[given] = self._placeholders.get(given.strip(), given.strip())
        if self._may_be_rounded and not self.rounded and _ROUNDED.fullmatch(text[:400]):
            self.rounded = f"line {self._line} has {text[:40]}"
        return text

    def _rewards(self, text: str | None) -> tuple[str, ...]:
        """One for each reward model, or none at all where they are all 0."""
        if text is None or not text.strip():
            return ()
        if text not in self._known_rewards:
            parts, models = text.split(","), self._models
            if len(parts) == len(models) + 1 and not self._known_rewards:
                models.insert(_unnamed_position(self._header.reward_line), "")
            if len(parts) != len(models):
                raise InputError(f"{len(parts)} reward(s) for {len(models)} reward model(s)")
            self._known_rewards[text] = tuple(map(self._number, parts))
            for number in self._known_rewards[text]:
                to_ratio(number)  # so that an error names this line
        return self._known_rewards[text]

    def explicit(self) -> Explicit:
        explicit, ends = self._explicit, [*self._first_moves, len(self._successors)]
        rows = list(map(slice, ends, ends[1:]))
        explicit.starts.append(len(explicit.actions))
        explicit.successors = list(map(tuple(self._successors).__getitem__, rows))
        explicit.chances = list(map(tuple(self._chances).__getitem__, rows))
        for i, name in enumerate(self._models):
            given = self._state_rewards, self._row_rewards
            explicit.rewards.append(
                Rewards(name, *([x[i] if x else "0" for x in y] for y in given))
            )
        return explicit


def _unnamed_position(line: str) -> int:
    """PRISM allows a reward model without a name. Storm ends each name with a space, that one too.

    >>> [_unnamed_position(line) for line in ("", " time ", "time  ", "time  fuel ")]
    [0, 0, 1, 1]
    """
    words = line.split(" ")[:-1]
    gaps = {sum(map(bool, words[:i])) for i, word in enumerate(words) if not word}
    if len(gaps) > 1:
        raise InputError("one reward has no name, and @reward_models does not tell which; name it")
    if not gaps and line:  # an editor has cut the spaces at the end of the line
        message = "@reward_models lacks one name; the last reward was taken for the unnamed one"
        warnings.warn(message, InputWarning, stacklevel=1)
    return gaps.pop() if gaps else len(line.split())


def _labels(text: str) -> list[str]:
    words = list(takewhile(lambda word: not word.startswith("//"), _LABEL.findall(text)))
    if any(word.startswith("[") for word in words):
        raise InputError("a state's rewards stand before its labels, as in: state 0 [1] init")
    return [word.strip('"') for word in words]


def _check_counts(explicit: Explicit, header: _Header) -> None:
    states, choices = len(explicit.names), len(explicit.actions)
    for section, found in (("nr_states", states), ("nr_choices", choices)):
        if section in header.sections:
            with located(f"@{section}"):
                text = header.text(section)
                if to_count(text) != found:
                    cut = "; it may be truncated" if to_count(text) > found else ""
                    raise InputError(f"it says {quoted(text)}, but the file has {found:,}{cut}")
