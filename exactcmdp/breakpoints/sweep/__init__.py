"""The sweep over λ, for a model with a horizon and one constraint."""

from exactcmdp.compat.moved import keep_former_names

keep_former_names(__name__)
