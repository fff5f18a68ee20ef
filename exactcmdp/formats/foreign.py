"""Formats of other tools, which are not read. Each gets a message that names it."""

import os
from contextlib import suppress
from itertools import islice

from exactcmdp.errors import InputError
from exactcmdp.formats.table.columns import find_header
from exactcmdp.formats.text import read_lines

_EXPORT = "give the PRISM or JANI file, or have Storm write DRN: --exact --exportbuild model.drn"
_TABLE = "write it as a table with the columns state, action, next, probability and reward"
_ARRAYS = "open it in Python, and pass its arrays to exactcmdp.from_arrays"
_FOREIGN = {
    ".tra .lab .sta .rew .srew .trew": ("the explicit format of PRISM and Storm", _EXPORT),
    ".umb": ("UMB, the binary format of Storm and PRISM", _EXPORT),
    ".mdp .pomdp": ("Cassandra's format for MDPs and POMDPs", _TABLE),
    ".rddl": ("RDDL", _TABLE),
    ".pddl .ppddl": ("PDDL", _TABLE),
    ".mps": ("MPS, a format for linear programs", _TABLE),
    ".npy .npz": ("numpy's format", _ARRAYS),
    ".mat": ("MATLAB's format", _ARRAYS),
    ".h5 .hdf5": ("HDF5", _ARRAYS),
    ".pkl .pickle": ("Python's pickle format", _ARRAYS),
    ".parquet": ("Parquet", "save the table as CSV"),
}


def refuse_foreign(path: str) -> None:
    """Refuse a file with another tool's ending, unless it holds one of our formats after all."""
    ending = os.path.splitext(path)[1].lower()
    for endings, (name, remedy) in _FOREIGN.items():
        if ending in endings.split() and os.path.isfile(path) and not _is_ours(path):
            raise InputError(f"{ending} is {name}, which is not read; {remedy}")


def _is_ours(path: str) -> bool:
    with suppress(InputError), read_lines(path) as lines:
        head = list(islice(lines, 100))
        is_json_or_drn = any(line.lstrip().startswith(("{", "@type")) for line in head)
        return is_json_or_drn or bool(find_header(iter(head)))
    return False
