"""What a policy can be learned from: a true model, a log of samples or a simulator."""

import os
from typing import TypeAlias, cast

from exactcmdp.errors import InputError, quoted
from exactcmdp.learning.constants import require_budgeted
from exactcmdp.learning.empirical import check_rewards, out_of_range, require_unit_range
from exactcmdp.learning.scope import require_bounded
from exactcmdp.learning.simulator import Simulator
from exactcmdp.model import DiscountedModel, Model, Problem
from exactcmdp.model.samples import SampleLog

Source: TypeAlias = Model | DiscountedModel | SampleLog | Simulator


def model_of(source: object) -> Problem:
    """The model that gives the source's states, actions and budgets."""
    model = source.model if isinstance(source, SampleLog) else source
    if isinstance(model, Problem | str | os.PathLike):
        require_bounded(model, "learn")
        return cast(Problem, model)
    if isinstance(source, Simulator):
        return source.shape
    hint = "; describe a function's states and actions with Simulator" if callable(source) else ""
    raise InputError(f"learn takes a Model, a SampleLog or a Simulator, not {quoted(source)}{hint}")


def require_learnable(source: Source, rewards: str) -> None:
    model = model_of(source)
    require_budgeted(model, "learn")
    if isinstance(source, SampleLog) and source.outside_unit:
        raise out_of_range(source.outside_unit)
    require_unit_range(model)
    check_rewards(rewards)
    if rewards != "exact" and not isinstance(source, Problem):
        raise InputError("rewards: only a true model's can be drawn as Bernoulli variables")
