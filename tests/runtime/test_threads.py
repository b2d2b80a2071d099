import gc
import multiprocessing
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import plainfit
from plainfit._runtime.cores import count_threads, single_threaded_blas
from plainfit._runtime.threads import interruptible_map, parallel_map
from tests.runtime.interrupts import ctrl_c_at

PATIENCE = 60  # Seconds. Only a hang takes this long.

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")


def squares(n_items=50):
    return parallel_map(lambda item: item * item, range(n_items), 3)


def test_tasks_run_side_by_side_and_results_keep_their_order():
    all_there, steps = threading.Barrier(3), []

    def task(item):
        all_there.wait(PATIENCE)
        return -item

    assert parallel_map(task, range(6), 3, lambda: steps.append(1)) == [0, -1, -2, -3, -4, -5]
    assert len(steps) == 6


def test_concurrent_and_nested_callers_each_get_their_own_results():
    expected = [[item * item for item in range(n)] for n in range(30)]
    with ThreadPoolExecutor(6) as callers:
        assert list(callers.map(squares, range(30), timeout=PATIENCE)) == expected
    assert parallel_map(squares, range(30), 4) == expected


def test_error_stops_the_other_tasks_and_reaches_the_caller():
    both_started = threading.Barrier(2)

    def task(item, stop):
        both_started.wait(PATIENCE)
        if item == 0:
            raise ZeroDivisionError
        while not stop[0]:
            pass

    with pytest.raises(ZeroDivisionError):
        interruptible_map(task, range(100), 2)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_child_gets_threads_of_its_own():
    def child():
        sys.exit(sum(interruptible_map(lambda item, _: item, range(5), 2)))

    squares()
    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(PATIENCE)
    assert process.exitcode == 10


ENDLESS_FIT = """
import signal, sys
import numpy as np
from plainfit.ensemble import RandomForestRegressor
from plainfit.tree._builder import workshop

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
X = np.arange(400_000.0)[:, None]
y = np.arange(400_000) % 2  # Each split peels off one row, so each tree would take many minutes.
RandomForestRegressor(1).fit(X[:9], y[:9])
grow = workshop.grow_trees

def announce_and_grow(*arguments):
    if len(arguments[1].roots):
        print("growing", flush=True)
    return grow(*arguments)

workshop.grow_trees = announce_and_grow
try:
    RandomForestRegressor(int(sys.argv[1]), bootstrap=False, n_jobs=2).fit(X, y)
except KeyboardInterrupt:
    raise SystemExit(42)
"""


@posix_only
@pytest.mark.parametrize("n_trees", ["1", "2"])
def test_ctrl_c_stops_a_kernel_in_mid_tree(n_trees):
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS_FIT, n_trees], stdout=subprocess.PIPE
    ) as fit:
        try:
            assert fit.stdout.readline().startswith(b"growing")
            fit.send_signal(signal.SIGINT)
            assert fit.wait(PATIENCE) == 42
        finally:
            fit.kill()


@pytest.mark.parametrize("share", [parallel_map, interruptible_map])
def test_ctrl_c_at_any_step_leaves_no_task_running_and_no_lock_held(share):
    running, caller = set(), threading.get_ident()

    def task(item, *_):
        if threading.get_ident() != caller:
            running.add(item)
            time.sleep(0.001)
            running.remove(item)

    def share_again_and_again():
        for _ in range(100):
            share(task, range(4), 3)

    for step in range(150):
        with pytest.raises(KeyboardInterrupt), ctrl_c_at(step):
            share_again_and_again()
        assert not running
        assert interruptible_map(lambda item, _: -item, range(3), 3) == [0, -1, -2]


def test_ctrl_c_at_any_step_leaves_blas_free_for_other_threads():
    def hold(n_times):
        for _ in range(n_times):
            with single_threaded_blas():
                pass

    hold(1)
    for step in range(60):
        with pytest.raises(KeyboardInterrupt), ctrl_c_at(step, within=plainfit.__path__[0]):
            hold(100)
        other = threading.Thread(target=hold, args=(1,), daemon=True)
        other.start()
        other.join(PATIENCE)
        assert not other.is_alive()
    gc.collect()  # The tracebacks keep the holders that were interrupted.
    hold(1)


def test_thread_count_respects_the_job_and_other_libraries_limits():
    assert count_threads(5) == 5
    assert count_threads(5, work=1000) == 1
    assert count_threads(-2) == max(1, count_threads() - 1)
    assert count_threads() <= joblib.cpu_count()
    with threadpool_limits(1):
        assert count_threads() == count_threads(-1) == 1
    with joblib.parallel_config(n_jobs=7):
        assert count_threads() == 7
    with pytest.raises(ValueError, match="n_jobs"):
        count_threads(0)


def test_blas_gets_its_threads_back_after_the_last_caller():
    def blas_threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, user_api="blas"):
        before = blas_threads()
        with single_threaded_blas():
            with single_threaded_blas():
                pass
            assert 1 in blas_threads() or not before
        assert blas_threads() == before


def test_any_thread_can_hold_blas_and_the_last_to_leave_restores_it():
    def counts():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with single_threaded_blas():
        pass
    before, hold = counts(), single_threaded_blas()
    with ThreadPoolExecutor(1) as other:
        other.submit(hold.__enter__).result()
        assert counts() == {1}
        hold.__exit__()
        assert counts() == before
