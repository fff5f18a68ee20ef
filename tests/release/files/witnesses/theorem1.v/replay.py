import os

os.chdir(os.path.dirname(os.path.abspath(__file__)))

from fractions import Fraction
import exactcmdp
from exactcmdp.learning.constants import parameters

# The largest draw of the noise, through the solver.
true = exactcmdp.load("true.json")
grade = exactcmdp.evaluate(true, exactcmdp.solve(exactcmdp.load("perturbed.json")).policy)
print("true cost:", grade.cost, "budget:", true.budget)
assert not grade.feasible

# Every draw. In units of v, the true cost is (budget + k2) / (one - k1 + k2).
c = parameters(true, epsilon="1/20", constants="printed")
one, budget = 1 // c.v, c.budget // c.v
draws = range(1, c.K + 1)
bad = sum(2 * (budget + k2) > one - k1 + k2 for k1 in draws for k2 in draws)
print("failure probability:", Fraction(bad, c.K**2))
assert Fraction(bad, c.K**2) == Fraction("4481/5120") > c.delta
