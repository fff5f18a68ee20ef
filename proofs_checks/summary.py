"""The audit in one paragraph. Computed verdicts choose every sentence but those of `_GAPS`."""

from collections.abc import Iterable, Sequence

from exactcmdp.examples import example1
from exactcmdp.learning.constants import parameters
from exactcmdp.support.display import samples_text
from proofs_checks.claim_result import ClaimResult
from proofs_checks.evidence import CoqTheorem, Finding

_HOLDING = ("supported", "proved")
_IN_COQ, _BY_ALGEBRA = "proved in Coq", "proved by computer algebra"
_SUPPORTED = "supported by computation"
_GAPS = (
    "Even with repaired constants, the paper's own proof of Theorem 1 has four gaps, found by "
    "reading and not by computation. Lemma 7 applies an event about deterministic policies to a "
    "randomised one, which needs a new argument. Lemma 6 bounds a variance as if the true optimum "
    "were greedy in the estimate. Both variance recursions drop a logarithm. And the LP is never "
    "shown to be feasible. The proof of Theorem C avoids all four."
)


def summary(claims: Sequence[ClaimResult]) -> dict[str, str]:
    """{lead-in: sentences}. A part is left out if none of these claims bears on it."""
    parts = {
        "What fails.": _fails(claims),
        "Gaps in the proof.": [_GAPS for claim in claims if claim.id == "theorem1"],
        "What holds.": _holds(claims),
        "What repairs it.": _repairs(claims),
        "What is undecided.": _undecided(claims),
    }
    texts = {lead: " ".join(filter(None, sentences)) for lead, sentences in parts.items()}
    return {lead: text for lead, text in texts.items() if text}


def _fails(claims: Sequence[ClaimResult]) -> list[str]:
    fatal, repairable, slips = (
        [claim for claim in claims if claim.severity == severity]
        for severity in ("fatal", "repairable", "slip")
    )
    refuted = [c for c in fatal + repairable if _coq_settles(c.findings["printed"])]
    return [
        _sentence(fatal, "false as printed"),
        *(claim.findings["printed"].meaning for claim in fatal),
        _sentence(repairable, "also false as printed" if fatal else "false as printed"),
        *(c.findings["printed"].meaning for c in repairable if c.id == "minimax"),
        _slips(slips),
        f"Coq proves that {_listed(refuted)} cannot hold as printed." if refuted else "",
    ]


def _slips(slips: Sequence[ClaimResult]) -> str:
    if len(slips) == 1:
        return f"There is a slip in {_listed(slips)}, which changes no result."
    return f"There are slips in {_listed(slips)}, which change no result." if slips else ""


def _holds(claims: Sequence[ClaimResult]) -> list[str]:
    sound = [c for c in claims if c.printed and c.printed.verdict in _HOLDING]
    first = [c for c in sound if c.id in ("lemma1", "lemma2", "example1")]  # the paper's own ideas
    return [*_verdicts(sound, "printed"), *(c.findings["printed"].meaning for c in first)]


def _repairs(claims: Sequence[ClaimResult]) -> list[str]:
    # A name stands for several claims, and is called repaired only if all of them are.
    broken = [claim for claim in claims if claim.severity in ("fatal", "repairable")]
    unmended = {claim.name for claim in broken if claim.repaired.verdict not in _HOLDING}
    mended = [claim for claim in broken if claim.name not in unmended]
    beyond = [claim for claim in claims if claim.printed is None]
    return [
        *(claim.repaired.meaning for claim in mended if claim.severity == "fatal"),
        *_verdicts(mended, "repaired", "Once repaired, "),
        *(claim.repaired.meaning for claim in mended if claim.id == "minimax"),
        *_verdicts(beyond, "repaired", "Beyond the paper, "),
        *(_sharp() for c in beyond if c.id == "theoremC" and c.repaired.verdict in _HOLDING),
    ]


def _sharp() -> str:
    sharp, repaired = (parameters(example1(4), constants=x).N for x in ("sharp", "repaired"))
    return (
        "Theorem C is the repair to use: its sharp constants cover any number of constraints, and "
        f"on Example 1 with four states they ask for {samples_text(sharp)} samples a row where the "
        f"repaired Theorem 1 asks for {samples_text(repaired)}."
    )


def _undecided(claims: Sequence[ClaimResult]) -> list[str]:
    first = [c for c in claims if (c.printed or c.repaired).verdict == "unchecked"]
    repairs = [c for c in claims if c.repaired.verdict == "unchecked" and c not in first]
    return [
        f"This run does not decide {_listed(first)}." if first else "",
        f"The repair of {_listed(repairs)} is left unchecked." if repairs else "",
    ]


def _verdicts(claims: Sequence[ClaimResult], version: str, start: str = "") -> list[str]:
    return [
        _sentence((c for c in claims if _grounds(c.findings[version]) == words), words, start)
        for words in (_IN_COQ, _SUPPORTED, _BY_ALGEBRA)
    ]


def _grounds(finding: Finding) -> str | None:
    if finding.verdict == "proved":
        return _IN_COQ if _coq_settles(finding) else _BY_ALGEBRA
    return _SUPPORTED if finding.verdict == "supported" else None


def _coq_settles(finding: Finding) -> bool:
    theorems = (x for x in finding.evidence if isinstance(x, CoqTheorem) and x.is_conclusive)
    return any(x.earns == finding.verdict for x in theorems)


def _sentence(claims: Iterable[ClaimResult], predicate: str, start: str = "") -> str:
    chosen = list(claims)
    if not chosen:
        return ""
    verb = "is" if len({claim.name for claim in chosen}) == 1 else "are"
    text = f"{start}{_listed(chosen)} {verb} {predicate}."
    return text[0].upper() + text[1:] if text[0].isascii() else text


def _listed(claims: Iterable[ClaimResult]) -> str:
    """Such as "Lemmas 6 and 7, and the choice of θ"."""
    names = list(dict.fromkeys(claim.name for claim in claims))
    items, merged = [], False
    for word in ("Theorem", "Lemma"):
        numbers = [name.split()[1] for name in names if name.split()[:-1] == [word]]
        if numbers:
            items.append(f"{word}{'s' * (len(numbers) > 1)} {_joined(numbers)}")
            merged |= len(numbers) > 1
        names = [name for name in names if name.split()[:-1] != [word]]
    items += (f"the {name[4:]}" if name.startswith("The ") else name for name in names)
    return _joined(items, ", and " if merged else " and ")


def _joined(items: Sequence[str], last: str = " and ") -> str:
    return last.join(filter(None, (", ".join(items[:-1]), items[-1])))
