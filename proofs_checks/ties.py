"""The trials of Lemmas 1, 2 and 11. All three speak of one perturbed model, so they share draws."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from numpy.random import SeedSequence

from exactcmdp.breakpoints.sweep.windows import Sweep
from exactcmdp.model import Model
from proofs_checks.draws import DELTA, PRINTED, UNPERTURBED, Draw, Setting
from proofs_checks.evidence import Calculation, Finding, Tally, Trials
from proofs_checks.families import EXAMPLE_1, TIE_HEAVY, Family
from proofs_checks.lab import Check, Control, Lab, named_controls


def most_tied_pairs(model: Model) -> int:
    """The most (step, state) pairs that tie at any one λ.

    A tie that lasts over an interval shows at that interval's ends.
    """
    return max(len(stop.ties) for stop in Sweep(model, "Lemma 11").stops())


def lemma1_fails(draw: Draw) -> bool:
    return not draw.lemmas.lemma1.holds


def lemma2_fails(draw: Draw) -> bool | None:
    holds = draw.lemmas.lemma2.holds
    return None if holds is None else not holds


def lemma11_fails(draw: Draw) -> bool:
    return most_tied_pairs(draw.perturbed_truth) > 1


_SHARED = "Lemmas 1, 2 and 11 are tried on the same draws."
_CHECKS = (lemma1_fails, lemma2_fails, lemma11_fails)


def _trial(family: Family, setting: Setting, seed: SeedSequence) -> list[bool | None]:
    draw = Draw(family, setting, seed)
    return [fails(draw) for fails in _CHECKS]


def tally(lab: Lab, fails: Check, setting: Setting) -> list[Tally]:
    """One lemma's failures in each family."""
    families = {family.name: partial(_trial, family, setting) for family in TIE_HEAVY}
    label = f"lemmas 1, 2 and 11 as {setting.constants}"
    return lab.shared(families, label, _CHECKS.index(fails))


def examine_ties(
    counted: str,
    fails: Check,
    tied: Family,
    exact: Callable[[], Calculation],
    meaning: str = "",
    coarse: bool = False,
) -> Callable[[str, Setting, Lab], Finding]:
    """One lemma's trials. The controls leave `tied` unperturbed and, if `coarse`, set K = 2."""
    setup = f"Each trial perturbs a model with the full K, {counted}. {_SHARED}"

    def examine(statement: str, setting: Setting, lab: Lab) -> Finding:
        controls = [Control("no perturbation", tied, UNPERTURBED)]
        controls += [Control("K = 2", EXAMPLE_1, replace(setting, grid=2))] if coarse else []
        tallies, failing = tally(lab, fails, setting), lab.controls(named_controls(fails, controls))
        trials = Trials(setup, DELTA, tallies, failing, meaning=meaning)
        # The exact part does not depend on the size of the noise, so it is shown once.
        return Finding(statement, [trials, exact()] if setting == PRINTED else [trials])

    return examine
