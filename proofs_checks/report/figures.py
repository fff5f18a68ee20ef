"""The report's figures. Each goes with one claim, and says what is drawn, not what came out."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NamedTuple

from exactcmdp import plots
from exactcmdp.errors import InputError, import_extra
from exactcmdp.examples import example1
from exactcmdp.learning.perturbation import perturb
from exactcmdp.plots.files import rendered
from exactcmdp.studies.lemma_rates import failure_rates
from exactcmdp.studies.samples import samples_needed
from exactcmdp.studies.samples.search import least_trials
from proofs_checks.claims.example1 import compared
from proofs_checks.draws import DELTA
from proofs_checks.lab import Lab

if TYPE_CHECKING:
    import matplotlib.figure

_STATES = 8
_GRIDS = "4,16,64,256,1024"
_SWEEPS = {
    "horizon=4..36:3": "builtin:ladder",
    "zeta=1/256..1/4:8": "builtin:ladder,horizon=4",
    "epsilon=1/1000..1/10:10": "builtin:ladder,horizon=4",
}


class Figure(NamedTuple):
    name: str
    claim: str
    caption: str
    svg: bytes | None  # None without matplotlib


def _oracles(lab: Lab) -> "matplotlib.figure.Figure":
    return plots.plot_overshoot(compared(lab))


def _breakpoints(lab: Lab) -> "matplotlib.figure.Figure":
    model = example1(_STATES)
    return plots.plot_breakpoints(model, perturb(model, seed=lab.seed))


def _rates(lab: Lab) -> "matplotlib.figure.Figure":
    model = example1(_STATES)
    rates = failure_rates(model, trials=lab.trials, grid=_GRIDS, seed=lab.seed, runner=lab.runner)
    return plots.plot_failure_rates(rates)


def _exponents(lab: Lab) -> "matplotlib.figure.Figure":
    sweeps = (
        samples_needed(
            model, vary=vary, trials=lab.trials, adaptive_runs=0, seed=lab.seed, runner=lab.runner
        )
        for vary, model in _SWEEPS.items()
    )
    return plots.plot_samples(*sweeps)


_FIGURES: dict[str, tuple[str, Callable[[Lab], "matplotlib.figure.Figure"], str]] = {
    "example1": (
        "example1",
        _oracles,
        "Example 1's failure: the true cost of each oracle's policy against the budget B, and how "
        "often it fails, without the perturbation and with it.",
    ),
    "breakpoints": (
        "lemma1",
        _breakpoints,
        f"The breakpoints of Example 1 with {_STATES} states, before and after one perturbation. A "
        "breakpoint is a λ at which an optimal action changes. Lemma 1 needs the noise to leave "
        "one tie at each.",
    ),
    "failure-rates": (
        "lemma1",
        _rates,
        "How often Lemmas 1 and 2 fail on the same model when the noise has only K levels, with "
        "95% intervals.",
    ),
    "exponents": (
        "minimax",
        _exponents,
        "The samples that plug-in needs on the ladder with the sharp constants, between the lower "
        "bound and the theorems. The stated rate is H³/(ζε)² for each (step, state, action). The "
        "first panel has ζ = 1/4 and ε = 1/10, and the others vary one of those at H = 4. Each "
        "exponent's interval has every slope that the points' own intervals allow.",
    ),
}


def draw_figures(claims: Collection[str], lab: Lab) -> list[Figure]:
    """The figures of these claims. That of the exponents needs enough trials to show a rate."""
    try:
        can_draw = bool(import_extra("matplotlib", "plot"))
    except InputError:
        can_draw = False
    return [
        Figure(name, claim, caption, rendered(draw(lab), "svg") if can_draw else None)
        for name, (claim, draw, caption) in _FIGURES.items()
        if claim in claims and (draw is not _exponents or lab.trials >= least_trials(DELTA))
    ]
