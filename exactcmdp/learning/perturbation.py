"""The paper's perturbation: R̃ = R + ς, C̃ = C − ς and P̃ = (1−α)·P + α·uniform.

Each ς is uniform on {v, 2v, …, Kv}, and independent per (step, state, action). The signs are those
of the canonical model, so the noise always makes a row look better than it is.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from flint import fmpz

from exactcmdp.display import bit_size, describe
from exactcmdp.errors import InputError
from exactcmdp.learning.constants import Parameters, parameters
from exactcmdp.learning.seeds import Seed, stream
from exactcmdp.model import Column, Layer, Model
from exactcmdp.progress import track
from exactcmdp.rationals import Number, to_fmpq, to_rational

MAX_NOISE_BITS = 2**35  # of all the perturbed rewards and costs together


def perturb(model: Model, *, seed: Seed = 0, **settings: Any) -> Model:
    """The model with one draw of the paper's noise, and its smoothing. The budget stays.

    The other keywords are those of `Settings`: epsilon, delta, zeta, constants and grid.

    >>> from exactcmdp.examples import example1
    >>> perturb(example1(2), constants="printed", grid=4).smoothing
    1/1600
    """
    return perturb_with(model, parameters(model, **settings), seed)


def perturb_with(model: Model, chosen: Parameters, seed: Seed) -> Model:
    """`perturb` with constants that are known already, as they are from trial to trial."""
    if not chosen.v and not chosen.alpha:
        return model
    check_noise_size(model, max(chosen.K.bit_length(), bit_size(chosen.v)))
    return apply_noise(model, draw_noise(model, chosen.K, seed), v=chosen.v, alpha=chosen.alpha)


def draw_noise(model: Model, K: int, seed: Seed) -> Iterator[list[int]]:
    """ς/v: integers from 1 to K, one list a step and one entry a row."""
    rng = stream(seed, "noise")
    return ([rng.randrange(K) + 1 for _ in layer.actions] for layer in model.layers)


def apply_noise(model: Model, noise: Iterable[Sequence[int]], *, v: Number, alpha: Number) -> Model:
    """Perturb by ς = v·noise. An existing smoothing β becomes 1 − (1−α)(1−β)."""
    constraint = model.require_one_constraint("perturbing")
    unit, mixing = to_fmpq(v), to_fmpq(alpha)
    if not 0 <= mixing <= 1:
        raise InputError(f"alpha: {describe(mixing)} is not between 0 and 1")
    to_reward = -unit.p if model.minimize else unit.p
    to_cost = unit.p if constraint.at_least else -unit.p
    steps = iter(noise)
    layers: list[Layer] = []
    for layer in track(model.layers, "perturbing"):
        draws = [fmpz(int(draw)) for draw in next(steps, ())]
        if len(draws) != len(layer.actions):
            raise InputError(f"noise: step {len(layers) + 1} needs {len(layer.actions)} entries")
        reward = _shifted(layer.reward, draws, to_reward, unit.q)
        cost = _shifted(layer.costs[0], draws, to_cost, unit.q)
        layers.append(replace(layer, reward=reward, costs=(cost,)))
    if next(steps, None) is not None:
        raise InputError(f"noise: the model has only {model.horizon} step(s)")
    smoothing = to_rational(1 - (1 - mixing) * (1 - to_fmpq(model.smoothing)))
    return replace(model, layers=tuple(layers), smoothing=smoothing)


def check_noise_size(model: Model, bits: int) -> None:
    """FLINT aborts the process when memory runs out, so refuse what is sure to end that way."""
    rows = sum(len(layer.actions) for layer in model.layers)
    if 2 * rows * bits > MAX_NOISE_BITS:
        raise InputError(
            f"noise of {bits:,} bits on {rows:,} rows would pass the limit of "
            f"{MAX_NOISE_BITS // 2**33} GiB; choose a smaller K with --grid"
        )


def _shifted(column: Column, draws: Sequence[fmpz], p: fmpz, q: fmpz) -> Column:
    """column + draws·p/q, for one gcd in all."""
    common = column.denominator.lcm(q)
    own, unit = common // column.denominator, p * (common // q)
    pairs = zip(column.numerators, draws, strict=True)
    return Column(tuple(x * own + draw * unit for x, draw in pairs), common)
