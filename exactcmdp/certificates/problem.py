"""A model in the checkers' own form: plain integers, with the signs flipped."""

from exactcmdp import checker
from exactcmdp.arithmetic.rationals import common_denominator
from exactcmdp.model import DiscountedModel, Layer, Problem


def problem_of(model: Problem) -> checker.Problem:
    signs = list(model.signs)
    steps = {layer: _step(layer, signs) for layer in set(model.layers)}
    return checker.Problem(
        steps=[steps[layer] for layer in model.layers],
        initial=model.start,
        smoothing=model.smoothing.as_integer_ratio(),
        discount=model.discount.as_integer_ratio() if isinstance(model, DiscountedModel) else None,
        budgets={constraint.name: constraint.text for constraint in model.constraints},
        signs=signs,
        owes=(model.owes or None) if isinstance(model, DiscountedModel) else None,
    )


def _step(layer: Layer, signs: list[int]) -> checker.Step:
    states = {
        state: {layer.actions[row]: row for row in layer.rows_of(index)}
        for index, state in enumerate(layer.states)
    }
    columns = layer.reward, *layer.costs
    unit = common_denominator(column.denominator for column in columns)
    scaled = (
        map(int, map((sign * unit // column.denominator).__mul__, column.numerators))
        for sign, column in zip(signs, columns, strict=True)
    )
    moves = layer.transitions or ()
    move_unit = checker.lcm(move.total for move in moves)
    return checker.Step(states, list(zip(*scaled, strict=True)), int(unit), moves, move_unit)
