"""What happens wherever trials run: each gets its seed and the same surroundings."""

import hashlib
import json
import pickle
import secrets
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from flint import ctx
from numpy.random import SeedSequence

from exactcmdp.arithmetic.rationals import to_count
from exactcmdp.errors import InputError, InputWarning, located
from exactcmdp.planning.filters import filters_off
from exactcmdp.support import progress

Trial: TypeAlias = Callable[[SeedSequence], Any]
# A campaign's name, its revision, and then all the data that its results depend on.
Identity: TypeAlias = tuple[object, ...]

_ARB_BITS = 53  # what a new process starts with

# arb's precision and the warning filters belong to the whole process, and a Dask worker has
# threads. FLINT never releases the GIL, so taking turns costs nothing.
_one_at_a_time = threading.RLock()
_unpacked: dict[str, "Campaign"] = {}


def trial_seed(seed: int | SeedSequence, label: str, index: int) -> SeedSequence:
    """The seed of one trial. It depends on these three alone, so any trial can be replayed."""
    if not isinstance(seed, SeedSequence):
        with located("seed"):
            seed = SeedSequence(to_count(seed))
    digest = hashlib.sha256(label.encode(errors="surrogatepass")).digest()
    words = (int.from_bytes(digest[at : at + 4]) for at in range(0, 16, 4))
    return SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, *words, index))


class FinishedTrial(NamedTuple):
    """A finished trial. The result travels as text, like one that is read from a file."""

    number: int
    result: str
    warnings: tuple[str, ...]


class Batch(NamedTuple):
    """Trials that ran together, up to the first that raised."""

    outcomes: list[FinishedTrial]
    seconds: float
    error: Exception | None = None


@dataclass(frozen=True)
class Campaign:
    trial: Trial
    seed: int | SeedSequence
    label: str
    filtered: bool
    identity: Identity | None = None
    packages: tuple[str, ...] = ()  # whose versions the results depend on
    key: str = field(default_factory=lambda: secrets.token_hex(16))

    @cached_property
    def packed(self) -> bytes:
        """The campaign as bytes for a worker. cloudpickle also carries a script's functions."""
        import cloudpickle

        try:
            return bytes(cloudpickle.dumps(replace(self, identity=None)))
        except (pickle.PicklingError, TypeError, ValueError) as error:
            raise InputError(
                f"the trial cannot be sent to another process ({error}); run it with one job"
            ) from None

    def run(self, numbers: Sequence[int]) -> Batch:
        outcomes: list[FinishedTrial] = []
        with _one_at_a_time, progress.showing(False):
            start = time.perf_counter()
            try:
                outcomes.extend(self._run_one(number) for number in numbers)
            except Exception as error:
                error.add_note(f"in trial {numbers[len(outcomes)]} of {self.label!r}")
                return Batch(outcomes, time.perf_counter() - start, error)
            return Batch(outcomes, time.perf_counter() - start)

    def result_of(self, number: int) -> str:
        batch = self.run([number])
        if batch.error is not None:
            raise batch.error
        return batch.outcomes[0].result

    def _run_one(self, number: int) -> FinishedTrial:
        with (
            warnings.catch_warnings(record=True) as caught,
            ctx.workprec(_ARB_BITS),
            nullcontext() if self.filtered else filters_off(),
        ):
            warnings.simplefilter("default", InputWarning)
            result = self.trial(trial_seed(self.seed, self.label, number))
        messages = tuple(dict.fromkeys(str(warning.message) for warning in caught))
        return FinishedTrial(number, json.dumps(result, separators=(",", ":")), messages)


def run_packed(key: str, packed: bytes, numbers: Sequence[int]) -> Batch:
    """A worker's task. The campaign, and so its model, is unpacked once."""
    with _one_at_a_time:
        if key not in _unpacked:
            _unpacked.clear()
            try:
                _unpacked[key] = pickle.loads(packed)
            except Exception as error:
                return Batch([], 0, InputError(f"a worker cannot load the trial: {error}"))
        batch = _unpacked[key].run(numbers)
    return batch if batch.error is None else batch._replace(error=_portable(batch.error))


def _portable(error: Exception) -> Exception:
    """The error in a form that survives pickling, with the traceback that pickling drops."""
    story = "".join(traceback.format_exception(error))
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    if not isinstance(copy, InputError):
        copy.add_note(f"\nIn the worker:\n{story}")
    return copy
