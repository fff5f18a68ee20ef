"""From an oracle's name to the oracle. `worst` and `best` look at the true model."""

import warnings
from functools import partial

from exactcmdp.errors import InputError, InputWarning, quoted
from exactcmdp.examples import example1
from exactcmdp.model import Model, Problem
from exactcmdp.model.build import suggestion
from exactcmdp.oracles.asking import AnyOracle
from exactcmdp.policy import Policy

EXTREMES = ("worst", "best")
_ENDLESS = ("structured", "simplex")  # the oracles that need no horizon


def is_exact(oracle: str | AnyOracle) -> bool:
    """Whether the oracle is known to return an optimal solution, whatever the model."""
    return isinstance(oracle, str) and oracle != "highs"


def require_suited(oracle: str | AnyOracle, model: Problem) -> None:
    if isinstance(oracle, str) and not isinstance(model, Model) and oracle not in _ENDLESS:
        # Refuse an unknown name first, with its own message.
        chosen_oracle("simplex" if oracle in EXTREMES else oracle, None)
        raise InputError(
            f"the {oracle} oracle needs a horizon; with a discount, choose {' or '.join(_ENDLESS)}"
        )


def chosen_oracle(oracle: str | AnyOracle, true: Model | None) -> AnyOracle:
    if callable(oracle):
        return oracle
    from exactcmdp.oracles.ordinary import ORACLES

    names = [*ORACLES, *EXTREMES]
    if oracle not in names:
        hint = suggestion(str(oracle), names)
        raise InputError(f"no oracle {quoted(oracle)}{hint}; choose from {', '.join(names)}")
    if oracle in ORACLES:
        return ORACLES[oracle]
    if true is None:
        raise InputError(f"the {oracle} oracle looks at the true model, which is unknown here")
    if oracle == "best":
        true.require_one_constraint("the best oracle")
    is_example1 = true.horizon == 2 and true == example1(len(true.layers[1].states))
    return partial(_by_knapsack, oracle) if is_example1 else partial(_by_search, oracle, true)


def _by_knapsack(end: str, empirical: Model) -> Policy | None:
    """The worst or best policy on Example 1, by a formula: it has too many vertices to search."""
    from exactcmdp.oracles.knapsack import extreme_policies

    found = extreme_policies(empirical)
    return None if found is None else found[EXTREMES.index(end)]


def _by_search(end: str, true: Model, empirical: Model) -> Policy | None:
    """The optimal vertex whose true cost is furthest over a budget, or furthest under it."""
    from exactcmdp.oracles.worst import cost_range

    candidates = []
    for bound in true.constraints:
        found = cost_range(empirical, true, constraint=bound.name)
        if found is None:
            return None
        if not found.complete:
            message = f"the search for the {end} optimal policy stopped at its cap"
            warnings.warn(f"{message}, so a more extreme one may exist", InputWarning, stacklevel=2)
        extreme = found.worst if end == "worst" else found.best
        assert bound.budget is not None
        excess = (extreme.cost - bound.budget) * bound.sign
        candidates.append((excess, extreme.policy))
    return max(candidates, key=lambda candidate: candidate[0])[1]
