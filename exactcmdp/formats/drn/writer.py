"""A model as DRN, for Storm.

DRN has no steps and one initial state. So a model that changes by step is unrolled, with an added
state at the end, and an initial distribution becomes the one move of an added state at the start.
Notes let our own reader undo both.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from flint import fmpq

from exactcmdp.formats.drn.parser import NOTE
from exactcmdp.formats.specs import bound_text, length_of
from exactcmdp.formats.transitions import moves
from exactcmdp.model import DiscountedModel, Model, Problem
from exactcmdp.support.display import exact_text
from exactcmdp.support.progress import track

_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


def _reward_models(model: Problem) -> list[str]:
    """The objective's name, and then each constraint's."""
    costs = ["cost" if c.name is None else c.name for c in model.constraints]
    objective = "reward"
    while objective in costs:
        objective += "_"
    return [objective, *costs]


def _identifiers(names: Sequence[str]) -> list[str]:
    if all(map(_IDENTIFIER.fullmatch, names)):
        return list(names)
    return ["reward", *(f"cost{i}" for i in range(1, len(names)))]


def _note(**fields: object) -> str:
    return f"{NOTE}{json.dumps(fields)}\n"


def _vector(values: Iterable[object]) -> str:
    return f"[{', '.join(map(exact_text, values))}]"


def _transitions(targets: Iterable[tuple[int, fmpq]], offset: int) -> Iterator[str]:
    for target, probability in sorted(targets, key=lambda move: move[0]):
        yield f"\t\t{offset + target} : {exact_text(probability)}\n"


def _advice(model: Problem, spread: bool) -> str:
    """The added start takes one step."""
    if not isinstance(model, DiscountedModel):
        return f"cumulative rewards: C<={len(model.layers) + spread}"
    if model.discount == 1:
        return "total rewards: C"
    return f"discounted rewards: Cdiscount={model.discount}{', and divide by that' * spread}"


def lines(model: Problem) -> Iterator[str]:
    model = model.for_solving() if model.is_plain else model
    unrolled = isinstance(model, Model) and not model.is_stationary
    spread = len(model.start.successors) > 1
    layers = model.layers if unrolled else model.layers[:1]
    offsets = list(accumulate((len(layer.states) for layer in layers), initial=0))
    names = _reward_models(model)
    zeros = _vector([0] * len(names))
    added = unrolled + spread
    yield f"// In Storm, ask for {_advice(model, spread)}\n"
    yield _note(reward_models=names, **({"unrolled": len(layers)} if unrolled else {}))
    yield "@type: MDP\n@value_type: rational\n@parameters\n\n"
    yield f"@reward_models\n{' '.join(_identifiers(names))}\n"
    yield f"@nr_states\n{offsets[-1] + added}\n"
    yield f"@nr_choices\n{sum(len(layer.actions) for layer in layers) + added}\n@model\n"
    for step, layer in enumerate(track(layers, "steps"), start=1):
        for index, state in enumerate(layer.states):
            label = " init" if step == 1 and model.start.successors == (index,) else ""
            yield f"state {offsets[step - 1] + index} {zeros}{label}\n"
            if unrolled or state != str(index):
                yield _note(name=state, **({"step": step} if unrolled else {}))
            for position, row in enumerate(layer.rows_of(index)):
                payoffs = _vector(column[row] for column in (layer.reward, *layer.costs))
                yield f"\taction {position} {payoffs}\n"
                if layer.actions[row] != str(position):
                    yield _note(name=layer.actions[row])
                targets = moves(model, step, row) if model.following(step) else [(0, fmpq(1))]
                yield from _transitions(targets, offsets[step] if unrolled else 0)
    if unrolled:
        yield f"state {offsets[-1]} {zeros}\n{_note(added='end')}"
        yield f"\taction 0 {zeros}\n\t\t{offsets[-1]} : 1\n"
    if spread:
        yield f"state {offsets[-1] + unrolled} {zeros} init\n{_note(added='start')}"
        yield f"\taction 0 {zeros}\n"
        yield from _transitions(model.start.probabilities(), 0)


def flags(model: Problem) -> list[str]:
    model = model.for_solving() if model.is_plain else model
    objective, *costs = _reward_models(model)
    words = "--{} {}".format(*length_of(model)).split()
    words += ["--minimize" if model.minimize else "--maximize", objective]
    for name, constraint in zip(costs, model.constraints, strict=True):
        words += ["--limit", name if constraint.text is None else bound_text(name, constraint)]
    return words
