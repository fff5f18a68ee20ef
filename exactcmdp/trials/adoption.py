"""Finding a campaign among those of an old journal, whose names depended on the code."""

from collections.abc import Mapping
from functools import cache

from exactcmdp.trials.batch import Campaign, FinishedTrial

_CHECKED = 3  # trials of each kind: the first ones, and those that bring a new result


def matching_campaign(
    campaign: Campaign, old: Mapping[str, Mapping[int, FinishedTrial]]
) -> str | None:
    """The first of `old` whose trials come out the same when a few are run again."""

    @cache
    def rerun(number: int) -> str:
        batch = campaign.run([number])
        if batch.error is not None:
            raise batch.error
        return batch.outcomes[0].result

    best: str | None = None
    for name, trials in old.items():
        by_result = {trial.result: number for number, trial in trials.items()}
        checked = [*list(trials)[:_CHECKED], *list(by_result.values())[:_CHECKED]]
        if any(rerun(number) != trials[number].result for number in checked):
            continue
        # Where two candidates pass, a trial on which they differ tells them apart.
        rival = old[best] if best else {}
        differing = [n for n in rival if n in trials and rival[n].result != trials[n].result]
        if best is None or (differing and rerun(differing[0]) == trials[differing[0]].result):
            best = name
    return best
