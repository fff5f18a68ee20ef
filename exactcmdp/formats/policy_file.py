"""Policies from files: JSON with a `policy` key, a table, or a numpy array."""

from typing import TYPE_CHECKING, Any

from exactcmdp.display import describe
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.formats.json_model import check_keys
from exactcmdp.formats.json_text import read_document
from exactcmdp.formats.table.columns import open_table
from exactcmdp.formats.text import PathLike, opened
from exactcmdp.model.build import suggestion, to_name
from exactcmdp.policy import Policy
from exactcmdp.rationals import to_count

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ENTRY_KEYS = ("step", "state", "actions")


def read(path: PathLike, ending: str) -> "Policy | NDArray[Any]":
    if ending == ".npy":
        return _from_npy(path)
    if ending in (".csv", ".tsv"):
        return _from_table(path)
    return _from_document(read_document(path))


def _from_document(document: object) -> "Policy | NDArray[Any]":
    if not isinstance(document, dict):
        raise InputError('expected an object with the key "policy"')
    if "policy" not in document:
        raise InputError(f'"policy" is missing{suggestion("policy", document)}')
    entries = document["policy"]
    if entries is None:
        raise InputError('"policy" is null, as in the result for an infeasible model')
    if not isinstance(entries, list) or not entries:
        raise InputError(f"policy: expected a list of entries, not {quoted(entries)}")
    if isinstance(entries[0], list):
        return _from_lists(entries)
    choices: dict[tuple[int, str], object] = {}
    for position, entry in enumerate(entries, start=1):
        with located(f"policy, entry {position}"):
            check_keys(entry, _ENTRY_KEYS, required=3)
            with located("step"):
                step = to_count(entry["step"], least=1)
            state = to_name(entry["state"])
            if (step, state) in choices:
                raise InputError(f"step {describe(step)}, state {quoted(state)} is given twice")
            choices[step, state] = entry["actions"]
    return Policy(choices)


def _from_lists(entries: list[Any]) -> "NDArray[Any]":
    import numpy as np

    array = np.array(entries, dtype=object)
    if any(isinstance(entry, list) for entry in array.flat):
        raise InputError("policy: the nested lists are not all of one length")
    return array


def _from_table(path: PathLike) -> Policy:
    choices: dict[tuple[int, str], dict[str, str]] = {}
    with open_table(path, ("step", "state", "action", "probability")) as table:
        if "step" not in table.roles:
            raise InputError("the header has no column 'step'")
        for line in table.lines():
            actions = choices.setdefault((line.whole("step", least=1), line.name("state")), {})
            action = line.name("action")
            if action in actions or line.repeats > 1:
                raise line.error(f"the action {quoted(action)} is given twice")
            actions[action] = line.exact("probability")[0] if "probability" in line.cells else "1"
    return Policy(choices)


def _from_npy(path: PathLike) -> "NDArray[Any]":
    import numpy as np

    with opened(path) as file:
        try:
            return np.lib.format.read_array(file, allow_pickle=False)
        except (ValueError, EOFError, MemoryError, OverflowError) as error:
            raise InputError(f"not a .npy file of numbers: {error}") from None
