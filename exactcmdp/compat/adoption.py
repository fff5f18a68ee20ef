"""Finding a campaign among those of a journal of version 0.1, whose names depended on the code."""

from collections.abc import Callable, Mapping
from functools import cache

_CHECKED = 3  # rerun this many of the first trials, and as many with distinct results


def matching_campaign(
    run_trial: Callable[[int], str], old: Mapping[str, Mapping[int, str]]
) -> str | None:
    """The name of the campaign in `old`, {name: {trial: result}}, that `run_trial` reproduces."""
    rerun = cache(run_trial)
    best: str | None = None
    for name, results in old.items():
        by_result = {result: number for number, result in results.items()}
        checked = [*list(results)[:_CHECKED], *list(by_result.values())[:_CHECKED]]
        if any(rerun(number) != results[number] for number in checked):
            continue
        # Where two candidates pass, a trial on which they differ tells them apart.
        rival = old[best] if best else {}
        differing = [n for n in rival if n in results and rival[n] != results[n]]
        if best is None or (differing and rerun(differing[0]) == results[differing[0]]):
            best = name
    return best
