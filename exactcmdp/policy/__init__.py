"""Policies, and the forms in which users give them."""

from exactcmdp.compat.moved import keep_former_names
from exactcmdp.policy.markov import Policy

__all__ = ["Policy"]

keep_former_names(__name__)
