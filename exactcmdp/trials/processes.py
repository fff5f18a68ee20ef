"""Workers on this machine.

They are loky's. The standard pool would either fork, which is unsafe beside a notebook's threads,
or import the user's script again, which reruns one that has no main guard.
"""

import gc
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from signal import SIGINT
from typing import Any

from exactcmdp.errors import InputError
from exactcmdp.trials.batch import Batch, Campaign, run_packed

_ATTEMPTS = 3
_WATCH_SECONDS = 0.2


@cache
def core_count() -> int:
    """The cores that this process may use, within its container's CPU quota."""
    import loky

    return int(loky.cpu_count())


def _prepare_worker(parent: int, gc_threshold: int) -> None:
    def end_with_parent() -> None:
        import psutil  # on Windows, os.getppid() goes on naming a parent that has ended

        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_WATCH_SECONDS)
        os._exit(0)

    signal.signal(SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    gc.set_threshold(gc_threshold)
    os.dup2(2, 1)  # a trial that prints must not spoil the command's JSON
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """Delay Ctrl-C while workers start, since each half-started one would print a traceback."""
    with ExitStack() as undo:
        # Another thread may take the signal, and Python would still raise it in the main one.
        if threading.current_thread() is threading.main_thread() and signal.getsignal(SIGINT):
            again = undo.enter_context(ExitStack())
            before = signal.signal(SIGINT, lambda *_: again.callback(signal.raise_signal, SIGINT))
            undo.callback(signal.signal, SIGINT, before)
        if hasattr(signal, "pthread_sigmask"):
            from multiprocessing import resource_tracker

            resource_tracker.ensure_running()  # loky would do it later, and that lifts the mask
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [SIGINT])  # workers inherit it
            undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


@contextmanager
def _quiet_tracker() -> Iterator[None]:
    """Silence loky's tracker, which warns of a leak for each semaphore of a killed run."""
    before = os.environ.get("PYTHONWARNINGS")
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, [before, "ignore:resource_tracker"]))
    try:
        yield
    finally:
        if before is None:
            del os.environ["PYTHONWARNINGS"]
        else:
            os.environ["PYTHONWARNINGS"] = before


class Processes:
    """`width` workers, started when first needed and replaced when one is lost."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._pool: Any = None
        self._asked: dict[Future[Batch], tuple[Campaign, Sequence[int]]] = {}

    def submit(self, campaign: Campaign, numbers: Sequence[int]) -> Future[Batch]:
        import loky

        task = run_packed, campaign.key, campaign.packed, numbers
        future: Future[Batch] | None = None
        if self._pool:
            with suppress(BrokenExecutor):
                future = self._pool.submit(*task)
        if future is None:
            with _ctrl_c_held_back(), _quiet_tracker():
                self._pool = loky.ProcessPoolExecutor(
                    self.width,
                    initializer=_prepare_worker,
                    initargs=(os.getpid(), gc.get_threshold()[0]),
                    env={"OPENBLAS_NUM_THREADS": "1"},
                )
                future = self._pool.submit(*task)
        self._asked[future] = campaign, numbers
        return future

    def collect(self, future: Future[Batch]) -> Batch:
        for attempt in range(1, _ATTEMPTS + 1):
            campaign, numbers = self._asked.pop(future)
            with suppress(BrokenExecutor):  # one lost worker ends all that the pool held
                return future.result()
            if attempt < _ATTEMPTS:
                future = self.submit(campaign, numbers)
        raise InputError(
            f"{_ATTEMPTS} workers in a row died at or soon after trial {numbers[0]}; "
            "if memory ran out, use fewer jobs"
        )

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=True)
