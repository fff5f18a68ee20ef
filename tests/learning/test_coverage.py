"""The guarantee's failure rate against a truth with a rare event, for every source of samples."""

from dataclasses import replace

import pytest

from tests.learning.rare_events import CASES, Case

RUNS = 6  # at δ = 1/10. The control below shows that so few are enough to see a fault.


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(map(str, case)))
def test_the_bounds_fail_no_more_often_than_delta(tmp_path, case):
    runs = [case.learned(seed, tmp_path) for seed in range(RUNS)]
    assert sum(map(case.is_wrong, runs)) <= RUNS / 10
    assert sum(run.policy is not None for run in runs) > RUNS / 2


@pytest.mark.parametrize("case", [Case("done"), Case("count of 0", 2)])
def test_they_fail_if_the_successors_are_those_that_were_seen(tmp_path, case):
    def blind(log):
        return replace(log, named_states=frozenset(), end=None)

    assert (
        sum(case.is_wrong(case.learned(seed, tmp_path, blind)) for seed in range(RUNS)) > RUNS / 10
    )
