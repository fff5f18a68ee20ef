"""Lemma 5: the LP's policy is optimal for one λ at every (step, state)."""

from dataclasses import replace
from fractions import Fraction

from exactcmdp.model import Model
from exactcmdp.planning.evaluation import occupancy
from exactcmdp.policy import Policy
from proofs_checks.draws import Draw, Setting
from proofs_checks.evidence import Finding
from proofs_checks.families import EXAMPLE_1, GRID, LEVEL, UNREACHED
from proofs_checks.lab import NEVER, Control, Lab, under_both_constants
from proofs_checks.values import Pair, critical_lambdas, optimal_at


def _careless(model: Model, policy: Policy) -> dict[Pair, set[str]]:
    """The actions played. Where the LP leaves the choice open, it is the worst-looking one."""
    reached = {(step, state) for (step, state, _), d in occupancy(model, policy).items() if d}
    played = {pair: set(policy[pair]) for pair in reached}
    for row in sorted(model.rows(per_step=True), key=lambda row: row.reward - row.cost):
        if row.step > 1:  # the paper has no state at step 1 but the initial one
            played.setdefault((row.step, row.state), {row.action})
    return played


def fails(draw: Draw) -> bool | None:
    model, policy = draw.perturbed, draw.solution.policy
    if policy is None:
        return None
    played = _careless(model, policy)

    def is_optimal(lambda_: Fraction) -> bool:
        optimal = optimal_at(model, lambda_)
        return all(actions.issubset(optimal[pair]) for pair, actions in played.items())

    multiplier = draw.solution.multiplier
    assert isinstance(multiplier, Fraction)
    return not (is_optimal(1 / (1 + multiplier)) or any(map(is_optimal, critical_lambdas(model))))


def _examine(statement: str, setting: Setting, lab: Lab) -> Finding:
    setup = (
        "Each trial runs Algorithm 1. The paper lets the policy be arbitrary where the LP has no "
        "flow, so there it gets the action of least reward minus cost. Then every λ is tried. A "
        "trial whose LP is infeasible is not counted."
    )
    families = UNREACHED, LEVEL, EXAMPLE_1, GRID
    control = Control("α = 0", UNREACHED, replace(setting, smoothing=False))
    return Finding(
        statement, [lab.experiment(setup, fails, families, setting, control, allowed=NEVER)]
    )


CLAIMS = (
    under_both_constants(
        "lemma5",
        "Lemma 5: one λ makes the policy optimal everywhere",
        _examine,
        "For some λ in [0, 1], the policy that Algorithm 1 returns is optimal for λR̃ − (1−λ)C̃ at "
        "every (step, state) of the perturbed model. At step 1 that means the initial state.",
        "The same, with the smaller α of the repaired constants.",
    ),
)
