"""Which models can be learned, and what stands for the horizon where there is a discount."""

from exactcmdp.arithmetic.rationals import to_fmpq
from exactcmdp.errors import InputError
from exactcmdp.model import DiscountedModel, Problem, require_model


def effective_horizon(model: Problem) -> int:
    """The H of every formula: the horizon, or ⌈1/(1 − γ)⌉ with a discount γ."""
    if isinstance(model, DiscountedModel):
        return int((1 / (1 - to_fmpq(model.discount))).ceil())
    return len(model.layers)


def require_bounded(value: object, purpose: str) -> None:
    """Refuse all but a model whose totals are bounded, by a horizon or by a discount below 1."""
    require_model(value, purpose)
    if isinstance(value, DiscountedModel) and value.discount == 1:
        raise InputError(
            f"{purpose} needs a horizon or a discount below 1, and this model has neither; give "
            "--horizon a number, or give --discount"
        )


def require_poolable(model: Problem) -> None:
    if isinstance(model, DiscountedModel):
        raise InputError("pool has no effect on a discounted model, whose steps share one sample")
    if len(set(model.layers)) > 1:
        raise InputError(
            "pool needs a stationary model, whose rows are given once for all steps; this one has "
            "rows by step, or a discount on top of its horizon, which weighs each step differently"
        )
