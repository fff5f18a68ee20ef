import os

os.chdir(os.path.dirname(os.path.abspath(__file__)))

from fractions import Fraction
import exactcmdp
from exactcmdp.learning.constants import parameters

c = parameters(exactcmdp.load("true.json"), epsilon="1/20", constants="printed")
limit = c.zeta * c.epsilon / 20 // c.v  # ε₃, in units of v

# At λ = 1 the optimal value moves by ς₁, at λ = 0 by ς₂,
# and in between by no more than the larger of the two.
draws = range(1, c.K + 1)
bad = sum(k1 > limit or k2 > limit for k1 in draws for k2 in draws)
print("failure probability:", Fraction(bad, c.K**2))
assert Fraction(bad, c.K**2) == Fraction("15/16") > c.delta
