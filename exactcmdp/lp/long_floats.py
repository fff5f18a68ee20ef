"""A dense simplex in floats of hundreds of bits. It proposes a basis, and decides nothing.

Where one row holds both 10²⁰ and 1, float64 sees only the first, and refinement cannot mend that.
Exact pivots can, but each takes three exact solves. A pivot here is about 50 times cheaper.
"""

from flint import arb, arb_mat, ctx

from exactcmdp.lp.bases import Basis, StandardForm, is_artificial
from exactcmdp.support.progress import track

_PIVOTS = 30  # the cap on pivots for each row, which is only there to end a cycle


def improved_basis(form: StandardForm, start: Basis, bits: int) -> Basis:
    """The basis that pivots from `start` reach at this precision. Below 2^(−bits/2) counts as 0."""
    with ctx.workprec(bits):
        try:
            tableau = _Tableau(form, start, arb(2) ** (-bits // 2))
        except ZeroDivisionError:
            return start
        for _ in track(range(_PIVOTS * len(start)), f"pivots in floats of {bits:,} bits"):
            if not tableau.step():
                break
    return tuple(tableau.basic)


def _edge_length(column: list[arb]) -> arb:
    """Its square."""
    return sum((x * x for x in column), arb(1))


class _Tableau:
    """Basic variable i equals T[i, last] − Σⱼ T[i, j]·(outside variable j).

    FLINT's balls serve as floats: we keep only their midpoints.
    """

    def __init__(self, form: StandardForm, start: Basis, tiny: arb) -> None:
        self._form, self._tiny = form, tiny
        self.basic = list(start)
        self._outside = [j for j in form.may_enter if j not in start]
        basis, rest = (
            arb_mat(len(start), len(variables) + extra)
            for variables, extra in ((start, 0), (self._outside, 1))
        )
        for matrix, variables in (basis, start), (rest, self._outside):
            for place, j in enumerate(variables):
                for i, entry in form.column(j).items():
                    matrix[i, place] = entry
        for i, entry in enumerate(form.lp.rhs):
            rest[i, len(self._outside)] = entry
        self._table = basis.solve(rest, algorithm="approx").mid()
        # Devex's estimates of each edge's squared length. They make a gain independent of units.
        self._lengths = [_edge_length(self._column(j)) for j in range(len(self._outside))]

    def _column(self, j: int) -> list[arb]:
        return [self._table[i, j] for i in range(len(self.basic))]

    def step(self) -> bool:
        """Make one pivot, if one helps. Phase 1 minimises the sum of the violations."""
        levels = [x if abs(x) > self._tiny else arb(0) for x in self._column(len(self._outside))]
        pulls = [
            1 if x < 0 else -1 if x > 0 and is_artificial(j) else 0
            for j, x in zip(self.basic, levels, strict=True)
        ]
        cost = self._form.cost
        prices = (arb_mat([pulls if any(pulls) else [*map(cost, self.basic)]]) * self._table).mid()
        gains = {
            place: gain
            for place, j in enumerate(self._outside)
            if (gain := (0 if any(pulls) else cost(j)) - prices[0, place]) > self._tiny
            and not is_artificial(j)
        }
        if not gains:
            return False
        entering = max(gains, key=lambda j: (gains[j] ** 2 / self._lengths[j]).mid())
        falls = self._column(entering)
        if (leaving := self._leaving(levels, falls, gains[entering])) is None:
            return False
        self._pivot(leaving, entering, falls)
        return True

    def _leaving(self, levels: list[arb], falls: list[arb], gain: arb) -> int | None:
        """The position that leaves. A negative variable may pass 0 while the step still gains."""
        blocking = sorted(
            ((x / fall).mid(), -abs(fall), i)
            for i, (j, x, fall) in enumerate(zip(self.basic, levels, falls, strict=True))
            if abs(fall) > self._tiny and ((fall > 0) == (x >= 0) or (x == 0 and is_artificial(j)))
        )
        for _, loss, i in blocking:
            gain += loss
            if levels[i] >= 0 or is_artificial(self.basic[i]) or not gain > self._tiny:
                return i
        return None

    def _pivot(self, i: int, j: int, column: list[arb]) -> None:
        pivot, length = column[i], _edge_length(column)
        row = [(self._table[i, k] / pivot).mid() for k in range(self._table.ncols())]
        pairs = zip(self._lengths, row, strict=False)
        self._lengths = [own.max(x * x * length).mid() for own, x in pairs]
        self._lengths[j] = length / (pivot * pivot)
        # With these two entries, one product of rank 1 also rewrites the pivot's row and column.
        column[i], row[j] = pivot - 1, 1 + 1 / pivot
        self._table = (self._table - arb_mat(len(column), 1, column) * arb_mat([row])).mid()
        self.basic[i], self._outside[j] = self._outside[j], self.basic[i]
