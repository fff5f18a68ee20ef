"""Exact optima, frontiers and certificates for constrained MDPs."""

from typing import TYPE_CHECKING

from exactcmdp.compat import moved
from exactcmdp.compat.versions import __version__ as __version__
from exactcmdp.support.lazy import lazy_names

if TYPE_CHECKING:
    from exactcmdp.api import check as check
    from exactcmdp.api import evaluate as evaluate
    from exactcmdp.api import frontier as frontier
    from exactcmdp.api import occupancy as occupancy
    from exactcmdp.api import solve as solve
    from exactcmdp.arithmetic.rationals import Rational as Rational
    from exactcmdp.breakpoints import optimal_at as optimal_at
    from exactcmdp.certificates import verify as verify
    from exactcmdp.errors import InputError as InputError
    from exactcmdp.errors import InputWarning as InputWarning
    from exactcmdp.errors import LimitReached as LimitReached
    from exactcmdp.formats import load as load
    from exactcmdp.formats import save as save
    from exactcmdp.formats.arrays import from_arrays as from_arrays
    from exactcmdp.formats.gym import from_gymnasium as from_gymnasium
    from exactcmdp.learning import Simulator as Simulator
    from exactcmdp.learning import learn as learn
    from exactcmdp.learning import perturb as perturb
    from exactcmdp.learning.empirical import estimate as estimate
    from exactcmdp.learning.theta import round_model as round_model
    from exactcmdp.model import DiscountedModel as DiscountedModel
    from exactcmdp.model import Model as Model
    from exactcmdp.model import Row as Row
    from exactcmdp.model import build_model as build_model
    from exactcmdp.oracles.worst import cost_range as cost_range
    from exactcmdp.oracles.worst import worst_oracle as worst_oracle
    from exactcmdp.policy import Policy as Policy
    from exactcmdp.policy.mixture import Mixture as Mixture
    from exactcmdp.studies.learning_curve import learning_curve as learning_curve
    from exactcmdp.studies.lemma_rates import failure_rates as failure_rates
    from exactcmdp.studies.precision import precision as precision
    from exactcmdp.studies.samples import samples_needed as samples_needed

# Each name is imported on first use, so that a command loads only what it needs.
_HOMES = {
    "api": "check evaluate frontier occupancy solve",
    "breakpoints": "optimal_at",
    "certificates": "verify",
    "errors": "InputError InputWarning LimitReached",
    "formats": "load save",
    "formats.arrays": "from_arrays",
    "formats.gym": "from_gymnasium",
    "learning": "Simulator learn perturb",
    "learning.empirical": "estimate",
    "learning.theta": "round_model",
    "model": "DiscountedModel Model Row build_model",
    "oracles.worst": "cost_range worst_oracle",
    "policy": "Policy",
    "policy.mixture": "Mixture",
    "arithmetic.rationals": "Rational",
    "studies.learning_curve": "learning_curve",
    "studies.lemma_rates": "failure_rates",
    "studies.precision": "precision",
    "studies.samples": "samples_needed",
}
lazy_names(__name__, _HOMES, submodules=("examples", "plots", "strategies"))
moved.install()
