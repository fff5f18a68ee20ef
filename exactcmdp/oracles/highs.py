"""HiGHS as an oracle: what a floating-point solver makes of the LP, at its default settings."""

import warnings
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from flint import fmpq

from exactcmdp.errors import InputError, InputWarning
from exactcmdp.lp.highs_thread import run_highs
from exactcmdp.lp.occupancy import OccupancyLP, occupancy_lp
from exactcmdp.lp.simplex import LinearProgram
from exactcmdp.model import Model
from exactcmdp.model.samples import Pair
from exactcmdp.policy import Policy
from exactcmdp.support.display import brief

# HiGHS refuses a matrix entry of 10¹⁵, and takes a cost or a bound of 10²⁰ for infinity.
_MATRIX_DIGITS, _VECTOR_DIGITS = 15, 20


def packages_behind(*oracles: object) -> tuple[str, ...]:
    """For a journal: HiGHS's choice among ties changes with its version."""
    return ("highspy",) if any(isinstance(x, str) and x == "highs" for x in oracles) else ()


def highs(model: Model) -> Policy | None:
    """HiGHS on LP (3) in float64, with a warning where it drops small coefficients.

    Each float of its solution is taken at its exact binary value, and each state's are scaled to
    sum to 1. The policy is exact, but need not be optimal or feasible.
    """
    import highspy

    lp = occupancy_lp(model)
    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    if solver.passModel(_in_floats(lp.program, highspy)) == highspy.HighsStatus.kError:
        raise InputError("HiGHS refused the model")
    if solver.getNumNz() < sum(map(len, lp.program.columns)):
        _warn_of_dropped(lp, solver.getOptions().small_matrix_value)
    run_highs(solver)
    status, Status = solver.getModelStatus(), highspy.HighsModelStatus
    if status in (Status.kInfeasible, Status.kUnboundedOrInfeasible):
        return None
    if status != Status.kOptimal:
        raise InputError(f"HiGHS did not solve the model: {solver.modelStatusToString(status)}")
    d = solver.getSolution().col_value
    return lp.policy({column: fmpq(*x.as_integer_ratio()) for column, x in enumerate(d)})


def _warn_of_dropped(lp: OccupancyLP, smallest: float) -> None:
    dropped = [
        (place, i, abs(entry))
        for place, column in zip(lp.columns, lp.program.columns, strict=True)
        for i, entry in column.items()
        if abs(_float(entry)) <= smallest
    ]
    (h, row), i, size = dropped[0]
    layer = lp.model.layers[h]
    pair = Pair(h + 1, layer.states[layer.state_of[row]], layer.actions[row])
    kind = "cost" if i < len(lp.model.constraints) else "probability"
    warnings.warn(
        f"HiGHS dropped {len(dropped):,} coefficient(s) of size {smallest:g} or less, so its "
        f"answer is for another model; the first is a {kind} of {brief(size)} at {pair}",
        InputWarning,
        stacklevel=3,
    )


def _in_floats(program: LinearProgram, highspy: Any) -> Any:
    lp, columns = highspy.HighsLp(), program.columns
    lp.num_col_, lp.num_row_ = len(columns), len(program.rhs)
    lp.sense_ = highspy.ObjSense.kMaximize
    lp.col_cost_ = _floats(program.objective, _VECTOR_DIGITS)
    lp.col_lower_, lp.col_upper_ = [0.0] * len(columns), [highspy.kHighsInf] * len(columns)
    lp.row_upper_ = rhs = _floats(program.rhs, _VECTOR_DIGITS)
    lp.row_lower_ = [
        -highspy.kHighsInf if row in program.inequalities else b for row, b in enumerate(rhs)
    ]
    lp.a_matrix_.start_ = list(accumulate(map(len, columns), initial=0))
    lp.a_matrix_.index_ = [row for column in columns for row in column]
    lp.a_matrix_.value_ = _floats(
        (x for column in columns for x in column.values()), _MATRIX_DIGITS
    )
    return lp


def _float(number: fmpq) -> float:
    return int(number.p) / int(number.q)  # correctly rounded, at any size


def _floats(numbers: Iterable[fmpq], digits: int) -> list[float]:
    floats = []
    for number in numbers:
        if abs(number) >= 10**digits:
            raise InputError(
                f"HiGHS takes numbers below 1e{digits}, and the LP has {brief(number)}"
            )
        floats.append(_float(number))
    return floats
