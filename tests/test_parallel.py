import os
import signal
import threading
import time

import numpy as np
import psutil
import pytest
from joblib import parallel_config
from threadpoolctl import threadpool_info, threadpool_limits

from symcorr.parallel import parallel_map, stop_workers


@pytest.fixture(autouse=True)
def no_workers_left():
    stop_workers()
    yield
    stop_workers()


@pytest.fixture
def meeting(tmp_path):
    """Makes a task whose first item waits until another process has begun one."""
    home = os.getpid()

    def make(elsewhere):
        def task(item):
            if os.getpid() != home:
                (tmp_path / str(os.getpid())).touch()
                elsewhere()
            deadline = time.monotonic() + 120
            while not any(tmp_path.iterdir()) and time.monotonic() < deadline:
                time.sleep(0.05)
            return item**2, os.getpid()

        return task

    return make


def test_the_caller_takes_the_first_item_and_a_worker_helps(meeting):
    squares, processes = zip(*parallel_map(meeting(lambda: None), range(6), 2), strict=True)
    assert squares == (0, 1, 4, 9, 16, 25)
    assert processes[0] == os.getpid()
    assert len(set(processes)) == 2


def test_the_item_of_a_dead_worker_is_done_again(meeting, tmp_path):
    results = list(parallel_map(meeting(lambda: os._exit(9)), range(4), 2))
    assert any(tmp_path.iterdir())
    assert results == [(item**2, os.getpid()) for item in range(4)]


def test_closing_the_results_ends_a_busy_worker(meeting, tmp_path):
    results = parallel_map(meeting(lambda: time.sleep(600)), range(4), 2)
    next(results)
    results.close()
    assert not psutil.pid_exists(int(next(tmp_path.iterdir()).name))


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_does_not_disturb_a_worker(meeting, capfd):
    task = meeting(lambda: os.kill(os.getpid(), signal.SIGINT))
    assert len({process for _, process in parallel_map(task, range(4), 2)}) == 2
    assert capfd.readouterr().err == ""


def test_a_task_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda item: 1 / item, [2, 1, 0], 2))


def test_a_quick_job_starts_no_process():
    before = psutil.Process().children()
    assert list(parallel_map(abs, [-1, -2, -3], 2)) == [1, 2, 3]
    time.sleep(0.5)
    assert psutil.Process().children() == before


def test_another_joblib_back_end_is_used():
    with parallel_config(backend="threading"):
        threads = list(parallel_map(lambda _: threading.get_ident(), range(4), 2))
    assert threads[0] == threading.get_ident()
    assert threading.get_ident() not in threads[1:]


def test_a_task_has_one_blas_thread():
    def threads(_):
        np.linalg.inv(np.eye(2))
        return {pool["num_threads"] for pool in threadpool_info()}

    with threadpool_limits(2):
        assert list(parallel_map(threads, [None], 1)) == [{1}]
