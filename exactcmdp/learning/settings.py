"""What a user chooses about the constants of Algorithm 1."""

from dataclasses import dataclass

from exactcmdp.rationals import Number


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Whatever perturbs a model takes these as keywords. `parameters` checks and applies them."""

    epsilon: Number = "1/10"  # the accuracy
    delta: Number = "1/10"  # the probability of failure
    zeta: Number | None = None  # the margin; by default min(1, Slater number)
    constants: str = "repaired"  # which formulas give N, K, v, α and B′
    grid: Number | None = None  # K, the number of noise levels, in place of its formula
