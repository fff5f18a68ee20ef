"""Running HiGHS without holding up Ctrl-C, and without disturbing a caller's own `Highs`."""

import threading
from typing import Any

_WAKE_SECONDS = 0.1  # on Windows, a wait without a limit is deaf to Ctrl-C
_STOP_SECONDS = 1.0


def run_highs(solver: Any) -> None:
    """`solver.run()`, in a thread of its own.

    Python sees a signal only when C++ returns. And a first run fixes the number of workers for
    the thread that makes it, after which a `Highs` that asks for another number fails.
    """
    done = threading.Event()

    def run() -> None:
        try:
            solver.run()
            solver.resetGlobalScheduler(False)  # Windows can deadlock if it ends with its thread
        finally:
            done.set()

    solver.HandleUserInterrupt = True
    try:
        threading.Thread(target=run, daemon=True).start()
        while not done.wait(_WAKE_SECONDS):
            pass
    finally:
        solver.cancelSolve()
        if done.wait(_STOP_SECONDS):
            solver.HandleUserInterrupt = False  # its callbacks would keep the solver alive
