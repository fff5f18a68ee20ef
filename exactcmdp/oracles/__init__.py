"""Planning oracles: each picks one optimal solution of a model's LP, which may have many."""
