"""Whether Coq accepts a theorem: it has its stated type, and rests on no axiom but those listed."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from proofs_checks.formal.coq import SOURCES, Coq, Rejected, module_name, source_files

# What the standard library's real numbers assume.
AXIOMS = (
    "Classical_Prop.classic",
    "FunctionalExtensionality.functional_extensionality_dep",
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
)
# The kernel's 63-bit integers, and the standard library's axioms on what their operations do.
_KERNEL_INTEGERS = re.compile(r"(PrimInt63|Uint63)\.\w+")

_HOLE = re.compile(r"\b(Admitted|admit|Axioms?|Parameters?|Conjectures?)\b")
_COMMENT = re.compile(r"\(\*.*?\*\)", flags=re.S)


class Theorem(NamedTuple):
    """The modules that define a statement NAME, and its proof NAME_holds."""

    stated_in: str
    proved_in: str


def _found(sources: Path, folder: str, pattern: str) -> dict[str, str]:
    return {
        name: module_name(file)
        for file in source_files(sources, folder)
        for name in re.findall(pattern, _code(sources / file), flags=re.M)
    }


def _code(file: Path) -> str:
    """Without comments, but with each line in its place."""
    return _COMMENT.sub(lambda x: "\n" * x[0].count("\n"), file.read_text(encoding="utf-8"))


def theorems(sources: Path = SOURCES) -> dict[str, Theorem]:
    """Every headline result: a `Definition NAME` in statements/ with a `Theorem NAME_holds`."""
    stated = _found(sources, "statements", r"^\s*Definition (\w+)")
    proved = _found(sources, "proofs", r"^\s*Theorem (\w+)_holds\b")
    return {name: Theorem(stated[name], proved[name]) for name in proved if name in stated}


def holes(sources: Path = SOURCES) -> list[str]:
    """The places that skip a proof or declare an axiom, even where no theorem uses them."""
    return [
        f"{file}, line {number}: {found[0]}"
        for file in source_files(sources)
        for number, line in enumerate(_code(sources / file).splitlines(), start=1)
        if (found := _HOLE.search(line))
    ]


def require_accepted(coq: Coq, script: str, **modules: str) -> str:
    """Run a script that defines `checked`, and return what it prints.

    Raises Rejected if `checked` rests on a hole or on an axiom that is not listed. The script
    must import nothing, so that Coq prints each axiom with the name of its file.
    """
    output = coq.run(f"{script}\nPrint Assumptions checked.\n", **modules)
    *before, assumed = re.split(
        r"^(?:Axioms:|Closed under the global context)$", output, flags=re.M
    )
    if len(before) != 1:
        raise Rejected(f"Coq's list of assumptions cannot be read: {output[-200:]}")
    names = re.findall(r"^[^\s:]\S*", assumed, flags=re.M)
    if others := [x for x in names if x not in AXIOMS and not _KERNEL_INTEGERS.fullmatch(x)]:
        raise Rejected(f"it assumes {', '.join(others)} without proof")
    return before[0]


def objections(coq: Coq, names: Iterable[str]) -> dict[str, str]:
    """For each of these theorems that Coq does not accept, the reason."""
    known, names = theorems(coq.sources), list(dict.fromkeys(names))
    found = {x: "it has no statement or no proof" for x in names if x not in known}
    return found | _objections(coq, {x: known[x] for x in names if x in known})


def _objections(coq: Coq, chosen: dict[str, Theorem]) -> dict[str, str]:
    """{theorem: why Coq rejects it}. It asks about all at once, and halves after a failure.

    That is because listing a proof's assumptions is slow.
    """
    modules = " ".join(sorted({module for theorem in chosen.values() for module in theorem}))
    typed = (f"@{x.proved_in}.{name}_holds : {x.stated_in}.{name}" for name, x in chosen.items())
    try:
        if chosen:
            pairs = "".join(f",\n  ({proof})" for proof in typed)
            require_accepted(coq, f"Require {modules}.\nDefinition checked := (I{pairs}).")
        return {}
    except Rejected as rejection:
        if len(chosen) == 1:
            return dict.fromkeys(chosen, str(rejection))
        items, half = list(chosen.items()), len(chosen) // 2
        return _objections(coq, dict(items[:half])) | _objections(coq, dict(items[half:]))
