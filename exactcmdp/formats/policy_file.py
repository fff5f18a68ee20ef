"""Policies in files: JSON with a `policy` key, a table, or a numpy array."""

import io
import json
import re
from typing import Any

from exactcmdp.arithmetic.rationals import to_count
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.formats.json_model import check_keys
from exactcmdp.formats.json_text import parse_json
from exactcmdp.formats.table.cells import number_cell
from exactcmdp.formats.table.columns import Line, open_table
from exactcmdp.formats.table.writer import quoted_name
from exactcmdp.formats.text import PathLike, opened, read_text
from exactcmdp.model.length import to_share
from exactcmdp.model.names import suggestion, to_name
from exactcmdp.policy.markov import Policy, is_blank
from exactcmdp.policy.mixture import Mixture
from exactcmdp.policy.stationary import HOW_TO_SETTLE, WithMemory
from exactcmdp.support.display import describe

_ENTRY_KEYS = ("state", "actions", "step", "settle", "settled")
# What a table's column "settling" says of a line.
_UNTIL, _SETTLE, _ONCE = "until settled", "chance to settle before each move", "once settled"
_WHOLE_FLOAT = re.compile(r"-?[0-9]+\.0")
_Key = str | tuple[int, str]  # a state at every step, or (step, state)


def read(path: PathLike, ending: str) -> Any:
    """The policy in a file, read in the format that `ending` names."""
    if ending == ".npy":
        return _from_npy(path)
    if ending in (".csv", ".tsv"):
        return _from_table(path)
    return _from_document(parse_json(read_text(path), allows_nan=True))


def _policy(choices: dict[_Key, Any], settle: dict[str, Any], settled: dict[str, Any]) -> Any:
    """A `WithMemory`, or a `Policy` if every entry has a step, or else the plain mapping.

    Only a model can say at which steps a state stands.
    """
    if settle or settled:
        if any(isinstance(key, tuple) for key in choices):
            raise InputError("a policy that settles has no steps")
        if not settle:
            raise InputError("the policy has settled actions, but no chance to settle")
        for state in settle.keys() - settled.keys():
            raise InputError(f"the policy may settle at {quoted(state)}, but has no settled action")
        return WithMemory(choices, settle, settled)  # type: ignore[arg-type]
    by_step = all(isinstance(key, tuple) and not isinstance(x, list) for key, x in choices.items())
    return Policy(choices) if by_step else choices


def _from_document(document: object) -> Any:
    if not isinstance(document, dict):
        raise InputError('expected an object with the key "policy"')
    if "policy" not in document:
        raise InputError(f'"policy" is missing{suggestion("policy", document)}')
    entries = document["policy"]
    if entries is None:
        raise InputError('"policy" is null, as in the result for an infeasible model')
    if not isinstance(entries, list | dict) or not entries:
        raise InputError(f"policy: expected a list of entries, not {quoted(entries)}")
    if isinstance(entries, dict):
        return entries
    if not isinstance(entries[0], dict):
        return _from_lists(entries)
    if "weight" in entries[0]:
        return _from_weighted(entries)
    choices: dict[_Key, object] = {}
    settle, settled = {}, {}
    for position, entry in enumerate(entries, start=1):
        with located(f"policy, entry {position}"):
            check_keys(entry, _ENTRY_KEYS, required=2)
            state, when = to_name(entry["state"]), ""
            key: _Key = state
            if entry.get("step") is not None:
                with located("step"):
                    key = to_count(entry["step"], least=1), state
                when = f"step {describe(key[0])}, "
            if key in choices:
                raise InputError(f"{when}state {quoted(state)} is given twice")
            choices[key] = entry["actions"]
            if "settle" in entry:
                settle[state] = to_share(entry["settle"], "settle")
            if "settled" in entry:
                settled[state] = to_name(entry["settled"])
    return _policy(choices, settle, settled)


def _from_weighted(entries: list[Any]) -> Mixture:
    policies = []
    for position, entry in enumerate(entries, start=1):
        with located(f"policy {position} of the mixture"):
            check_keys(entry, ("weight", "policy"), required=2)
            policies.append(_from_document(entry))
    return Mixture(policies, [entry["weight"] for entry in entries])


def _from_lists(entries: list[Any]) -> Any:
    import numpy as np

    array = np.array(entries, dtype=object)
    if any(isinstance(entry, list) for entry in array.flat):
        raise InputError("policy: the nested lists are not all of one length")
    return array


