"""Workers of a Dask cluster. The scheduler reruns what a lost worker held."""

import logging
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future
from typing import Any

from exactcmdp.errors import InputError, InputWarning, import_extra, quoted
from exactcmdp.trials.batch import Batch, Campaign, run_packed

_CONNECT_SECONDS = 10


class Cluster:
    def __init__(self, address: str) -> None:
        self._distributed = import_extra("distributed", "dask")
        self._name = f"the Dask scheduler at {quoted(address)}"
        try:
            self._client = self._distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, TypeError, RuntimeError, OverflowError) as error:
            raise InputError(f"cannot reach {self._name}: {error}") from None
        # Dask would otherwise hash the arguments, and big integers refuse to print.
        self._executor = self._client.get_executor(pure=False)
        self._shipped: tuple[str, Any] | None = None
        if not self._client.nthreads():
            warnings.warn(f"{self._name} has no workers yet; waiting", InputWarning, stacklevel=2)

    @property
    def width(self) -> int:
        try:
            return max(1, len(self._client.nthreads()))
        except Exception as error:
            raise self._lost(error) from None

    def submit(self, campaign: Campaign, numbers: Sequence[int]) -> Future[Batch]:
        packed = campaign.packed
        try:
            if self._shipped is None or self._shipped[0] != campaign.key:
                # The result of a task goes to each worker once. Unlike scattered data, it can be
                # made again when every worker that held it is lost.
                with warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "Sending large graph")
                    self._shipped = campaign.key, self._client.submit(bytes, packed, pure=False)
            future: Future[Batch] = self._executor.submit(
                run_packed, campaign.key, self._shipped[1], tuple(numbers)
            )
        except Exception as error:
            raise self._lost(error) from None
        return future

    def collect(self, future: Future[Batch]) -> Batch:
        """The finished batch. A trial's error comes inside it, so any error here is Dask's."""
        try:
            return future.result()
        except self._distributed.KilledWorker:
            raise InputError(
                f"{self._name} gave up on trials that ended one worker after another; "
                "they may need more memory"
            ) from None
        except Exception as error:
            raise self._lost(error) from None

    def _lost(self, error: Exception) -> InputError:
        cause = "the connection was lost" if isinstance(error, CancelledError) else error
        return InputError(
            f"{self._name} could not run the trials: {cause} (it must stay up, and it and its "
            "workers need this version of exactcmdp)"
        )

    def close(self) -> None:
        self._shipped = None
        # Dask logs a traceback for each result that is on its way, and nobody wants those now.
        before = logging.root.manager.disable
        logging.disable(logging.ERROR)
        try:
            self._client.close()
        finally:
            logging.disable(before)
