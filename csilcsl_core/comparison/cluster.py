"""A Dask cluster as joblib's backend. It needs the `dask` extra."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from csilcsl_core.errors import InputError

CONNECT_SECONDS = 10
WORKER_SECONDS = 60


@contextmanager
def dask_backend(address: str) -> Iterator[Any]:
    """A backend on the scheduler at `address`, once it has a worker that can run studies."""
    if not isinstance(address, str) or not address.strip():
        raise InputError(
            f"scheduler must be an address such as 'tcp://127.0.0.1:8786', not {address!r}."
        )
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            "A scheduler needs Dask, which is not installed. Install the extra: csilcsl[dask]."
        ) from None
    from joblib._dask import DaskDistributedBackend

    class Backend(DaskDistributedBackend):
        def effective_n_jobs(self, n_jobs: int) -> int:
            # At 1, joblib would ignore the cluster and do the work here.
            return max(2, super().effective_n_jobs(n_jobs))

        def submit(self, func: Any, callback: Any = None) -> Any:
            future = super().submit(func, callback)
            # joblib hears only of results, so it would wait for ever on a task that Dask gave up.
            future.add_done_callback(lambda done: done.exception() and callback(done.exception()))
            return future

        def retrieve_result_callback(self, out: Any) -> Any:
            if isinstance(out, CancelledError | KilledWorker):
                raise InputError(
                    f"The Dask cluster at {address!r} lost some studies ({type(out).__name__}). "
                    "See its logs, then run the comparison again."
                ) from out
            return super().retrieve_result_callback(out)

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Check the address, such as "
            "tcp://127.0.0.1:8786, or start one with `dask scheduler`."
        ) from error
    with client:
        _check_workers(client, address)
        yield Backend(client=client)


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
