"""A deterministic policy's exact totals, by following its probability forward.

A backward pass carries a long value for every column at every state. Going forward carries one
probability, and only where the policy goes.

The paper's α is thousands of bits long, and would lengthen each probability by that at every step.
So we keep it out. With β = 1 − α, a walk has either never been smoothed, with chance βʰ at step h,
or was last dropped on a uniform state a steps ago, with chance α·βᵃ = βᵃ − βᵃ⁺¹. We follow each of
these sources without smoothing, in short numbers, and the totals are then polynomials in β.
"""

import math
from collections.abc import Sequence

import numpy as np
from flint import fmpq, fmpz

from exactcmdp.arithmetic.rationals import common_denominator, to_fmpq
from exactcmdp.model import Model
from exactcmdp.planning.backup import ExactBackup
from exactcmdp.planning.steps import Indexes, Numbers, Step, numbers
from exactcmdp.support import progress

# H sources pay where α has this many bits for each step. At H = 50, going forward took 1.5 times as
# long as going backward with an α of 800 bits, and half as long with 3,200.
_BITS_A_STEP = 32
_SHORT_BITS = (
    1024  # Python's integers are 3 times as fast as FLINT's at 150 bits, and 1/4 at 10,000
)


def suits_forward(model: Model) -> bool:
    alpha = model.smoothing
    return not alpha or alpha.denominator.bit_length() >= _BITS_A_STEP * model.horizon


def forward_totals(
    model: Model, steps: Sequence[Step], backup: ExactBackup, choices: Sequence[Indexes]
) -> list[fmpq]:
    """Each column's expected total, where `choices` has each step's row for each state."""
    start, alpha = model.start, to_fmpq(model.smoothing)
    backup.require_room(0, model.state_count)
    unit = common_denominator(backup.payoff_denominators.values())
    widths = math.lcm(*{len(rows) for rows in choices}) if alpha else 1
    # mass[source, state] is over `denominator`; sums[power of β, column] over that times `unit`.
    denominator = fmpz(start.total * widths)
    mass: Numbers = np.zeros((1, len(choices[0])), object)
    integer = int if backup.bits(0) <= _SHORT_BITS else fmpz
    mass[0, list(start.successors)] = [integer(weight * widths) for weight in start.weights]
    sums: Numbers = np.zeros((len(steps) if alpha else 1, len(steps[0].columns)), object)
    for h, step in enumerate(progress.track(steps, "exact totals")):
        gains, arrivals = backup.forward(h, choices[h], mass)
        gains *= numbers([unit // backup.payoff_denominators[step]])
        sums[h if alpha else 0] += gains[0]
        if alpha:
            by_age = gains[:0:-1]
            sums[:h] += by_age
            sums[1 : h + 1] -= by_age
        if step.moves is not None:
            mass, denominator = arrivals, denominator * step.moves.common_total
            sums[: h + 1] *= numbers([step.moves.common_total])
            if alpha:
                dropped = numbers([denominator // step.moves.width] * step.moves.width)
                mass = np.vstack([mass, dropped])
    totals, power = sums[-1], fmpz(1)
    for coefficients in sums[-2::-1]:  # Horner's rule, without dividing by α's denominator
        power *= alpha.q
        totals = totals * numbers([alpha.q - alpha.p]) + coefficients * numbers([power])
    return [fmpq(total, power * denominator * unit) for total in totals]
