"""How version 0.2 saw the toolkit's own classes and functions, in a journal's fingerprint.

The fingerprint of a user's trial covers all that the trial names: a class by its module and its
fields, and a function by its bytecode. Those change between releases, so `digests_0_2.json` keeps
what they were. Bytecode differs between Pythons too, and the file has 3.11 to 3.13.
"""

import importlib
import json
import sys
from functools import cache
from pathlib import Path
from typing import Any


@cache
def _stored() -> Any:
    return json.loads(Path(__file__).with_name("digests_0_2.json").read_bytes())


def _entry(kind: str, own: Any) -> tuple[str, Any]:
    """The module that held `own` in 0.2, and what is stored of it."""
    if own.__module__ and own.__module__.startswith(("exactcmdp.", "proofs_checks.")):
        for path, entry in _stored()[kind].items():
            module, _, name = path.partition(":")
            if name == own.__name__ and getattr(importlib.import_module(module), name) is own:
                return module, entry
    return own.__module__, None


def former_class(cls: type) -> tuple[str, list[str] | None]:
    """A class's module and fields in version 0.2. For any other class, its module and None."""
    return _entry("classes", cls)


def former_digest(function: Any) -> bytes | None:
    by_python = _entry("functions", function)[1] or {}
    digest = by_python.get("{}.{}".format(*sys.version_info))
    return None if digest is None else bytes.fromhex(digest)
