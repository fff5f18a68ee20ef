"""`solve` and `evaluate`: column generation over policies, with a horizon and without one."""
