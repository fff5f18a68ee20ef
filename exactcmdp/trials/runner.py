"""The one runner: it decides where trials run, keeps those that finish, and puts them in order."""

import json
import os
import re
import time
import warnings
import weakref
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from itertools import islice
from typing import Any, Protocol, Self

from numpy.random import SeedSequence

from exactcmdp.arithmetic.rationals import to_count
from exactcmdp.errors import InputError, InputWarning, located, quoted
from exactcmdp.planning.filters import filters_enabled
from exactcmdp.support import progress
from exactcmdp.support.display import describe
from exactcmdp.trials.batch import Batch, Campaign, FinishedTrial, Identity, Trial, trial_seed
from exactcmdp.trials.processes import Processes, core_count

MAX_TRIALS = 100_000_000
_JOBS_PER_CORE = 4  # more would only cost memory
_PROBE_SECONDS = 0.25  # run trials in this process for so long, to judge their speed
_WORTH_WORKERS_SECONDS = 2.0  # start workers only for this much work, as starting takes time
_BATCH_SECONDS = 0.2  # a batch this long hides the cost of a message, and is cheap to rerun


class _Workers(Protocol):
    @property
    def width(self) -> int: ...
    def submit(self, campaign: Campaign, numbers: Sequence[int]) -> Future[Batch]: ...
    def collect(self, future: Future[Batch]) -> Batch: ...
    def close(self) -> None: ...


