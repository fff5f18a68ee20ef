"""A study in words and tables, with the answer first."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeAlias

from exactcmdp.arithmetic.rationals import Rational
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.learned import parameters_lines
from exactcmdp.studies.precision.advice import advice_text, passes
from exactcmdp.studies.precision.printed_rule import BrokenRow
from exactcmdp.studies.precision.proof import Proof
from exactcmdp.studies.precision.runs import (
    FloatRun,
    Margins,
    RoundedRun,
    Run,
    Stage,
    bits_text,
    coarsest_good,
    theta_text,
)
from exactcmdp.support.display import (
    decimal_text,
    describe,
    labelled,
    printable,
    samples_text,
    table,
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


def answer(
    stages: Stages,
    plain: Run,
    proofs: Mapping[Stage, Proof] | None,
    chosen: Parameters,
    samples: int | None,
    sharp_theta: Rational | None,
) -> Iterator[str]:
    if proofs is None:
        yield "This study rests on one draw. Run it again for a θ that is proved or tested."
        return
    whose = "" if samples else ", as these constants ask"
    lines = [f"Recommendation for N = {samples_text(samples or chosen.N)}{whose}"]
    for stage, rows in stages.items():
        name = f"Rounding {stage} perturbing{', as the paper does' if stage == 'before' else ''}"
        advice = advice_text(rows, plain, proofs[stage], chosen)
        lines.append(_paragraph(f"{name}: {advice}", bullet=True))
    if sharp_theta is not None:
        remedy = "With --constants sharp, their N, and only your ε, δ and ζ, rounding first"
        lines.append(_paragraph(f"{remedy} is proved for {bits_text(sharp_theta)}.", bullet=True))
    yield "\n".join(lines)
    lemmas = "Lemmas 1 and 2" if plain.lemma2_required else "Lemma 1 (Lemma 2 needs one constraint)"
    yield _paragraph(
        "With b bits, every number is rounded to a multiple of θ = 2^-b. A θ is recommended if the "
        f"grade and {lemmas} each fail with probability at most δ = {_short(chosen.delta)}. The "
        "grade fails unless the policy keeps to the true budget and is within "
        f"ε = {_short(chosen.epsilon)} of the optimum."
        + ("" if plain.grade_trials else " --trials may show that fewer bits will do.")
    )
    applied = parameters_lines(chosen, None)
    yield labelled({label: text for label, text in applied.items() if label != "rounding"})


def _good_from(rows: Sequence[RoundedRun]) -> str:
    start = coarsest_good(rows)
    text = f"all are from {bits_text(start.theta)} on" if start else "the finest is not"
    if bad := [row for row in rows if row.faults]:
        text += f" (at {bits_text(bad[-1].theta)}: {', '.join(bad[-1].faults)})"
    return text


def one_draw(stages: Stages, plain: Run, chosen: Parameters, samples: int | None) -> str:
    estimate = "the true model" if samples is None else f"{samples_text(samples)} samples"
    reach = {stage: _good_from(rows) for stage, rows in stages.items()}
    text = (
        f"The tables below are one draw of the noise, with {estimate} as the estimate. A θ is good "
        f"there if neither the grade nor a lemma fails. Before perturbing, {reach['before']}; "
        f"after it, {reach['after']}. One draw can be lucky."
    )
    if not plain.faults:
        return _paragraph(text)
    remedies = {
        "a larger --grid": plain.lemma1 is False and chosen.noise == "paper",
        "--constants sharp": chosen.constants == "printed",
        "more --samples": samples is not None,
        "a looser --budget": plain.status == "infeasible",
        "a smaller --zeta": not plain.overshoot and not plain.epsilon_optimal,
    }
    tries = ", or ".join(remedy for remedy, may_help in remedies.items() if may_help)
    return _paragraph(
        f"{text} Caution: with no rounding at all, this draw has faults "
        f"({', '.join(plain.faults)}). More bits cannot cure those."
        + (f" Try {tries}." if tries else "")
    )


def _cells(run: Run) -> list[str]:
    words = {
        True: "holds",
        False: "FAILS",
        None: "?" if run.lemma1 is not None or run.lemmas_capped else "-",
    }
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


def rate_tables(asked: Stages, tried: Stages, plain: Run, delta: Rational) -> Iterator[str]:
    """The failure rates at each θ that was asked for, and at each added one that did not pass."""

    def cells(run: Run) -> list[str]:
        return [cell for count in run.failure_counts.values() for cell in count.cells()]

    if plain.lemma1_trials:
        headers = [h for what in plain.failure_counts for h in (f"{what}\nfails", "rate")]
        for stage, rows in tried.items():
            thetas = {row.theta for row in asked[stage]}
            shown = [row for row in rows if row.theta in thetas or not passes(row, delta)]
            lines = [(theta_text(row.theta), *cells(row)) for row in shown]
            unseen = len(rows) - len(shown)
            yield _table(
                f"Rounding {stage} perturbing: {plain.lemma1_trials.trials:,} fresh draws, "
                "with 95% Clopper–Pearson intervals"
                + (f". {unseen:,} more b passed, and are in --json." if unseen else ""),
                [*lines, ("none", *cells(plain))],
                ("θ", *headers),
            )


def float_table(runs: Sequence[FloatRun], chosen: Parameters, row_count: int) -> str:
    lines = [(run.name, *_cells(run), _short(run.error), _verdict(run)) for run in runs]
    title = "Floating point: the perturbed model cast and solved exactly, and HiGHS's own policy"
    notes = (_float_note(run, chosen, row_count) for run in runs)
    shown = _table(title, lines, ("", *_COLUMNS, "error", "good"))
    return "\n".join([shown, *(_paragraph(note, bullet=True) for note in notes if note)])


def _float_note(run: FloatRun, chosen: Parameters, row_count: int) -> str | None:
    if run.noise_lost is None:
        return run.warning or (run.note and f"{run.name}: {run.note}")
    facts = []
    if run.alpha_lost is not None:
        facts.append("loses α (1 − α is held as 1)" if run.alpha_lost else "keeps α")
    if run.noise_lost and chosen.noise != "none":
        verb = "shows no noise in" if chosen.perturbation else "loses all the noise of"
        facts.append(f"{verb} {run.noise_lost:,} of {row_count:,} rows")
    elif run.noise_bits is not None:
        facts.append(f"keeps {run.noise_bits} of the noise's {chosen.K.bit_length() - 1:,} bits")
    return f"{run.name} {', and '.join(facts)}." if facts else None


def _with_power(number: Rational | None) -> str:
    if number is None:
        return "none (fewer than two breakpoints)"
    if number <= 0:
        return _short(number)
    bits = number.denominator.bit_length() - number.numerator.bit_length()
    return f"{_short(number)}, about 2^{-bits}"


def margin_table(margins: Margins, chosen: Parameters) -> str:
    numbers: dict[str, Rational | None] = {}
    if len(chosen.budgets) == 1:
        numbers["smallest gap between breakpoints"] = margins.smallest_gap
        numbers["the same, unperturbed"] = margins.unperturbed_gap
    if chosen.noise == "paper":
        numbers |= {"step of the noise, v": margins.v, "largest noise, Kv": margins.largest_noise}
    numbers["budget held back by B′"] = margins.budget_margin
    lines = [(name, _with_power(number)) for name, number in numbers.items()]
    return _table("Margins that rounding must respect", lines)


def printed_rule(row: BrokenRow) -> str:
    rule = (
        "The paper rounds 1/N to a multiple of θ, where N is a row's denominator. The row then "
        "sums to 1 only if θ divides 1/N, as θ = 1/(N·2^b) does."
    )
    if not row.from_model:
        return _paragraph(f"{rule} Each θ tried does so for every row here.")
    place = f"step {row.step}, state {printable(row.state)}, action {printable(row.action)}"
    states = list(row.unrounded)[:_SHOWN_SUCCESSORS]
    rest = ["…"] * (len(row.unrounded) > len(states))
    rules = {
        "unrounded": row.unrounded,
        "the paper: round 1/N": row.printed,
        "here: largest remainder": row.largest_remainder,
    }
    return _table(
        f"{rule} θ = {theta_text(row.theta)} does not, at {place}, where N = {describe(row.N)}:",
        [
            (name, *(describe(p[state]) for state in states), *rest, describe(sum(p.values())))
            for name, p in rules.items()
        ],
        ("", *map(printable, states), *rest, "sum"),
    )
