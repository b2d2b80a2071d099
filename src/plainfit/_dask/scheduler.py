"""Reaching a cluster, or starting one on this machine."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

import dask
from distributed import Client, KilledWorker, LocalCluster

LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS, _WORKER_SECONDS = 3, 30
_NO_PROFILE = {"distributed.worker.profile.enabled": False}  # Only a dashboard would show it.


def local_cluster(**options: Any) -> Any:
    """Worker processes that listen on loopback only, with no dashboard."""
    with dask.config.set(_NO_PROFILE):
        return LocalCluster(
            host=LOOPBACK,
            scheduler_port=0,
            dashboard_address=f"{LOOPBACK}:0",  # Even without one, Dask serves its health here.
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
            **options,
        )


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Run Dask's tasks on the scheduler at `address`, or on a new cluster if that is "local"."""
    with ExitStack() as stack:
        target = stack.enter_context(local_cluster()) if address == "local" else address
        try:
            client = stack.enter_context(Client(target, timeout=_CONNECT_SECONDS))
        except (OSError, ValueError):
            raise ConnectionError(
                f"No Dask scheduler answers at {address}. Check that `dask scheduler` is running "
                "and pass the address that it prints, such as tcp://HOST:8786; or pass local."
            ) from None
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise ConnectionError(
                f"The scheduler at {address} has no workers. Run `dask worker {address}`."
            ) from None
        try:
            yield client
        except KilledWorker:
            cause = "Workers died again and again on one task, most likely for want of memory"
            raise ChildProcessError(f"{cause}. Give each more, or fewer threads.") from None
        except CancelledError:
            raise ConnectionError(f"The scheduler at {address} stopped answering.") from None
