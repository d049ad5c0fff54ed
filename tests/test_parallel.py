import os
import re
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest
from joblib import parallel_config
from joblib.externals.loky import process_executor
from threadpoolctl import threadpool_info, threadpool_limits

from symcorr import parallel
from symcorr.parallel import parallel_map, start_workers, stop_workers
from symcorr.progress import progress_bar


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


@pytest.mark.parametrize("leave", [os._exit, sys.exit])
def test_the_item_of_a_dead_worker_is_done_again(meeting, tmp_path, leave):
    results = list(parallel_map(meeting(lambda: leave(9)), range(4), 2))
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


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_does_not_disturb_the_very_first_worker_as_it_starts():
    script = """if True:
        import signal, psutil
        from symcorr.parallel import _idle, start_workers
        start_workers("json", 2, 1)
        (child,) = map(psutil.Process, _idle[0]._processes)
        child.send_signal(signal.SIGINT)
        try:
            child.wait(1)
        except psutil.TimeoutExpired:
            print("alive")
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("alive\n", "")


def test_ctrl_c_as_the_job_begins_leaves_no_item_running(monkeypatch, tmp_path):
    monkeypatch.setattr(parallel, "_HEAD_START_SECONDS", 5)
    started, start = [], threading.Thread.start

    def interrupted(thread):
        monkeypatch.setattr(threading.Thread, "start", start)
        start(thread)
        started.append(thread)
        raise KeyboardInterrupt

    monkeypatch.setattr(threading.Thread, "start", interrupted)
    with pytest.raises(KeyboardInterrupt):
        list(parallel_map(lambda name: (tmp_path / name).touch(), "abc", 2))
    started[0].join()
    assert list(tmp_path.iterdir()) == []


def test_a_worker_started_ahead_has_its_module_and_is_the_one_used(meeting):
    start_workers("colorsys", 2, 5)
    task = meeting(lambda: sys.modules["colorsys"])
    assert len({process for _, process in parallel_map(task, range(4), 2)}) == 2


def test_a_worker_stopped_while_it_imports_is_not_used_again(monkeypatch):
    importing, stopped, feeders = threading.Event(), threading.Event(), []

    def wait_for(crew, future):
        feeders.append(threading.current_thread())
        importing.set()
        stopped.wait(120)

    monkeypatch.setattr(parallel._Crew, "wait_for", wait_for)
    results = parallel_map(abs, [-1, -2], 2)
    next(results)
    assert importing.wait(120)
    results.close()
    stop_workers()
    stopped.set()
    feeders[0].join()
    assert not parallel._idle


def test_a_worker_shows_no_progress_bar(meeting, capfd):
    def show(label):
        with progress_bar(label, 1, True) as advance:
            advance()

    list(parallel_map(meeting(lambda: show("elsewhere")), range(2), 2))
    show("here")
    assert re.findall("elsewhere|here", capfd.readouterr().err) == ["here"]


def test_a_task_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(parallel_map(lambda item: 1 / item, [2, 1, 0], 2))


def test_a_quick_job_starts_no_process(monkeypatch):
    monkeypatch.setattr("symcorr.parallel._HEAD_START_SECONDS", 600)
    processes, threads = psutil.Process().children(), set(threading.enumerate())
    assert list(parallel_map(abs, [-1, -2, -3], 2)) == [1, 2, 3]
    for thread in set(threading.enumerate()) - threads:
        thread.join(10)
    assert set(psutil.Process().children()) <= set(processes)


def test_loky_still_reads_the_private_limit_that_workers_lift():
    assert "_MAX_MEMORY_LEAK_SIZE" in process_executor._process_worker.__code__.co_names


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
