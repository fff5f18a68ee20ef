"""A general exact simplex, and a model's occupancy LP to give it."""

from exactcmdp.compat.moved import keep_former_names

keep_former_names(__name__)
