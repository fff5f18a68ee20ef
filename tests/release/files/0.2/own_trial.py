"""A user's script, whose journal goes by its code: python own_trial.py JOURNAL TRIALS"""

import sys

import exactcmdp
from exactcmdp import Rational, perturb, solve
from exactcmdp.trials import Runner

model = exactcmdp.load("builtin:example1,states=2")
half = Rational(1, 2)


def through_the_package(seed):
    print("ran")
    return exactcmdp.check(exactcmdp.perturb(model, grid=2, seed=seed)).lemma1.holds


def by_imported_names(seed):
    print("ran")
    return solve(perturb(model, grid=2, seed=seed)).value > half


with Runner(jobs=1, journal=sys.argv[1]) as runner:
    for trial in through_the_package, by_imported_names:
        print(runner.run(trial, int(sys.argv[2]), seed=0, label=trial.__name__))
