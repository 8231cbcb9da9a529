"""Worker processes of our own."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any

from .tasks import Task
from .workers import Done, Workers, limit_blas_threads, run_chunk


class Processes(Workers):
    """A pool of our own, started again if a worker dies. On Linux, workers inherit the loaded kernels."""

    def __init__(self, task: Task[Any, Any], count: int) -> None:
        task.warm_up()  # where workers are spawned, this at least fills the cache that they will read
        self._task, self.count = task, count
        self._context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._stop_signal, self._stop = self._context.Pipe(duplex=False)
        self._start()

    def _start(self) -> None:
        self._pool = ProcessPoolExecutor(self.count, self._context, _adopt, (self._task, self._stop_signal))

    def submit(self, chunk: list[Any]) -> Future[Done]:
        try:
            with _deaf_to_ctrl_c():
                return self._pool.submit(_run_adopted, chunk)
        except BrokenExecutor as error:
            lost: Future[Done] = Future()
            lost.set_exception(error)
            return lost

    def collect(self, future: Future[Done]) -> Done | None:
        try:
            return future.result()
        except BrokenExecutor:
            self._pool.shutdown()
            self._start()
            return None

    def resubmit(self, chunk: list[Any], future: Future[Done]) -> Future[Done]:
        return future if future.done() and not future.exception() else self.submit(chunk)

    def cancel(self, future: Future[Done]) -> None:
        """Left to `close`: a pool that breaks while it holds a cancelled future prints a traceback."""

    def close(self) -> None:
        self._stop.send_bytes(b"")
        self._pool.shutdown()
        self._stop.close()
        self._stop_signal.close()


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers that start in this block never hear it, not even before they are set up."""
    if sys.platform == "win32":
        yield
        return
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


# The state of a worker process.
_adopted: list[Task[Any, Any]] = []
_between_chunks = threading.Lock()


def _adopt(task: Task[Any, Any], stop: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    limit_blas_threads()
    _adopted.append(task)
    _between_chunks.acquire()
    threading.Thread(target=_leave_when_told, args=(stop,), daemon=True).start()


def _run_adopted(chunk: list[Any]) -> Done:
    _between_chunks.release()
    try:
        return run_chunk(_adopted[0], chunk)
    finally:
        _between_chunks.acquire()


def _leave_when_told(stop: Connection) -> None:
    """End with the batch or the parent, but never halfway through a reply, which would hang the pool."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([stop, parent.sentinel])
    while parent.is_alive() and not _between_chunks.acquire(timeout=0.1):
        pass
    os._exit(1)
