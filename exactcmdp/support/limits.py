"""Stated limits on input. Each is far above real use, and is checked before the work starts."""

MAX_DIGITS = 2_000_000  # of one integer, and the size of a decimal exponent
MAX_POWER_DIGITS = 10**9  # that the exponents of one input, from 1,000 up, may ask for together
MAX_HORIZON = 1_000_000
MAX_STEP_ROWS = 50_000_000  # (step, state, action) triples, with stationary rows counted each step
MAX_STEP_BITS = 2**34  # one step's numbers over their common denominator
MAX_FILE_BYTES = 2**31  # of a file that is read whole; logs stream and have no limit
MAX_NESTING = 32  # of JSON
