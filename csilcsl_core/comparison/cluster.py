"""Work on a Dask cluster. It needs the `dask` extra."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from csilcsl_core.errors import InputError

CONNECT_SECONDS = 10
WORKER_SECONDS = 60
_TASKS_PER_MESSAGE = 1000


@contextmanager
def on_cluster(
    address: str, run: Callable[[bytes, Any], Any], work: bytes, items: Sequence[Any]
) -> Iterator[Iterator[Any]]:
    """Each `run(work, item)` in order, from the cluster. Leaving the block cancels the rest."""
    with _connect(address) as client:
        _check_workers(client, address)
        # As a task of its own, `work` travels once, and is made again if its worker dies.
        shared = client.submit(bytes, work, pure=False)
        futures = client.map(
            run, [shared] * len(items), items, pure=False, batch_size=_TASKS_PER_MESSAGE
        )
        yield (_result(future, address) for future in futures)


def _connect(address: str) -> Any:
    if not isinstance(address, str) or not address.strip():
        raise InputError(
            f"scheduler must be an address such as 'tcp://127.0.0.1:8786', not {address!r}."
        )
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "A scheduler needs Dask, which is not installed. Install the extra: csilcsl[dask]."
        ) from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Check the address, such as "
            "tcp://127.0.0.1:8786, or start one with `dask scheduler`."
        ) from error


def _result(future: Any, address: str) -> Any:
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    try:
        return future.result()
    except (CancelledError, CommClosedError, KilledWorker) as error:
        raise InputError(
            f"The Dask cluster at {address!r} lost some studies ({type(error).__name__}). "
            "See its logs, then run the comparison again."
        ) from error


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise InputError(
            f"The Dask scheduler at {address!r} has no workers after {WORKER_SECONDS} s. "
            f"Start one with `dask worker {address}`."
        ) from None
    # A lambda travels whole, so a worker without this package can still answer.
    for worker, found in client.run(lambda: bool(find_spec("csilcsl_core"))).items():
        if not found:
            raise InputError(f"The Dask worker at {worker} lacks csilcsl. Install it there too.")
