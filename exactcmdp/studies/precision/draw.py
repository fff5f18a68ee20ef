"""One draw of the samples and the noise, and the models that rounding makes of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from exactcmdp.display import bit_size
from exactcmdp.learning.constants import Parameters
from exactcmdp.learning.empirical import estimate
from exactcmdp.learning.perturbation import apply_noise, check_noise_size, draw_noise
from exactcmdp.learning.seeds import Seed
from exactcmdp.learning.theta import round_model
from exactcmdp.model import Model
from exactcmdp.rationals import Rational
from exactcmdp.studies.precision.results import Stage


@dataclass(frozen=True)
class Draw:
    estimate: Model  # with B′ as its budget
    noise: list[list[int]]
    chosen: Parameters

    @classmethod
    def of(
        cls, model: Model, chosen: Parameters, samples: int | None, rewards: str, seed: Seed
    ) -> "Draw":
        check_noise_size(model, bit_size(chosen.v))
        empirical = estimate(model, samples or "exact", rewards=rewards, seed=seed)
        tightened = replace(model.constraints[0], budget=chosen.budget)
        noise = draw_noise(model, chosen.K, seed)
        return cls(replace(empirical, constraints=(tightened,)), noise, chosen)

    @cached_property
    def perturbed(self) -> Model:
        return self._with_noise(self.estimate)

    def altered(self, alter: Callable[[Model], Model]) -> tuple[Model, Model]:
        """`alter` of the estimate, and of the perturbed estimate.

        The two have the same transitions, which are most of a model, so those are altered once.
        """
        plain = alter(self.estimate)
        bare = tuple(replace(layer, transitions=None) for layer in self.perturbed.layers)
        noisy = alter(replace(self.perturbed, layers=bare))
        pairs = zip(noisy.layers, plain.layers, strict=True)
        layers = tuple(replace(layer, transitions=other.transitions) for layer, other in pairs)
        return plain, replace(noisy, layers=layers)

    def rounded(self, theta: Rational) -> tuple[Model, dict[Stage, Model]]:
        """The rounded estimate, and the model that each stage solves."""
        plain, after = self.altered(lambda model: round_model(model, theta))
        return plain, {"before": self._with_noise(plain), "after": after}

    def _with_noise(self, model: Model) -> Model:
        return apply_noise(model, self.noise, v=self.chosen.v, alpha=self.chosen.alpha)