def _from_table(path: PathLike) -> Any:
    choices: dict[_Key, dict[str, object]] = {}
    memory: dict[str, dict[str, Any]] = {_SETTLE: {}, _ONCE: {}}
    with open_table(path, ("step", "state", "action", "probability", "settling")) as table:
        for line in table.lines():
            kind = " ".join(line.cells.get("settling", "").lower().split())
            if kind not in ("", _UNTIL):
                _read_memory(line, kind, memory)
                continue
            state = line.name("state")
            key = (line.whole("step", least=1), state) if line.cells.get("step") else state
            actions, probability = choices.setdefault(key, {}), _probability(line)
            if not line.cells["action"] and ("probability" not in line.cells or not probability):
                continue
            action = line.name("action")
            if action in actions or line.repeats > 1:
                raise line.error(f"the action {quoted(action)} is given twice")
            actions[action] = probability
    played = [action for actions in choices.values() for action in actions]
    if not all(choices.values()) and all(map(_WHOLE_FLOAT.fullmatch, played)):
        # pandas writes a column of integers as floats once it has an empty cell.
        choices = {key: {a[:-2]: p for a, p in given.items()} for key, given in choices.items()}
    for key, actions in choices.items():
        if None in actions.values() and not is_blank(actions):
            raise InputError(f"{quoted(key)}: some of its probabilities are empty or NaN")
    return _policy(choices, *memory.values())


def _read_memory(line: Line, kind: str, memory: dict[str, dict[str, Any]]) -> None:
    state = line.name("state")
    if kind not in memory:
        known = f"{_UNTIL!r}, {_SETTLE!r} or {_ONCE!r}"
        raise line.error(f"settling: expected {known}, not {quoted(line.cells['settling'])}")
    if state in memory[kind] or line.repeats > 1:
        raise line.error(f"{kind!r} is given twice for the state {quoted(state)}")
    if line.cells.get("step"):
        raise line.error("a policy that settles has no steps")
    chance = line.exact("probability")[1] if line.cells.get("probability") else None
    if kind == _ONCE and chance is not None and chance != 1:
        raise line.error("once settled, a policy plays one action, with probability 1")
    if kind == _SETTLE and (chance is None or not 0 <= chance <= 1 or line.cells["action"]):
        raise line.error("a chance to settle takes a probability from 0 to 1, and no action")
    memory[kind][state] = line.name("action") if kind == _ONCE else _probability(line)


def _probability(line: Line) -> object:
    """A line's probability. None for NaN, which pandas writes as an empty cell."""
    if "probability" not in line.cells:
        return 1
    if line.cells["probability"].lower() in ("", "nan"):
        return None
    text, value = line.exact("probability")
    return text if value else 0


def _from_npy(path: PathLike) -> Any:
    import numpy as np

    with opened(path) as file:
        try:
            return np.lib.format.read_array(file, allow_pickle=False)
        except Exception as error:  # a damaged header raises whatever its parser does
            raise InputError(f"not a .npy file of numbers: {error}") from None


def content(policy: Any, ending: str) -> str | bytes:
    """The file of a `Policy`, or of a `StationaryPolicy`."""
    if isinstance(policy, Mixture) and ending != ".json":
        raise InputError(f"a {ending} file cannot hold a mixture; write .json")
    if ending == ".npy":
        import numpy as np

        np.save(buffer := io.BytesIO(), policy.to_array())
        return buffer.getvalue()
    if ending == ".json":
        entries = ",\n".join(f"  {json.dumps(x, ensure_ascii=False)}" for x in policy.to_json())
        note = f'"note": "{HOW_TO_SETTLE}",\n' if getattr(policy, "settle", None) else ""
        return f'{{{note}"policy": [\n{entries}\n]}}\n'
    return _table_lines(policy, "\t" if ending == ".tsv" else ",")


def _table_lines(policy: Any, delimiter: str) -> str:
    has_steps = isinstance(policy, Policy)
    lines = [["step"] * has_steps + ["state", "action", "probability"]]
    for key, actions in policy.items():
        start = [str(key[0]), quoted_name(key[1])] if has_steps else [quoted_name(key)]
        lines += ([*start, quoted_name(action), number_cell(p)] for action, p in actions.items())
    if getattr(policy, "settle", None):
        lines = [[*lines[0], "settling"], *([*cells, _UNTIL] for cells in lines[1:])]
        lines += ([quoted_name(s), "", number_cell(p), _SETTLE] for s, p in policy.settle.items())
        lines += ([quoted_name(s), quoted_name(a), "1", _ONCE] for s, a in policy.settled.items())
    text = "".join(delimiter.join(cells) + "\n" for cells in lines)
    return text if text.isascii() else f"\ufeff{text}"  # as in a model's table, for Excel
