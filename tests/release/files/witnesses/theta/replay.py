from flint import fmpq
from exactcmdp.lp.simplex import Infeasible, LinearProgram, maximise

p = fmpq(round(1024 / 3), 1024)  # 1/N, as a multiple of θ
print("the row sums to", 3 * p)
assert str(3 * p) == "1023/1024"

# LP (3) with one action. Rows 0 to 2 are the flow into each state of
# step 2; rows 3 and 4 say that each step's occupancies sum to 1.
one = fmpq(1)
columns = [{0: -p, 1: -p, 2: -p, 3: one}] + [{s: one, 4: one} for s in range(3)]
lp = LinearProgram([0 * one] * 4, columns, [0 * one] * 3 + [one] * 2)
assert isinstance(maximise(lp), Infeasible)
