"""Models from PRISM and JANI files. Storm builds their states, and the rest is as for DRN."""

import importlib.util
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from exactcmdp.arithmetic.rationals import to_rational
from exactcmdp.errors import InputError, LimitReached, import_extra, located, quoted
from exactcmdp.formats.drn.explicit import Explicit
from exactcmdp.formats.drn.query import Query
from exactcmdp.formats.properties.question import Question
from exactcmdp.formats.text import PathLike, read_text
from exactcmdp.model import Built

Constants = str | Iterable[str] | Mapping[str, object]


class Request(NamedTuple):
    text: str
    is_jani: bool
    constants: dict[str, str]
    property: str | None
    names: set[str]  # the rewards, and each reach:LABEL, that the flags may mean
    may_stop: bool  # whether the states beyond a property's targets can be left out


class Answer(NamedTuple):
    explicit: Explicit
    question: Question | None  # the property, with the file's constants and formulas filled in


def read(path: PathLike, *, const: Constants = (), **flags: Any) -> Built:
    text, constants, query = read_text(path), _constants(const), Query(**flags)
    if not text.strip():
        raise InputError("the file is empty")
    is_jani = os.fspath(path).lower().endswith(".jani")
    if not is_jani:  # no name in PRISM holds a space, so one pasted from a web page is white space
        text = text.replace("\xa0", " ")
    may_stop = query.initial is None
    request = Request(text, is_jani, constants, query.property, query.names(), may_stop)
    return query.model_of(*_ask_storm(request))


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


def _ask_storm(request: Request) -> Answer:
    if importlib.util.find_spec("stormpy") is None:
        import_extra("stormpy", "storm")
    run = subprocess.run(  # it kills the process on any exception, Ctrl-C included
        [sys.executable, "-P", "-m", f"{__package__}.storm_process", str(os.getpid())],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        input=pickle.dumps(request),
        capture_output=True,
    )
    if run.returncode:
        raise _failure(run.returncode, run.stderr.decode(errors="replace"))
    answer: Answer | InputError = pickle.loads(run.stdout)
    if isinstance(answer, InputError):
        raise answer
    return answer


def _failure(status: int, log: str) -> Exception:
    if status == -signal.SIGFPE:
        return InputError("an expression divides by zero")
    last = log.strip().rpartition("\n")[2]
    if status == -9 or any(sign in log for sign in ("MemoryError", "bad_alloc", "allocate memory")):
        return LimitReached("Storm ran out of memory, or was killed, while it built the states")
    return InputError(f"Storm failed with status {status}{f': {last[:200]}' if last else ''}")
