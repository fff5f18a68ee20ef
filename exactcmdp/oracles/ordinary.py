"""Planning oracles for Algorithm 1. Each takes a model and returns a policy, or None if infeasible.

All but HiGHS return an exactly optimal solution of the model's LP. They differ in which one.
"""

import importlib.util
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from types import MappingProxyType
from typing import Any, TypeAlias

from flint import fmpq

from exactcmdp.display import describe
from exactcmdp.errors import InputError, import_extra
from exactcmdp.lp import solve
from exactcmdp.lp.occupancy import occupancy_lp
from exactcmdp.lp.simplex import LinearProgram
from exactcmdp.model import Model
from exactcmdp.oracles.lowest_index import lowest_index_policy
from exactcmdp.oracles.optimal_face import optimal_face
from exactcmdp.policy import Policy

Oracle: TypeAlias = Callable[[Model], Policy | None]

_HIGHS_LARGEST = 10**15  # it refuses a larger coefficient


def structured(model: Model) -> Policy | None:
    """The toolkit's default solver."""
    return solve(model).policy


def simplex(model: Model) -> Policy | None:
    """The general exact simplex on LP (3)."""
    return solve(model, method="simplex").policy


def lowest_index(model: Model) -> Policy | None:
    """Of all optimal solutions, the one that plays the earliest actions at the earliest states.

    It never compares probabilities to break a tie, so it cannot exploit sampling error.
    """
    model.require_one_constraint("the lowest-index oracle")
    face = optimal_face(model)
    return None if face is None else lowest_index_policy(face)


def highs(model: Model) -> Policy | None:
    """HiGHS on LP (3) in float64, with its default tolerances.

    Each float of its solution is taken at its exact binary value, and each state's are scaled to
    sum to 1. The policy is exact, but need not be optimal or feasible.
    """
    highspy = import_extra("highspy", "highs")
    lp = occupancy_lp(model)
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.passModel(_in_floats(lp.program, highspy))
    solver.run()
    status, Status = solver.getModelStatus(), highspy.HighsModelStatus
    if status in (Status.kInfeasible, Status.kUnboundedOrInfeasible):
        return None
    if status != Status.kOptimal:
        raise InputError(f"HiGHS did not solve the model: {solver.modelStatusToString(status)}")
    d = solver.getSolution().col_value
    return lp.policy({column: fmpq(*x.as_integer_ratio()) for column, x in enumerate(d)})


def _in_floats(program: LinearProgram, highspy: Any) -> Any:
    lp, columns = highspy.HighsLp(), program.columns
    lp.num_col_, lp.num_row_ = len(columns), len(program.rhs)
    lp.sense_ = highspy.ObjSense.kMaximize
    lp.col_cost_ = _floats(program.objective)
    lp.col_lower_, lp.col_upper_ = [0.0] * len(columns), [highspy.kHighsInf] * len(columns)
    lp.row_upper_ = rhs = _floats(program.rhs)
    lp.row_lower_ = [
        -highspy.kHighsInf if row in program.inequalities else b for row, b in enumerate(rhs)
    ]
    lp.a_matrix_.start_ = list(accumulate(map(len, columns), initial=0))
    lp.a_matrix_.index_ = [row for column in columns for row in column]
    lp.a_matrix_.value_ = _floats(entry for column in columns for entry in column.values())
    return lp


def _floats(numbers: Iterable[fmpq]) -> list[float]:
    floats = []
    for number in numbers:
        if abs(number) >= _HIGHS_LARGEST:
            raise InputError(f"HiGHS takes numbers below 10¹⁵, and the LP has {describe(number)}")
        floats.append(int(number.p) / int(number.q))  # correctly rounded, at any size
    return floats


ORACLES: Mapping[str, Oracle] = MappingProxyType(
    {"structured": structured, "simplex": simplex, "lowest-index": lowest_index, "highs": highs}
)


def installed_oracles() -> list[str]:
    """The names in ORACLES that can run here."""
    return [name for name in ORACLES if name != "highs" or importlib.util.find_spec("highspy")]