class Runner:
    """Runs seeded trials. The results do not depend on any of these arguments.

    `jobs` is the number of local processes; by default there is one a core, once the work proves
    long enough to pay for them. `scheduler` is the address of a Dask scheduler to use instead.
    `journal` is a file that keeps finished trials, so that they never run twice. `adopt_journal`
    continues one whose campaigns were named by their code, after checking a few of its trials.

    >>> from numpy.random import default_rng
    >>> def die(seed):
    ...     return int(default_rng(seed).integers(1, 7))
    >>> with Runner() as runner:
    ...     few = runner.run(die, 3, seed=0, label="die")
    ...     many = runner.run(die, 100, seed=0, label="die")
    >>> many[:3] == few, sorted(set(many))
    (True, [1, 2, 3, 4, 5, 6])
    """

    def __init__(
        self,
        jobs: int | None = None,
        scheduler: str | None = None,
        journal: str | os.PathLike[str] | None = None,
        adopt_journal: bool = False,
    ) -> None:
        if adopt_journal and journal is None:
            raise InputError("--adopt-journal needs --journal")
        if jobs is not None and scheduler is not None:
            raise InputError("give jobs or a scheduler, not both: a cluster has its own workers")
        if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
            raise InputError(f"scheduler: {quoted(scheduler)} is not like tcp://127.0.0.1:8786")
        with located("jobs"):
            self._jobs = None if jobs is None else to_count(jobs, least=1)
        self._scheduler = scheduler
        self._journal = None
        if journal is not None:
            from exactcmdp.trials.journal import Journal

            self._journal = Journal(journal, adopt_journal)
        self._workers: tuple[_Workers, weakref.finalize[[], Runner]] | None = None
        self._warned: set[str] = set()
        self._earlier_seconds = 0.0

    def run(
        self,
        trial: Trial,
        count: int,
        *,
        seed: int | SeedSequence = 0,
        label: str,
        identity: Identity | None = None,
        packages: Iterable[str] = (),
    ) -> list[Any]:
        """What `trial(trial_seed(seed, label, i))` gives for i = 0 … count − 1, as JSON data.

        A journal knows the campaign by `identity`: (name, revision, data, …). Without one, it goes
        by the trial's code and all that the trial holds. Either way it also goes by the
        installed versions of `packages`.
        """
        with located("trials"):
            count = to_count(count)
            if count > MAX_TRIALS:
                raise InputError(f"{describe(count)} is past the limit of {MAX_TRIALS:,}")
        trial_seed(seed, label, 0)  # refuses a bad seed before a worker starts
        campaign = Campaign(trial, seed, label, filters_enabled(), identity, tuple(packages))
        results: list[Any] = [None] * count
        with ExitStack() as held:
            kept = held.enter_context(self._journal.recording(campaign)) if self._journal else {}
            missing = count - self._store((kept[i] for i in kept if i < count), results)
            numbers = (i for i in range(count) if i not in kept)
            with closing(self._outcomes(campaign, numbers, missing)) as outcomes:
                self._store(progress.track(outcomes, label, missing), results)
        return results

    def close(self) -> None:
        """Stop the workers. They also stop when the runner is dropped, or this process ends."""
        if self._workers:
            (_, stop), self._workers = self._workers, None
            stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _store(self, outcomes: Iterable[FinishedTrial], results: list[Any]) -> int:
        stored = 0
        for outcome in outcomes:
            results[outcome.number] = json.loads(outcome.result)
            stored += 1
            for message in outcome.warnings:
                # Warnings that differ only in their numbers are one warning.
                if (kind := re.sub(r"[0-9]+", "0", message)) not in self._warned:
                    self._warned.add(kind)
                    warnings.warn(message, InputWarning, stacklevel=3)
        return stored

    def _outcomes(
        self, campaign: Campaign, numbers: Iterator[int], count: int
    ) -> Generator[FinishedTrial]:
        try:
            for batch in self._batches(campaign, numbers, count):
                if self._journal:
                    self._journal.append(batch.outcomes)
                yield from batch.outcomes
                if batch.error is not None:
                    raise batch.error
        except BaseException:
            self.close()  # the workers are in the middle of trials that nobody wants now
            raise

    def _batches(self, campaign: Campaign, numbers: Iterator[int], count: int) -> Iterator[Batch]:
        if self._scheduler is None and self._jobs in (None, 1):
            may_spread = self._jobs is None
            start = time.perf_counter()
            for done, number in enumerate(numbers, start=1):
                yield campaign.run([number])
                spent = time.perf_counter() - start
                if may_spread and count - done > 1 and self._worth_workers(spent, done, count):
                    if core_count() > 1 and _can_travel(campaign):
                        break
                    may_spread = False
            else:
                self._earlier_seconds += time.perf_counter() - start
                return
        if count:
            yield from _spread(self._started(), campaign, numbers, count)

    def _worth_workers(self, spent: float, done: int, count: int) -> bool:
        left = spent / done * (count - done)
        if self._workers:
            return left > _BATCH_SECONDS
        # Workers stay for the next campaign, and a runner that has had some is likely to get more.
        return spent > _PROBE_SECONDS and left + self._earlier_seconds > _WORTH_WORKERS_SECONDS

    def _started(self) -> _Workers:
        if self._workers is None:
            workers: _Workers
            if self._scheduler is None:
                workers = Processes(min(self._jobs or core_count(), _JOBS_PER_CORE * core_count()))
            else:
                from exactcmdp.trials.cluster import Cluster

                workers = Cluster(self._scheduler)
            self._workers = workers, weakref.finalize(self, workers.close)
        return self._workers[0]


def _can_travel(campaign: Campaign) -> bool:
    try:
        return bool(campaign.packed)
    except InputError:
        return False


def _spread(
    workers: _Workers, campaign: Campaign, numbers: Iterator[int], left: int
) -> Iterator[Batch]:
    """Keep two batches a worker in flight, so that memory does not follow the work still to do."""
    running: set[Future[Batch]] = set()
    size = 1
    while True:
        room = 2 * workers.width
        while len(running) < room and (
            chosen := list(islice(numbers, min(size, left // room + 1)))
        ):
            running.add(workers.submit(campaign, chosen))
            left -= len(chosen)
        if not running:
            return
        # The timeout lets a cluster that has grown get more work.
        finished, running = wait(running, timeout=1, return_when=FIRST_COMPLETED)
        for future in finished:
            batch = workers.collect(future)
            yield batch
            pace = len(batch.outcomes) / max(batch.seconds, 1e-6)
            size = max(1, min(4 * size, int(pace * _BATCH_SECONDS)))
