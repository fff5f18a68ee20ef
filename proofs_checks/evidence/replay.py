"""The script that lets a reader repeat a witness."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from exactcmdp.formats.json_model import lines
from exactcmdp.model import Model

SCRIPT = "replay.py"

_IMPORTS = {
    "Fraction(": "from fractions import Fraction",
    "exactcmdp.": "import exactcmdp",
    "parameters(": "from exactcmdp.learning.constants import parameters",
}
_FIND_THE_MODELS = """\
import os

os.chdir(os.path.dirname(os.path.abspath(__file__)))

"""
_PRINT_IN_ANY_ENCODING = """\
import sys

sys.stdout.reconfigure(errors="backslashreplace")  # for an output that has no Greek

"""


@dataclass(frozen=True)
class Replay:
    """A script that repeats a counterexample, and the models that it loads by file name."""

    name: str
    script: str
    models: Mapping[str, Model] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, body: str, **models: Model) -> "Replay":
        """A script that first imports what `body` needs, and loads the models that it names."""
        models = {x: model for x, model in models.items() if x in body}
        script = "".join(f'{x} = exactcmdp.load("{x}.json")\n' for x in models) + body
        imports = "".join(f"{line}\n" for word, line in _IMPORTS.items() if word in script)
        return cls(name, f"{imports}\n{script}", {f"{x}.json": m for x, m in models.items()})

    def files(self) -> dict[str, str]:
        """The text of each file. The script runs from any folder, and prints in any encoding."""
        script = _PRINT_IN_ANY_ENCODING + _FIND_THE_MODELS * bool(self.models) + self.script
        return {SCRIPT: script} | {name: "".join(lines(m)) for name, m in self.models.items()}
