"""Models without a horizon, whose best policies come from policy iteration."""
