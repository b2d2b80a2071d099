import numpy as np
import pytest


@pytest.fixture(autouse=True)
def seed_the_global_generator():
    """`random_state=None` draws from it, and a test must give the same result on every run."""
    np.random.seed(0)  # noqa: NPY002
