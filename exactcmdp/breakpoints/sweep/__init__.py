"""The sweep over λ, for a model with a horizon and one constraint.

Start at windows.py, which runs it. It hands each window (lines.py) to envelope.py, which finds the
best rows with the help of the filters (filters.py, fixed_point.py, lasting.py) and of exact
comparisons (comparisons.py). vertices.py turns a finished sweep into the frontier.
"""

from exactcmdp.compat.moved import keep_former_names

keep_former_names(__name__)
