"""The paper's perturbation: R̃ = R + ς, C̃ = C − ς and P̃ = (1−α)·P + α·uniform.

Each ς is uniform on {v, 2v, …, Kv}, and independent per (step, state, action). With several
constraints, the same ς is subtracted from every cost. The signs are those of the canonical model,
so the noise always makes a row look better than it is.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import TypeVar, Unpack

from flint import fmpz

from exactcmdp.arithmetic.column import Column
from exactcmdp.arithmetic.rationals import Number, to_fmpq, to_rational
from exactcmdp.errors import InputError, located, quoted
from exactcmdp.learning.constants import Parameters, parameters, require_noise
from exactcmdp.learning.formulas import triple_count
from exactcmdp.learning.seeds import Seed, stream
from exactcmdp.learning.settings import Keywords, Settings, refuse_unknown, shows_keywords
from exactcmdp.model import DiscountedModel, Layer, Problem, Row, build_model
from exactcmdp.model.build import to_share
from exactcmdp.support.display import bit_size, printable
from exactcmdp.support.progress import track

MAX_NOISE_BITS = 2**35  # of all the perturbed rewards and costs together

_Problem = TypeVar("_Problem", bound=Problem)


@shows_keywords(Settings)
def perturb(model: _Problem, *, seed: Seed = 0, **settings: Unpack[Keywords]) -> _Problem:
    """The model with one draw of the paper's noise, and its smoothing. The budget stays.

    >>> from exactcmdp.examples import example1
    >>> perturb(example1(2), constants="printed", grid=4).smoothing
    1/1600
    """
    refuse_unknown(perturb, settings)
    if settings.get("b_prime") is not None:
        raise InputError("b_prime: perturb keeps the budget; change it with model.with_budget")
    require_noise(settings.get("constants"))
    return perturb_with(model, parameters(model, **settings), seed)


def perturb_with(model: _Problem, chosen: Parameters, seed: Seed) -> _Problem:
    """`perturb` with constants that were computed beforehand, so that trials can share them."""
    if chosen.perturbation is not None:
        with located(f"the perturbation {printable(chosen.noise)}"):
            noisy = _checked(chosen.perturbation(model, chosen, stream(seed, "noise")), model)
        return _smoothed(noisy, chosen.alpha)
    if not chosen.v and not chosen.alpha:
        return model
    check_noise_size(model, max(chosen.K.bit_length(), bit_size(chosen.v)))
    return apply_noise(model, draw_noise(model, chosen.K, seed), v=chosen.v, alpha=chosen.alpha)


def draw_noise(model: Problem, K: int, seed: Seed) -> Iterator[list[int]]:
    """ς/v: integers from 1 to K, one list a step and one entry a row."""
    rng = stream(seed, "noise")
    return ([rng.randrange(K) + 1 for _ in layer.actions] for layer in model.layers)


def apply_noise(
    model: _Problem, noise: Iterable[Sequence[int]], *, v: Number, alpha: Number
) -> _Problem:
    """Perturb by ς = v·noise, and smooth by α."""
    unit = to_fmpq(v)
    to_reward = model.sign * unit.p
    to_costs = [-bound.sign * unit.p for bound in model.constraints]
    steps = iter(noise)
    layers: list[Layer] = []
    for layer in track(model.layers, "perturbing"):
        draws = [fmpz(int(draw)) for draw in next(steps, ())]
        if len(draws) != len(layer.actions):
            raise InputError(f"noise: step {len(layers) + 1} needs {len(layer.actions)} entries")
        reward = _shifted(layer.reward, draws, to_reward, unit.q)
        pairs = zip(layer.costs, to_costs, strict=True)
        costs = tuple(_shifted(cost, draws, p, unit.q) for cost, p in pairs)
        layers.append(replace(layer, reward=reward, costs=costs))
    if next(steps, None) is not None:
        raise InputError(f"noise: the model has only {len(model.layers)} step(s)")
    return _smoothed(replace(model, layers=tuple(layers)), alpha)


def _smoothed(model: _Problem, alpha: Number) -> _Problem:
    """An existing smoothing β becomes 1 − (1−α)(1−β)."""
    kept = (1 - to_fmpq(to_share(alpha, "alpha"))) * (1 - to_fmpq(model.smoothing))
    return replace(model, smoothing=to_rational(1 - kept))


def _checked(answer: object, model: _Problem) -> _Problem:
    """What a user's perturbation returned, as a model of the same states, actions and budgets."""
    discount = model.discount if isinstance(model, DiscountedModel) else None
    if isinstance(answer, Iterable) and not isinstance(answer, str | Mapping):
        rows = list(answer)
        for row in rows:
            if not isinstance(row, Row):
                raise InputError(f"it must give a Row for each action, not {quoted(row)}")
        answer = build_model(
            rows,
            horizon=None if discount is not None else len(model.layers),
            discount=discount,
            initial=model.initial,
            budget=model.per_constraint([bound.text for bound in model.constraints]),
            smoothing=model.smoothing,
            minimize=model.minimize,
        )
    if not isinstance(answer, type(model)):
        raise InputError(f"it must return a model or its rows, not {quoted(answer)}")
    if getattr(answer, "discount", None) != discount:
        raise InputError("it changed the discount")
    if (answer.constraints, answer.minimize) != (model.constraints, model.minimize):
        raise InputError("it changed a budget or the objective; B′ is set by b_prime")
    shapes = ([(x.states, x.starts, x.actions) for x in m.layers] for m in (model, answer))
    for step, (before, after) in enumerate(zip_longest(*shapes), start=1):
        if before != after:
            raise InputError(f"it changed the states or actions of step {step}, or their order")
    return answer


def check_noise_size(model: Problem, bits: int) -> None:
    """FLINT aborts the process when memory runs out, so refuse what is sure to end that way."""
    rows = triple_count(model)
    if (1 + len(model.constraints)) * rows * bits > MAX_NOISE_BITS:
        raise InputError(
            f"noise of {bits:,} bits on {rows:,} rows would pass the limit of "
            f"{MAX_NOISE_BITS // 2**33} GiB; use --constants sharp, or "
            "choose a smaller K with --grid"
        )


def _shifted(column: Column, draws: Sequence[fmpz], p: fmpz, q: fmpz) -> Column:
    """column + draws·p/q. Keeping one denominator takes one gcd, and not one for each row."""
    common = column.denominator.lcm(q)
    own, unit = common // column.denominator, p * (common // q)
    pairs = zip(column.numerators, draws, strict=True)
    return Column(tuple(x * own + draw * unit for x, draw in pairs), common)
