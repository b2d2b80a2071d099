"""The pytest plugin that swaps our names in, and notes what each test did with them."""

import numpy as np
import pytest

from tests.drop_in import swap, wording
from tests.drop_in.privacy import uses_private_names


def pytest_configure():
    swap.install()
    wording.install()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    np.random.seed(0)  # noqa: NPY002  Some tests draw from it, and the verdict must not vary.
    swap.called.clear()
    wording.mismatches.clear()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    report.calls_ours = bool(swap.called)
    report.private = uses_private_names(item.path, item.originalname)
    report.only_wording = report.passed and report.when == "call" and bool(wording.mismatches)
    if report.only_wording:
        report.outcome, report.longrepr = "failed", "\n".join(wording.mismatches)
    return report
