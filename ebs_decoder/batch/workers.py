"""What runs the chunks of a batch, and how the caller's executor is made to."""

import os
import pickle
import time
from concurrent.futures import Executor
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from ..errors import EbsError
from .tasks import Task

if TYPE_CHECKING:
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
        if _was_interrupted(error):
            raise KeyboardInterrupt from None
        return task.failed(item, f"unexpected {error!r}")


def _was_interrupted(error: BaseException | None) -> bool:
    """Ctrl-C on the way out of a kernel arrives wrapped in a SystemError."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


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
