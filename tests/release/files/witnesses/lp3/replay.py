import os

os.chdir(os.path.dirname(os.path.abspath(__file__)))

import exactcmdp
from exactcmdp.lp.occupancy import occupancy_lp
from exactcmdp.lp.simplex import maximise

model = exactcmdp.load("model.json")
printed = maximise(occupancy_lp(model, as_printed=True).program).value
optimum = exactcmdp.solve(model).value
print("LP (3):", printed, "the optimum:", optimum)
assert (str(printed), str(optimum)) == ("1", "0") and printed > 0 == optimum
