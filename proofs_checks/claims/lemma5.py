"""Lemma 5: the LP's policy is optimal for one λ at every (step, state)."""

from dataclasses import replace
from fractions import Fraction

from exactcmdp.model import Model, Row, build_model
from exactcmdp.planning.evaluation import occupancy
from exactcmdp.policy import Policy
from exactcmdp.solving.finite.methods import solve
from proofs_checks.draws import Draw, Setting
from proofs_checks.evidence import Enumeration, Finding
from proofs_checks.facts import Comparison, never
from proofs_checks.families import EXAMPLE_1, GRID, HALF, LEVEL, UNREACHED, bandit
from proofs_checks.lab import NEVER, Control, Lab, under_both_constants
from proofs_checks.noise import every_draw, probability
from proofs_checks.values import Pair, critical_lambdas, optimal_at


def _careless(model: Model, policy: Policy) -> dict[Pair, set[str]]:
    """The actions of an oracle that plays the worst-looking one wherever the LP leaves it open."""
    reached = {(step, state) for (step, state, _), d in occupancy(model, policy).items() if d}
    played = {pair: set(policy[pair]) for pair in reached}
    for row in sorted(model.rows(per_step=True), key=lambda row: row.reward - row.cost):
        if row.step > 1:  # the paper has no state at step 1 but the initial one
            played.setdefault((row.step, row.state), {row.action})
    return played


def fails(draw: Draw) -> bool | None:
    return _has_no_lambda(draw.perturbed)


def _has_no_lambda(model: Model) -> bool | None:
    solution = solve(model)
    if solution.policy is None:
        return None
    played = _careless(model, solution.policy)

    def is_optimal(lambda_: Fraction) -> bool:
        optimal = optimal_at(model, lambda_)
        return all(actions.issubset(optimal[pair]) for pair, actions in played.items())

    multiplier = solution.multiplier
    assert isinstance(multiplier, Fraction)
    return not (is_optimal(1 / (1 + multiplier)) or any(map(is_optimal, critical_lambdas(model))))


def _every_noise(setting: Setting) -> Enumeration:
    rows = [
        *(Row("start", action, next={"seen": 1}, step=1) for action in ("a1", "a2")),
        *(Row("seen", f"a{x + 1}", x, x, step=2) for x in (0, 1)),
        *(Row("hidden", f"a{x + 1}", x, 1 - x, step=2) for x in (0, 1)),
    ]
    hidden = build_model(rows, horizon=2, initial="start", budget=HALF)

    def failing(name: str, model: Model, K: int, smoothing: bool = True) -> Comparison:
        chosen = replace(setting, grid=K, smoothing=smoothing).parameters(model, EXAMPLE_1.epsilon)
        draws = every_draw(model.with_budget(chosen.budgets[0]), chosen)
        # An infeasible LP counts against the lemma here, so that no draw passes unexamined.
        found = probability(lambda drawn: _has_no_lambda(drawn) is not False, draws)
        return never(f"failure probability {name}, K = {K}", found)

    return Enumeration(
        "Every draw of the noise is checked, with the true model as the estimate. One model has "
        "two steps and a state that nothing leads to. The other has the arms (1, 1), (1/2, 1/2) "
        "and (0, 0).",
        steps=[
            failing("with an unreached state", hidden, 2),
            failing("on three arms", bandit((1, 1), (HALF, HALF), (0, 0)), 3),
        ],
        controls=[failing("with an unreached state and α = 0", hidden, 2, smoothing=False)],
    )


def _examine(statement: str, setting: Setting, lab: Lab) -> Finding:
    setup = (
        "Each trial runs Algorithm 1. The paper lets the policy be arbitrary where the LP has no "
        "flow, so there it gets the action of least reward minus cost. Then every λ is tried. A "
        "trial whose LP is infeasible is not counted."
    )
    families = UNREACHED, LEVEL, EXAMPLE_1, GRID
    control = Control("α = 0", UNREACHED, replace(setting, smoothing=False))
    search = lab.experiment(setup, fails, families, setting, control, allowed=NEVER)
    return Finding(statement, [search, _every_noise(setting)])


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
