"""Models from PRISM and JANI files. Storm builds their states, and the rest is as for DRN."""

import importlib.util
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from exactcmdp.arithmetic.rationals import to_fmpq, to_rational
from exactcmdp.errors import InputError, InputWarning, LimitReached, import_extra, located, quoted
from exactcmdp.formats.drn.explicit import Action, Explicit, State
from exactcmdp.formats.drn.query import Query
from exactcmdp.formats.text import PathLike, read_text
from exactcmdp.model import Built

Constants = str | Iterable[str] | Mapping[str, object]


def read(path: PathLike, *, const: Constants = (), **flags: Any) -> Built:
    text, constants = read_text(path), _constants(const)
    if not text.strip():
        raise InputError("the file is empty")
    is_jani = os.fspath(path).lower().endswith(".jani")
    if not is_jani:  # no name in PRISM holds a space, so one pasted from a web page is white space
        text = text.replace("\xa0", " ")
    answer, query = _ask_storm(text, is_jani, constants), Query(**flags)
    model = query.model_of(explicit := _explicit(answer))
    bounded = (re.sub(r"\.(min|max)$", "", str(c.name)) for c in model.constraints)
    if {query.maximize, query.minimize, *bounded}.intersection(answer["with_state_rewards"]):
        _warn_of_deadlocks(explicit)
    return model


def _warn_of_deadlocks(explicit: Explicit) -> None:
    if stuck := [state.place for state in explicit.states if "deadlock" in state.labels]:
        message = (
            f"{len(stuck):,} state(s) have no enabled command, such as {stuck[0]}. Storm lets them "
            "stay where they are, without their state rewards; a looping command keeps those"
        )
        warnings.warn(message, InputWarning, stacklevel=1)


def _definitions(given: Constants) -> Iterator[tuple[str, object]]:
    if isinstance(given, Mapping):
        yield from given.items()
        return
    for text in [given] if isinstance(given, str) else given:
        for part in str(text).split(","):  # Storm and PRISM take N=3,p=0.5
            name, equals, value = part.partition("=")
            if not (equals and name.strip()):
                raise InputError(f"--const: expected NAME=VALUE, not {quoted(text)}")
            yield name.strip(), value


def _constants(given: Constants) -> dict[str, str]:
    """Each value as "true", "false" or an exact number."""
    constants: dict[str, str] = {}
    for name, value in _definitions(given):
        if name in constants:
            raise InputError(f"--const: {quoted(name)} is given twice")
        with located(f"--const {quoted(name)}"):
            word = str(value).strip().lower() if isinstance(value, str | bool) else ""
            constants[name] = word if word in ("true", "false") else str(to_rational(value))
    return constants


def _ask_storm(text: str, is_jani: bool, constants: Mapping[str, str]) -> dict[str, Any]:
    if importlib.util.find_spec("stormpy") is None:
        import_extra("stormpy", "storm")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model").write_text(text, "utf-8")
        (folder / "request.json").write_text(json.dumps({"jani": is_jani, "constants": constants}))
        run = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("storm_process.py"), folder],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if run.returncode:
            raise _failure(run.returncode, run.stderr.decode(errors="replace"))
        answer: dict[str, Any] = json.loads((folder / "answer.json").read_text())
    if "error" in answer:
        raise InputError(answer["error"])
    return answer


def _failure(status: int, log: str) -> Exception:
    if status == -signal.SIGFPE:
        return InputError("an expression divides by zero")
    last = log.strip().rpartition("\n")[2]
    if status == -9 or any(sign in log for sign in ("MemoryError", "bad_alloc", "allocate memory")):
        return LimitReached("Storm ran out of memory, or was killed, while it built the states")
    return InputError(f"Storm failed with status {status}{f': {last[:200]}' if last else ''}")


def _explicit(answer: Mapping[str, Any]) -> Explicit:
    states = []
    for name, labels, rewards, choices in answer["states"]:
        place = f"state {name}"
        actions = [
            Action(place, label or None, list(map(to_fmpq, earned)), successors, chances)
            for label, earned, successors, chances in choices
        ]
        states.append(State(place, list(map(to_fmpq, rewards)), labels, actions, {"name": name}))
    return Explicit(answer["reward_models"], states, labels=set(answer["labels"]))
