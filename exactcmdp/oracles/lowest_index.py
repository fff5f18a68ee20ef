"""The optimal solution that prefers low indices: the lexicographically greatest occupancy.

In the order (step, state, action), each row takes as much probability as still leaves an optimal
solution. What the undecided rows can spend is an interval, whose ends are the least and the
greatest cost over optimal rows, so one forward pass decides every row.
"""

from flint import fmpq

from exactcmdp.oracles.optimal_face import OptimalFace, extreme_totals
from exactcmdp.planning.bellman import arrivals
from exactcmdp.policy import Policy

_ZERO = fmpq(0)


def lowest_index_policy(face: OptimalFace) -> Policy:
    """The policy of the face's lexicographically greatest occupancy. It needs one constraint."""
    model = face.model
    ties = sum(len(rows) - 1 for layer in face.rows for rows in layer)
    if ties == 0 or (ties == 1 and face.binding[0] and face.basic_policy.randomised):
        return face.basic_policy  # the only optimal solution, as is usual after perturbing

    least, most = (
        extreme_totals(model, face.rows, lambda layer: layer.costs[0], pick) for pick in (min, max)
    )
    mass = dict(model.start.probabilities())
    first = face.rows[0]
    B = face.budgets[0]
    # How far the cheapest completion is below the budget, and the dearest above it.
    below = B - sum((p * min(least[0][row] for row in first[s]) for s, p in mass.items()), _ZERO)
    above = sum((p * max(most[0][row] for row in first[s]) for s, p in mass.items()), _ZERO) - B

    mixed: dict[tuple[int, int], dict[int, fmpq]] = {}
    for h, (low, high) in enumerate(zip(least, most, strict=True)):
        played: dict[int, fmpq] = {}
        for s in sorted(mass):
            rows, left = face.rows[h][s], mass[s]
            for position, row in enumerate(rows):
                # Start with all that is left on the later rows, and move what fits to this one.
                rest = rows[position + 1 :] or [row]
                rest_low, rest_high = min(low[r] for r in rest), max(high[r] for r in rest)
                below -= left * (rest_low - min(rest_low, low[row]))
                above -= left * (max(rest_high, high[row]) - rest_high)
                share = left
                if low[row] > rest_low:
                    share = min(share, below / (low[row] - rest_low))
                if face.binding[0] and high[row] < rest_high:
                    share = min(share, above / (rest_high - high[row]))
                below -= share * (low[row] - rest_low)
                above -= share * (rest_high - high[row])
                left -= share
                if share:
                    played[row] = mixed.setdefault((h, s), {})[row] = share
                if not left:
                    break
        mass = arrivals(model, h, played)
    return Policy.from_rows(model, ([rows[0] for rows in layer] for layer in face.rows), mixed)
