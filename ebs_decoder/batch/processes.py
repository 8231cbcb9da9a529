"""Worker processes of our own, each at the end of a pipe. Either side sees the other's death as its end."""

import multiprocessing
import signal
import sys
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import wait
from typing import Any

from .workers import Job, Workers, limit_blas_threads


class Processes(Workers):
    """A worker that dies is replaced. On Linux, workers inherit the loaded kernels."""

    def __init__(self, job: Job, count: int) -> None:
        job.task.warm_up()  # where workers are spawned, this at least fills the cache that they will read
        self._job, self.count = job, count
        self._processes: dict[Any, Any] = {}  # by their pipes
        self._running: dict[Any, Future[Any]] = {}
        self._waiting: deque[tuple[list[Any], Future[Any]]] = deque()

    def submit(self, chunk: list[Any]) -> Future[Any]:
        future: Future[Any] = Future()
        self._waiting.append((chunk, future))
        self._exchange(timeout=0)
        return future

    def collect(self, future: Future[Any]) -> list[Any] | None:
        while not future.done():
            self._exchange(timeout=None)
        return super().collect(future)

    def close(self) -> None:
        for pipe in list(self._processes):
            self._end(pipe)

    def _exchange(self, timeout: float | None) -> None:
        """Take the replies that are ready, and give each idle worker a chunk."""
        pipe: Any
        for pipe in wait(self._running, timeout):
            future = self._running.pop(pipe)
            try:
                reply = pipe.recv()
            except (EOFError, OSError):
                reply = None
                self._end(pipe)
            (future.set_exception if isinstance(reply, Exception) else future.set_result)(reply)
        while self._waiting and len(self._running) < self.count:
            pipe = (
                next((pipe for pipe in self._processes if pipe not in self._running), None) or self._start()
            )
            chunk, self._running[pipe] = self._waiting.popleft()
            with suppress(OSError):  # it died while idle, which its pipe will show
                pipe.send(chunk)

    def _start(self) -> Any:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(self._job, theirs, ours), daemon=True)
        process.start()
        theirs.close()
        self._processes[ours] = process
        return ours

    def _end(self, pipe: Any) -> None:
        process = self._processes.pop(pipe)
        process.kill()
        process.join()
        pipe.close()


def _serve(job: Job, pipe: Any, parents_end: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    parents_end.close()
    with suppress(EOFError, OSError, KeyboardInterrupt):
        limit_blas_threads()
        while True:
            chunk = pipe.recv()
            try:
                pipe.send(job.run(chunk))
            except Exception as error:  # the caller's own function failed, or its result does not pickle
                pipe.send(error)
