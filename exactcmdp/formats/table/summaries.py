"""A table's lines, added up for each state and action."""

import re
import warnings
from collections import defaultdict
from dataclasses import dataclass, field

from flint import fmpq

from exactcmdp.errors import InputError, InputWarning
from exactcmdp.formats.table.entries import ENDED, NOWHERE, Entries
from exactcmdp.formats.transitions import Outcomes
from exactcmdp.model.mending import DUST
from exactcmdp.model.probabilities import ProbabilityReader, Shares
from exactcmdp.model.samples import Pair
from exactcmdp.support.display import describe

# A probability so plain that it is passed on as text.
_PLAIN_SHARE = re.compile(r"[0-9]{1,20}/[1-9][0-9]{0,19}|[01]")


@dataclass(slots=True)
class Summary:
    """What the lines of one pair add up to. `line` is the first of them."""

    line: int
    payoffs: list[fmpq]  # the mean reward, and then each mean cost
    next: Shares
    lines: dict[str, int] = field(default_factory=dict)  # in a log, the first to each successor


def from_transitions(entries: Entries) -> dict[Pair, Summary]:
    groups: dict[Pair, list[tuple[int, str, str, list[fmpq]]]] = defaultdict(list)
    for line, pair, successor, payoffs in entries:
        probability = line.cells["probability"]
        if successor == NOWHERE and not probability:
            probability = "1"  # a row of the last step needs neither
        elif not _PLAIN_SHARE.fullmatch(probability):
            probability, value = line.exact("probability")
            if value < 0 and value * DUST < -1:
                raise line.error(f"the probability {describe(value)} is negative")
        groups[pair] += [(line.number, successor, probability, payoffs)] * line.repeats
    reader = ProbabilityReader()
    summaries = {}
    for pair, group in groups.items():
        (first, *_), successors, probabilities, amounts = zip(*group, strict=True)
        outcomes = Outcomes(successors, probabilities, reader, f"line {first} ({pair})")
        means = [outcomes.mean(column) for column in zip(*amounts, strict=True)]
        summaries[pair] = Summary(first, means, outcomes.next)
    reader.warn()
    return summaries


def from_samples(entries: Entries) -> tuple[dict[Pair, Summary], dict[Pair, int], str | None]:
    """The summaries, each pair's count, and in words the first payoff that is not in [0, 1]."""
    sums: dict[Pair, Summary] = {}
    counts: dict[Pair, int] = defaultdict(int)
    gap = outside_unit = None
    roles = entries.payoffs
    for line, pair, successor, payoffs in entries:
        count = line.repeats * (line.whole("count", least=0) if "count" in line.cells else 1)
        counts[pair] += count
        for role, x in () if outside_unit else zip(roles, payoffs, strict=True):
            if not outside_unit and not 0 <= x <= 1:
                outside_unit = f"line {line.number}: the {role.partition(':')[0]} is {describe(x)}"
        if count:
            if not gap and "" in line.cells.values():
                gap = next((line.place(x) for x in roles if line.cells.get(x) == ""), None)
            if (seen := sums.get(pair)) is None:
                seen = sums[pair] = Summary(line.number, [fmpq(0)] * len(roles), Shares({}, 0))
            seen.next.weights[successor] = seen.next.weights.get(successor, 0) + count
            seen.lines.setdefault(successor, line.number)
            seen.payoffs = [x + count * y for x, y in zip(seen.payoffs, payoffs, strict=True)]
    if gap:  # in a log that is more often a missing measurement than a 0
        message = f"empty cells count as samples of 0; the first is {gap}"
        warnings.warn(message, InputWarning, stacklevel=2)
    if not sums:
        raise InputError("the log has no samples: every count is 0")
    for pair, seen in sums.items():
        seen.next.total = counts[pair]
        seen.payoffs = [total / counts[pair] for total in seen.payoffs]
    return sums, dict(counts), outside_unit


def spread_cut_off(summary: Summary) -> bool:
    """Share out the samples that went on to an unknown state as the others that went on.

    Dropping them would overstate the chance of an end. False if there are no such others.

    >>> summary = Summary(1, [], Shares({ENDED: 1, NOWHERE: 1, "a": 2}, 4))
    >>> spread_cut_off(summary), dict(summary.next)["a"]
    (True, 3/4)
    """
    weights, total = summary.next.weights, summary.next.total
    went_on = total - weights.get(ENDED, 0)
    seen = went_on - weights.pop(NOWHERE)
    shares = {name: k * (seen if name == ENDED else went_on) for name, k in weights.items()}
    summary.next = Shares(shares, total * seen)
    return seen > 0
