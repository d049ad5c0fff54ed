"""Independent tasks on several cores, or on a cluster."""

import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing import resource_tracker
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor, process_executor
from joblib.parallel import LokyBackend, get_active_backend
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

_IDLE_SECONDS = 300
# A job that ends within this time starts no process.
_HEAD_START_SECONDS = 0.25
# A long wait is made of short ones, which let Ctrl-C through on Windows.
_SPELL_SECONDS = 0.2
# The outcome of an item that its worker failed at.
_LOST = object()
_idle: deque[ProcessPoolExecutor] = deque()
_started: set[ProcessPoolExecutor] = set()


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None
) -> Generator[Result, None, None]:
    """Yield ``function(item)`` for each item, in order. Closing the generator stops the rest.

    The first item always runs in the calling process, where Ctrl-C reaches it. The others go to
    the back end of ``joblib.parallel_config`` if one is set, and else to local workers. Bind
    shared arguments with `functools.partial`.
    """
    task = partial(_on_one_thread, function)
    if n_jobs == 1 or len(items) < 2:
        yield from map(task, items)
    elif _is_local():
        yield from _Crew(task, items).results(min(effective_n_jobs(n_jobs), len(items)) - 1)
    else:
        # As an argument, an item would be scattered to one Dask worker, and be lost with it.
        calls = (delayed(partial(task, item))() for item in items[1:])
        others = Parallel(n_jobs, return_as="generator")(calls)
        yield task(items[0])
        yield from others


def start_workers(module: str, n_jobs: int | None, most: int) -> None:
    """Have local workers import a module now, ahead of a long job that can use ``most`` of them."""
    wanted = min(effective_n_jobs(n_jobs) - 1, most) if _is_local() else 0
    for _ in range(wanted - len(_idle)):
        worker = _new_worker()
        with ThreadPoolExecutor(initializer=_block_ctrl_c) as thread:
            thread.submit(worker.submit, _import, module)
        _idle.append(worker)


def stop_workers() -> None:
    """End the local workers, which otherwise wait five minutes for more to do."""
    for worker in list(_started):
        _stop(worker)
    _idle.clear()


def _on_one_thread(function: Callable[[Item], Result], item: Item) -> Result:
    """Threads in BLAS would reorder sums, and so tie results to the number of cores."""
    with threadpool_limits(1):
        return function(item)


class _Crew:
    """The calling process and its workers, each taking the next item as soon as it is free.

    A worker takes nothing until it has imported what it needs, so quick jobs never wait for one.
    Each is an executor of its own, so that it can die or be stopped without harm to the others.
    """

    def __init__(self, task: Callable[[Any], Any], items: Sequence[Any]) -> None:
        self.task, self.items = task, items
        self.waiting = deque(range(1, len(items)))
        self.outcomes: dict[int, Future] = {index: Future() for index in self.waiting}
        self.busy: set[ProcessPoolExecutor] = set()
        self.over = threading.Event()

    def results(self, workers: int) -> Generator[Any, None, None]:
        """Each item's result in order. The workers that are busy when it is closed are ended."""
        try:
            for _ in range(workers):
                threading.Thread(target=self.feed, daemon=True).start()
            yield self.task(self.items[0])
            yield from map(self.result, range(1, len(self.items)))
        finally:
            self.waiting.clear()
            self.over.set()
            for worker in list(self.busy):
                _stop(worker)

    def result(self, index: int) -> Any:
        """One item's result. Until it is there, the calling process works on those that wait."""
        outcome = self.outcomes[index]
        while not outcome.done() and (mine := _pop(self.waiting)):
            self.outcomes[mine].set_result(self.task(self.items[mine]))
        self.wait_for(outcome)
        result = self.outcomes.pop(index).result()
        return self.task(self.items[index]) if result is _LOST else result

    def feed(self) -> None:
        """Keep one worker supplied. What it fails at, the calling process does again."""
        if not _idle and self.over.wait(_HEAD_START_SECONDS):
            return
        worker, index = _pop(_idle) or _new_worker(), None
        try:
            _block_ctrl_c()
            # Receiving the task makes the worker import its modules.
            self.wait_for(worker.submit(callable, self.task))
            while index := _pop(self.waiting):
                self.busy.add(worker)
                result = worker.submit(self.task, self.items[index]).result()
                self.busy.discard(worker)
                self.outcomes[index].set_result(result)
            if worker in _started:  # It may have been stopped while it was importing.
                _idle.append(worker)
        except BaseException:  # Even a task's SystemExit must not leave the caller waiting.
            _stop(worker)
            if index:
                self.outcomes[index].set_result(_LOST)

    def wait_for(self, future: Future) -> None:
        while not self.over.is_set() and wait([future], timeout=_SPELL_SECONDS).not_done:
            pass


def _pop(queue: deque[Item]) -> Item | None:
    """The first item, if any. Another thread could take it between a test and a pop."""
    with suppress(IndexError):
        return queue.popleft()
    return None


def _is_local() -> bool:
    return isinstance(get_active_backend()[0], LokyBackend)


def _settle_in() -> None:
    """Leave Ctrl-C to the caller, and keep loky from taking the import of Keras for a leak."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # loky has no public setting for this. It would restart the worker, with a warning.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize


def _new_worker() -> ProcessPoolExecutor:
    worker = ProcessPoolExecutor(
        max_workers=1,
        timeout=_IDLE_SECONDS,
        initializer=_settle_in,
        env={"LOKY_MAX_CPU_COUNT": "1"},  # So that n_jobs=-1 in a task starts no further workers.
    )
    _started.add(worker)
    return worker


def _block_ctrl_c() -> None:
    """A process that this thread starts inherits the block, and is safe until its initializer."""
    if hasattr(signal, "pthread_sigmask"):
        resource_tracker.ensure_running()  # Its first start would lift the block.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def _import(module: str) -> None:
    """Import a module without returning it, since a module cannot be sent back."""
    import_module(module)


def _stop(worker: ProcessPoolExecutor) -> None:
    with suppress(KeyError):
        _started.remove(worker)
        worker.shutdown(kill_workers=True)
