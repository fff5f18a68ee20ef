"""The syntax of DRN, Storm's explicit format.

Our own files keep what DRN has no place for in notes: comments that Storm skips, each about the
line before it. They hold JSON, so a name of any kind stays text.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from flint import fmpq

from exactcmdp.errors import InputError, located, quoted
from exactcmdp.formats.json_text import parse_json
from exactcmdp.progress import track
from exactcmdp.rationals import to_count, to_fmpq

NOTE = "// exactcmdp/1 "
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


@dataclass(slots=True)
class Action:
    line: int
    label: str
    rewards: list[fmpq]
    successors: list[int] = field(default_factory=list)
    probabilities: list[str] = field(default_factory=list)
    note: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class State:
    line: int
    rewards: list[fmpq]
    is_initial: bool
    actions: list[Action] = field(default_factory=list)
    note: dict[str, Any] = field(default_factory=dict)


@dataclass
class Drn:
    reward_models: list[str] = field(default_factory=list)
    states: list[State] = field(default_factory=list)
    note: dict[str, Any] = field(default_factory=dict)


def parse_drn(lines: Iterable[str]) -> Drn:
    numbered = (
        (n, text) for n, line in enumerate(lines, 1) if (text := line.strip(" \t\n\0\x1a\xa0"))
    )
    drn = Drn()
    sections = _header(numbered, drn)
    _check_kind(sections)
    drn.reward_models = " ".join(sections.get("reward_models", [])).split()
    pairs = (line.partition(":") for line in sections.get("placeholders", []))
    placeholders = {name.strip(): value.strip() for name, _, value in pairs}
    for number, text in track(numbered, "lines"):
        try:
            _body_line(drn, number, text, placeholders)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    _check_counts(drn, sections)
    return drn


def _note(text: str) -> dict[str, Any]:
    if not text.startswith(NOTE):
        raise InputError(f"the note {quoted(text)} is of another version than {NOTE[3:-1]}")
    note = parse_json(text[len(NOTE) :])
    if not isinstance(note, dict):
        raise InputError(f"expected an object in the note, not {quoted(note)}")
    return note


def _is_note(text: str) -> bool:
    return text.startswith("// exactcmdp/")


def _header(numbered: Iterator[tuple[int, str]], drn: Drn) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    current = None
    for number, text in numbered:
        with located(f"line {number}"):
            if text == "@model":
                return sections
            if _is_note(text):
                drn.note = _note(text)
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
    raise InputError(
        "@model is missing; the file is truncated" if sections else "the file is empty"
    )


def _check_kind(sections: dict[str, list[str]]) -> None:
    if "type" not in sections:
        raise InputError("@type is missing")
    kind = " ".join(sections["type"])
    if kind.upper() not in ("MDP", "DTMC"):
        raise InputError(f"@type: only an MDP or a DTMC can be read, not {quoted(kind)}")
    if sections.get("parameters"):
        raise InputError("@parameters: the model is parametric; give them values in Storm first")
    values = " ".join(sections.get("value_type", []))
    if values.lower() not in ("", "double", "rational", "exact", "parametric"):
        raise InputError(f"@value_type: only double or rational can be read, not {quoted(values)}")


def _body_line(drn: Drn, number: int, text: str, placeholders: dict[str, str]) -> None:
    state = drn.states[-1] if drn.states else None
    if text[0].isdigit():
        target, colon, probability = (part.strip() for part in text.partition(":"))
        if not (colon and target.isascii() and target.isdigit() and len(target) < 19):
            raise InputError(f"expected STATE : PROBABILITY, not {quoted(text)}")
        if not (state and state.actions):
            raise InputError("a transition stands before any action")
        state.actions[-1].successors.append(int(target))
        state.actions[-1].probabilities.append(placeholders.get(probability, probability))
    elif text.startswith("//"):
        if state and _is_note(text):
            (state.actions[-1] if state.actions else state).note = _note(text)
    elif match := _ACTION.fullmatch(text):
        if not state:
            raise InputError("an action stands before any state")
        state.actions.append(Action(number, match[1], _rewards(match[2], drn, placeholders)))
    elif match := _STATE.fullmatch(text):
        if int(match[1]) != len(drn.states):
            raise InputError(f"expected state {len(drn.states)}, not state {match[1]}")
        is_initial = "init" in _labels(match[3])
        drn.states.append(State(number, _rewards(match[2], drn, placeholders), is_initial))
    else:
        raise InputError(f"expected a state, an action or a transition, not {quoted(text)}")


def _labels(text: str) -> list[str]:
    words = list(takewhile(lambda word: not word.startswith("//"), _LABEL.findall(text)))
    if any(word.startswith("[") for word in words):
        raise InputError("a state's rewards stand before its labels, as in: state 0 [1] init")
    return [word.strip('"') for word in words]


def _rewards(text: str | None, drn: Drn, placeholders: dict[str, str]) -> list[fmpq]:
    """One for each reward model, or none at all where they are all 0."""
    if text is None or not text.strip():
        return []
    parts = [part.strip() for part in text.split(",")]
    if len(parts) == 1 and not drn.reward_models:
        drn.reward_models = [""]  # a PRISM reward structure need not have a name
    if len(parts) != len(drn.reward_models):
        raise InputError(f"{len(parts)} reward(s) for {len(drn.reward_models)} reward model(s)")
    return [to_fmpq(placeholders.get(part, part)) for part in parts]


def _check_counts(drn: Drn, sections: dict[str, list[str]]) -> None:
    choices = sum(len(state.actions) for state in drn.states)
    for section, found in (("nr_states", len(drn.states)), ("nr_choices", choices)):
        if section in sections:
            with located(f"@{section}"):
                text = " ".join(sections[section])
                if to_count(text) != found:
                    cut = "; it may be truncated" if to_count(text) > found else ""
                    raise InputError(f"it says {quoted(text)}, but the file has {found:,}{cut}")
