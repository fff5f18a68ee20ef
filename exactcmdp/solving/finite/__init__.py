"""Models with a horizon, whose best policies come from backward induction."""
