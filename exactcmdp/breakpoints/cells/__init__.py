"""The cells of the weight simplex, for a model with a horizon and several constraints."""

from exactcmdp.compat.moved import keep_former_names

keep_former_names(__name__)
