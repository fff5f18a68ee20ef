"""Exact linear programming for constrained MDPs."""

from typing import TYPE_CHECKING

from exactcmdp.lazy import lazy_names

if TYPE_CHECKING:
    from exactcmdp.lp.methods import METHODS as METHODS
    from exactcmdp.lp.methods import evaluate as evaluate
    from exactcmdp.lp.methods import posed as posed
    from exactcmdp.lp.methods import solve as solve
    from exactcmdp.lp.results import Evaluation as Evaluation
    from exactcmdp.lp.results import Solution as Solution

lazy_names(__name__, {"methods": "METHODS evaluate posed solve", "results": "Evaluation Solution"})
