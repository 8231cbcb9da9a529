"""Where chunks of a batch are run: in our own processes, or on the caller's executor."""

import os
import pickle
import signal
import sys
import threading
import time
from concurrent.futures import BrokenExecutor, Executor, Future
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from ..errors import EbsError
from .tasks import Task

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from distributed import Client

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
AnyExecutor: TypeAlias = "Executor | Client"
Done: TypeAlias = tuple[list[Any], float]  # a chunk's outcomes, and the seconds that they took


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def attempt(task: Task[Item, Outcome], item: Item) -> Outcome:
    try:
        return task(item)
    except EbsError as error:
        return task.failed(item, str(error))
    except Exception as error:  # even a fault of ours must not cost the rest of the batch
        return task.failed(item, f"unexpected {error!r}")


def run_chunk(task: Task[Any, Any], chunk: list[Any]) -> Done:
    start = time.perf_counter()
    return [attempt(task, item) for item in chunk], time.perf_counter() - start


def limit_blas_threads() -> None:
    """Workers already fill the cores."""
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        from threadpoolctl import threadpool_limits

        threadpool_limits(1, "blas")


class Workers:
    """Runs one task on chunks of items."""

    count: int

    def submit(self, chunk: list[Any]) -> Any:
        """Start a chunk, and return its future."""
        raise NotImplementedError

    def collect(self, future: Any) -> Done | None:
        """Wait for a chunk. None means that its worker died, and that others are ready to go on."""
        done: Done = future.result()
        return done

    def resubmit(self, chunk: list[Any], future: Any) -> Any:
        """The future to wait on for a chunk that was pending when a worker died."""
        return future

    def cancel(self, future: Any) -> None:
        future.cancel()

    def close(self) -> None:
        pass


class Borrowed(Workers):
    """The caller's executor, which is left running."""

    def __init__(self, task: Task[Any, Any], executor: Any, jobs: int) -> None:
        self._parcel, self._executor = _Parcel(task), executor
        self.count = max(jobs, getattr(executor, "_max_workers", None) or core_count())

    def submit(self, chunk: list[Any]) -> Any:
        return self._executor.submit(_run_parcel, self._parcel, chunk)


class _Parcel:
    """A task that is pickled once, and unpickled once in each process that it reaches."""

    def __init__(self, task: Task[Any, Any]) -> None:
        self.task = task
        self._packed: bytes | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        self._packed = self._packed or pickle.dumps(self.task)
        return _unpack, (self._packed,)


@lru_cache(maxsize=2)
def _unpack(packed: bytes) -> _Parcel:
    import multiprocessing

    if multiprocessing.parent_process():
        limit_blas_threads()
    return _Parcel(pickle.loads(packed))


def _run_parcel(parcel: _Parcel, chunk: list[Any]) -> Done:
    return run_chunk(parcel.task, chunk)


class Processes(Workers):
    """A pool of our own, started again if a worker dies. On Linux, workers inherit the loaded kernels."""

    def __init__(self, task: Task[Any, Any], count: int) -> None:
        import multiprocessing

        task.warm_up()  # where workers are spawned, this at least fills the cache that they will read
        self._task, self.count = task, count
        self._context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._stop_signal, self._stop = self._context.Pipe(duplex=False)
        self._start()

    def _start(self) -> None:
        from concurrent.futures import ProcessPoolExecutor

        self._pool = ProcessPoolExecutor(self.count, self._context, _adopt, (self._task, self._stop_signal))

    def submit(self, chunk: list[Any]) -> Future[Done]:
        try:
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


# The state of a worker process.
_adopted: list[Task[Any, Any]] = []
_between_chunks = threading.Lock()


def _adopt(task: Task[Any, Any], stop: "Connection") -> None:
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


def _leave_when_told(stop: "Connection") -> None:
    """End with the batch or the parent, but never halfway through a reply, which would hang the pool."""
    from multiprocessing import connection, parent_process

    parent = parent_process()
    assert parent is not None
    connection.wait([stop, parent.sentinel])
    while parent.is_alive() and not _between_chunks.acquire(timeout=0.1):
        pass
    os._exit(1)
