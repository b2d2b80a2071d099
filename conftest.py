import signal

import numpy as np
import pytest

# A job started in the background ignores Ctrl-C, and the tests that press it would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def seed_the_global_generator():
    """`random_state=None` draws from it, and a test must give the same result on every run."""
    np.random.seed(0)  # noqa: NPY002
