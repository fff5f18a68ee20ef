"""An MkDocs hook. It adds the API reference, with an entry for each name that a package exports."""

import importlib
import re
from typing import Any

import griffe
from mkdocs.structure.files import File, Files

_PACKAGES = ("exactcmdp", "exactcmdp.examples", "exactcmdp.plots", "proofs_checks")
_DOCTEST = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


class FencedExamples(griffe.Extension):
    """Markdown would read a docstring's `>>>` as a quotation."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = _DOCTEST.sub(r"```pycon\n\g<0>\n```", obj.docstring.value)


def _entries(package: str) -> list[str]:
    return [f"::: {package}.{name}" for name in importlib.import_module(package).__all__]


def on_files(files: Files, config: Any) -> Files:
    parts = ["# API reference", "[The Python API](python.md) introduces these names."]
    for package in _PACKAGES:
        parts += [f"## {package}", *_entries(package)]
    files.append(File.generated(config, "reference.md", content="\n\n".join(parts)))
    return files
