"""Exact optima, frontiers and certificates for finite-horizon constrained MDPs."""

import importlib
from typing import TYPE_CHECKING

from exactcmdp import moved

if TYPE_CHECKING:
    from exactcmdp.breakpoints import frontier as frontier
    from exactcmdp.certificates import verify as verify
    from exactcmdp.errors import InputError as InputError
    from exactcmdp.errors import InputWarning as InputWarning
    from exactcmdp.formats import load as load
    from exactcmdp.formats import save as save
    from exactcmdp.formats.arrays import from_arrays as from_arrays
    from exactcmdp.formats.gym import from_gymnasium as from_gymnasium
    from exactcmdp.learning import Simulator as Simulator
    from exactcmdp.learning import learn as learn
    from exactcmdp.learning import perturb as perturb
    from exactcmdp.learning.empirical import estimate as estimate
    from exactcmdp.learning.theta import round_model as round_model
    from exactcmdp.lemmas import check as check
    from exactcmdp.lp import evaluate as evaluate
    from exactcmdp.lp import solve as solve
    from exactcmdp.model import Model as Model
    from exactcmdp.model import Row as Row
    from exactcmdp.model import build_model as build_model
    from exactcmdp.oracles.worst import cost_range as cost_range
    from exactcmdp.oracles.worst import worst_oracle as worst_oracle
    from exactcmdp.policy import Policy as Policy
    from exactcmdp.rationals import Rational as Rational
    from exactcmdp.studies.learning_curve import learning_curve as learning_curve
    from exactcmdp.studies.precision import precision as precision

# Each name is imported on first use, so that a command loads only what it needs.
_HOMES = {
    "InputError": "errors",
    "InputWarning": "errors",
    "Model": "model",
    "Policy": "policy",
    "Rational": "rationals",
    "Row": "model",
    "Simulator": "learning",
    "build_model": "model",
    "check": "lemmas",
    "cost_range": "oracles.worst",
    "estimate": "learning.empirical",
    "evaluate": "lp",
    "from_arrays": "formats.arrays",
    "from_gymnasium": "formats.gym",
    "frontier": "breakpoints",
    "learn": "learning",
    "learning_curve": "studies.learning_curve",
    "load": "formats",
    "perturb": "learning",
    "precision": "studies.precision",
    "round_model": "learning.theta",
    "save": "formats",
    "solve": "lp",
    "verify": "certificates",
    "worst_oracle": "oracles.worst",
}
__all__ = list(_HOMES)

moved.install()

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("examples", "plots"):
            return importlib.import_module(f"exactcmdp.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'exactcmdp' has no attribute {name!r}")
        return getattr(importlib.import_module(f"exactcmdp.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
