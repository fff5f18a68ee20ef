"""Backward induction and evaluation: the backups, and the filters that make them fast."""

from exactcmdp.compat.moved import keep_former_names

keep_former_names(__name__)
