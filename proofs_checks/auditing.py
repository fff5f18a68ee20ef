"""Running the audit."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace

from exactcmdp.arithmetic.rationals import to_count
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.model.build import suggestion
from exactcmdp.support.progress import showing, track
from exactcmdp.trials import Runner
from proofs_checks.claims import all_claims
from proofs_checks.evidence import CoqTheorem, Finding
from proofs_checks.formal.acceptance import objections
from proofs_checks.formal.claims import FORMAL
from proofs_checks.formal.coq import building
from proofs_checks.lab import Claim, Lab
from proofs_checks.report import make_folder, write_report
from proofs_checks.report.figures import draw_figures
from proofs_checks.results import Audit, ClaimResult

DEFAULT_TRIALS = 100


def audit(
    claims: str | Iterable[str] | None = None,
    *,
    trials: int = DEFAULT_TRIALS,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    runner: Runner | None = None,
    formal: bool = False,
) -> Audit:
    """Compute a verdict on each claim of the paper, as printed and as repaired.

    `claims` picks some by id; a claim's evidence does not depend on which others run. `trials` is
    the number for each family of models. `out` is a folder for the report and the witnesses.
    `formal` has Coq check the claims' theorems too, from their sources.

    >>> found = audit("constants")["constants"]
    >>> found.printed.verdict, found.repaired.verdict
    ('refuted', 'proved')
    """
    chosen = _chosen(claims)
    with located("trials"):
        trials = to_count(trials, least=1)
    with located("seed"):
        seed = to_count(seed)
    if out is not None:
        make_folder(out)  # before the work, so that a bad path costs nothing
    checked = _checked_by_coq(chosen) if formal else {}
    with Runner() if runner is None else nullcontext(runner) as running:
        lab = Lab(trials, seed, running)
        results = tuple(_examined(claim, lab, checked) for claim in track(chosen, "claims"))
        figures = [] if out is None else draw_figures([claim.id for claim in chosen], lab)
    result = Audit(results, trials, seed, formal)
    if out is not None:
        write_report(result, out, figures)
    return result


def _checked_by_coq(claims: list[Claim]) -> dict[str, str | None]:
    """{theorem: Coq's objection, or None} for all the theorems of these claims."""
    names = [x.name for x in FORMAL if any(x.claim == claim.id for claim in claims)]
    with building() as coq:
        return dict.fromkeys(names) | objections(coq, names)


def _examined(claim: Claim, lab: Lab, checked: Mapping[str, str | None]) -> ClaimResult:
    formal = tuple(x for x in FORMAL if x.claim == claim.id)

    def finding(version: str, examine: Callable[[Lab], Finding]) -> Finding:
        found = examine(replace(lab, label=f"{claim.id} as {version}", revision=claim.revision))
        ran = (x for x in formal if x.version == version and x.name in checked)
        theorems = (CoqTheorem.of(x, checked[x.name]) for x in ran)
        return replace(found, evidence=[*found.evidence, *theorems])

    # A bar under a bar needs a terminal; in a log it leaves escape codes.
    with nullcontext() if sys.stderr.isatty() else showing(False):
        printed = finding("printed", claim.printed) if claim.printed else None
        repaired = finding("repaired", claim.repaired)
    return ClaimResult(claim.id, claim.title, printed, repaired, claim.written_proof, formal)


def _chosen(ids: str | Iterable[str] | None) -> list[Claim]:
    known = {claim.id: claim for claim in all_claims()}
    if ids is None:
        return list(known.values())
    wanted = list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
    if not wanted:
        raise InputError("claims: the list is empty")
    for name in wanted:
        if not isinstance(name, str) or name not in known:
            raise InputError(
                f"no claim {quoted(name)}{suggestion(str(name), known)}; "
                f"the claims are {', '.join(known)}"
            )
    return [claim for claim in known.values() if claim.id in wanted]
