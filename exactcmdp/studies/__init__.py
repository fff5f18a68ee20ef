"""Questions that take many runs: rounding precision, samples needed, and failure rates."""
