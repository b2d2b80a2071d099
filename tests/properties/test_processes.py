"""Every estimator in threads, in forked and spawned children, and after Ctrl-C."""

import gc
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from numpy.testing import assert_equal
from threadpoolctl import threadpool_info

import plainfit
from plainfit._runtime import cores
from tests.properties.catalogue import CASES, answer
from tests.runtime.interrupts import ctrl_c_at

PACKAGE = plainfit.__path__[0]
PATIENCE = 600  # Seconds. Only a hang takes this long, even if every kernel has to be compiled.


def answer_of(name):
    case = CASES[name]
    return case.answer(*case.table(1, case.many_rows // 2))


@pytest.fixture(scope="module")
def expected():
    return [answer_of(name) for name in CASES]


@pytest.fixture
def eager_threads(monkeypatch):
    monkeypatch.setattr(cores, "_WORK_PER_THREAD", 1)


@pytest.mark.usefixtures("eager_threads")
def test_several_threads_may_fit_at_once(expected):
    with ThreadPoolExecutor(4) as callers:
        found = list(
            callers.map(answer_of, [name for name in CASES for _ in "ab"], timeout=PATIENCE)
        )
    assert_equal(found[::2], expected)
    assert_equal(found[1::2], expected)


@pytest.mark.usefixtures("eager_threads")
@pytest.mark.parametrize("name", CASES)
def test_several_threads_may_share_a_new_model(name):
    X, y, _ = CASES[name].table(1, 1200)
    shared, alone = CASES[name].fit(X, y), CASES[name].fit(X, y)
    with ThreadPoolExecutor(4) as callers:
        found = list(callers.map(answer, [shared] * 4, [X] * 4, timeout=PATIENCE))
    assert_equal(found, [answer(alone, X)] * 4)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.usefixtures("eager_threads")
@pytest.mark.parametrize(
    "method", sorted({"fork", "forkserver", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_a_child_process_gives_the_same_answers(method, expected):
    if method == "fork" and sys.platform == "darwin":
        pytest.skip("The system's BLAS does not survive a fork.")
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as child:
        assert_equal(list(child.map(answer_of, CASES, timeout=PATIENCE)), expected)


@pytest.mark.usefixtures("eager_threads")
@pytest.mark.parametrize("name", CASES)
def test_ctrl_c_ends_a_fit_and_spoils_nothing(name):
    case = CASES[name]
    X, y, queries = case.table(1, case.many_rows // 2)
    model, libraries = case.fit(X, y), threadpool_info()
    expected = answer(model, queries)

    def fit_again_and_again():
        for _ in range(100):
            answer(model.fit(X, y), queries)

    for step in (10, 40, 130, 400):
        with pytest.raises(KeyboardInterrupt), ctrl_c_at(step, within=PACKAGE):
            fit_again_and_again()
    gc.collect()  # The tracebacks hold whatever was interrupted.
    assert_equal(answer(model.fit(X, y), queries), expected)
    assert threadpool_info() == libraries
