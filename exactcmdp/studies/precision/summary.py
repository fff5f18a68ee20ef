"""A study in words and tables, with the answer first."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from exactcmdp.display import decimal_text, describe, printable, table
from exactcmdp.learning.constants import Parameters
from exactcmdp.rationals import Rational
from exactcmdp.studies.precision.printed_rule import BrokenRow
from exactcmdp.studies.precision.runs import (
    FloatRun,
    Margins,
    RoundedRun,
    Run,
    Stage,
    coarsest_good,
    theta_text,
)

Stages: TypeAlias = Mapping[Stage, Sequence[RoundedRun]]

_WIDTH = 100
_SHOWN_SUCCESSORS = 4
_COLUMNS = ("value\nlost", "over\nbudget", "actions\nchanged", "Lemma\n1", "Lemma\n2")


def _short(number: object) -> str:
    return "-" if number is None else decimal_text(number, 3)


def _count(number: int | None) -> str:
    return "-" if number is None else f"{number:,}"


def _paragraph(text: str, bullet: bool = False) -> str:
    first, later = ("- ", "  ") if bullet else ("", "")
    return textwrap.fill(
        text, _WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )


def _table(title: str, lines: Iterable[Sequence[object]], headers: Sequence[str] = ()) -> str:
    return f"{_paragraph(title)}\n{table(lines, headers)}"


def _named(row: RoundedRun) -> str:
    if row.bits is None:
        return f"θ = {theta_text(row.theta)}"
    return f"{row.bits:,} bit{'' if row.bits == 1 else 's'}"


def answer(
    stages: Stages, plain: Run, margins: Margins, chosen: Parameters, samples: int | None
) -> Iterator[str]:
    proved = (
        f"A coarse θ can pass by luck. From {margins.safe_bits:,} bits on it is proved that "
        f"rounding moves no policy's value or cost by more than {_short(margins.budget_margin / 2)}"
        ", half of the budget that the algorithm holds back."
    )
    advice = [*(_advice(stage, rows) for stage, rows in stages.items()), proved]
    yield "\n".join(["Recommendation", *(_paragraph(line, bullet=True) for line in advice)])
    estimate = "the true model" if samples is None else f"{describe(samples)} samples"
    text = (
        "With b bits, every number is rounded to a multiple of θ = 2^-b. A θ is good if its policy "
        f"keeps to the true budget and is within ε = {_short(chosen.epsilon)} of the "
        "optimum, and Lemmas 1 and 2 hold (there are next to no ties). It is recommended if every "
        f"finer θ tried is good too. This is one draw of the noise, with {estimate} as the estimate"
    )
    more = "." if plain.lemma1_trials else "; --trials tests the lemmas on more draws."
    yield _paragraph(text + more)
    if faults := plain.faults:
        remedies = []
        if plain.lemma1 is False:
            remedies.append("a larger --grid")
        if chosen.constants == "printed":
            remedies.append("--constants repaired")
        if samples is not None:
            remedies.append("more --samples")
        if plain.status == "infeasible":
            remedies.append("a looser --budget")
        if not plain.overshoot and not plain.epsilon_optimal:
            remedies.append("a smaller --zeta")
        yield _paragraph(
            f"Caution: with no rounding at all, this draw has faults ({', '.join(faults)}). More "
            f"bits cannot cure those.{' Try ' + ', or '.join(remedies) + '.' if remedies else ''}"
        )


def _advice(stage: Stage, rows: Sequence[RoundedRun]) -> str:
    best = coarsest_good(rows)
    text = f"Rounding {stage} perturbing{', as the paper does' if stage == 'before' else ''}: "
    if best is None:
        faults = ", ".join(rows[-1].faults)
        return f"{text}no θ tried will do. At the finest, {_named(rows[-1])}: {faults}."
    text += f"use {_named(best)}."
    coarser = [row for row in rows if row.theta > best.theta]
    if coarser:
        text += f" At {_named(coarser[-1])}: {', '.join(coarser[-1].faults)}."
    else:
        text += " Nothing coarser was tried."
    if best.lemma1_trials and best.lemma1_trials.failures:
        tally = best.lemma1_trials
        text += (
            f" But with {_named(best)} Lemma 1 failed in {tally.failures:,} of {tally.trials:,} "
            "other draws"
        )
        clean = coarsest_good(rows, lambda r: not (r.lemma1_trials and r.lemma1_trials.failures))
        text += (
            f"; from {_named(clean)} on, in none." if clean else ", and in some at the finest θ."
        )
    return text


def _cells(run: Run) -> list[str]:
    words = {True: "holds", False: "FAILS", None: "-" if run.lemma1 is None else "?"}
    graded = [_short(run.value_lost), _short(run.overshoot), _count(run.actions_changed)]
    return [*graded, words[run.lemma1], words[run.lemma2]]


def _verdict(run: Run) -> str:
    if run.status != "optimal":
        return run.status
    return "no" if run.faults else "yes"


def rounded_tables(stages: Stages, plain: Run, optimum: Rational | None) -> Iterator[str]:
    headers = ("θ", *_COLUMNS, "error", "bound", "solution\nbits", "good")

    def line(name: str, run: Run, *errors: Rational | None) -> tuple[str, ...]:
        return name, *_cells(run), *map(_short, errors), _count(run.solution_bits), _verdict(run)

    for stage, rows in stages.items():
        lines = [line(theta_text(row.theta), row, row.error, row.bound) for row in rows]
        lines.append(line("none", plain, None, None))
        yield _table(f"Rounding {stage} perturbing", lines, headers)
    best = "none: it is infeasible" if optimum is None else decimal_text(optimum)
    yield _paragraph(
        f"Value and budget are graded in the true model, whose optimum is {best}. The error is "
        "how far rounding moved this policy's value or cost; no policy's can pass the bound."
    )


def rate_table(stages: Stages, plain: Run) -> Iterator[str]:
    def cells(run: Run) -> tuple[str, str]:
        assert run.lemma1_trials
        return run.lemma1_trials.cells()

    if tally := plain.lemma1_trials:
        pairs = zip(*stages.values(), strict=True)
        lines = [(theta_text(a.theta), *cells(a), *cells(b)) for a, b in pairs]
        yield _table(
            f"Failures of Lemma 1 in {tally.trials:,} draws, with 95% Clopper–Pearson intervals",
            [*lines, ("none", *cells(plain) * 2)],
            ("θ", "before", "rate", "after", "rate"),
        )


def float_table(runs: Sequence[FloatRun], K: int, row_count: int) -> str:
    lines = [(run.name, *_cells(run), _short(run.error), _verdict(run)) for run in runs]
    title = "Floating point: the perturbed model cast and solved exactly, and HiGHS's own policy"
    notes = (_float_note(run, K, row_count) for run in runs)
    shown = _table(title, lines, ("", *_COLUMNS, "error", "good"))
    return "\n".join([shown, *(_paragraph(note, bullet=True) for note in notes if note)])


def _float_note(run: FloatRun, K: int, row_count: int) -> str | None:
    if run.noise_lost is None:
        return run.note and f"{run.name}: {run.note}"
    alpha = "loses α (1 − α is held as 1)" if run.alpha_lost else "keeps α"
    noise = f"keeps {run.noise_bits} of the noise's {K.bit_length() - 1:,} bits"
    if run.noise_lost:
        noise = f"loses all the noise of {run.noise_lost:,} of {row_count:,} rows"
    return f"{run.name} {alpha}, and {noise}."


def _with_power(number: Rational | None) -> str:
    if number is None:
        return "none (fewer than two breakpoints)"
    bits = number.denominator.bit_length() - number.numerator.bit_length()
    return f"{_short(number)}, about 2^{-bits}"


def margin_table(margins: Margins) -> str:
    lines = [
        ("smallest gap between breakpoints", _with_power(margins.smallest_gap)),
        ("the same, unperturbed", _with_power(margins.unperturbed_gap)),
        ("step of the noise, v = α", _with_power(margins.v)),
        ("largest noise, Kv", _with_power(margins.largest_noise)),
        ("budget held back, ζε/20", _with_power(margins.budget_margin)),
    ]
    return _table("Margins that rounding must respect", lines)


def printed_rule(row: BrokenRow) -> str:
    place = f"step {row.step}, state {printable(row.state)}, action {printable(row.action)}"
    if not row.from_model:
        place = "Example 1 with S = 3, since no θ tried breaks a row of this model"
    states = list(row.unrounded)[:_SHOWN_SUCCESSORS]
    rest = ["…"] * (len(row.unrounded) > len(states))
    rules = {
        "unrounded": row.unrounded,
        "the paper: round 1/N": row.printed,
        "here: largest remainder": row.largest_remainder,
    }
    return _table(
        f"The paper's rule breaks a row: N = {describe(row.N)}, "
        f"θ = {theta_text(row.theta)} ({place})",
        [
            (rule, *(describe(p[state]) for state in states), *rest, describe(sum(p.values())))
            for rule, p in rules.items()
        ],
        ("", *map(printable, states), *rest, "sum"),
    )
