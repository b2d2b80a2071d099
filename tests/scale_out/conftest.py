import dask
import pytest
from distributed import Client

from plainfit._dask.scheduler import local_cluster


@pytest.fixture(scope="package")
def two_workers(tmp_path_factory):
    """Separate processes on loopback, started once."""
    scratch = {"temporary-directory": str(tmp_path_factory.mktemp("workers"))}
    with dask.config.set(scratch), local_cluster(n_workers=2, threads_per_worker=1) as cluster:
        yield cluster


@pytest.fixture
def client(two_workers):
    with Client(two_workers) as client:
        client.wait_for_workers(2, timeout=120)
        yield client


@pytest.fixture
def in_process():
    """Dask's own scheduler, which runs the same tasks without a cluster."""
    with dask.config.set(scheduler="synchronous"):
        yield
