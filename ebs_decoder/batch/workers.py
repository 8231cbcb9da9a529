"""What runs the chunks of a batch, and how the caller's executor is made to."""

import os
import pickle
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

from ..errors import EbsError
from .tasks import Task

if TYPE_CHECKING:
    from distributed import Client

AnyExecutor: TypeAlias = "Executor | Client"


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Job:
    """What a worker is given: a task, and what to make of each outcome before sending it back."""

    task: Task[Any, Any]
    finish: Callable[[Any, Any], Any] | None

    def run(self, chunk: list[Any]) -> list[Any]:
        return [self.attempt(item) for item in chunk]

    def attempt(self, item: Any) -> Any:
        try:
            return self._finished(self.task(item), item)
        except EbsError as error:
            return self.fail(item, str(error))
        except Exception as error:  # even a fault of ours must not cost the rest of the batch
            if _was_interrupted(error):
                raise KeyboardInterrupt from None
            return self.fail(item, f"unexpected {error!r}")

    def fail(self, item: Any, problem: str) -> Any:
        return self._finished(self.task.failed(item, problem), item)

    def _finished(self, outcome: Any, item: Any) -> Any:
        return self.finish(outcome, item) if self.finish else outcome


def _was_interrupted(error: BaseException | None) -> bool:
    """Ctrl-C on the way out of a kernel arrives wrapped in a SystemError."""
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


def limit_blas_threads() -> None:
    """Workers already fill the cores."""
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        from threadpoolctl import threadpool_limits

        threadpool_limits(1, "blas")


class Workers:
    """Runs one job on chunks of items."""

    count: int

    def submit(self, chunk: list[Any]) -> Any:
        """Start a chunk, and return its future."""
        raise NotImplementedError

    def collect(self, future: Any) -> list[Any] | None:
        """Wait for a chunk's outcomes. None means that its worker died."""
        outcomes: list[Any] | None = future.result()
        return outcomes

    def close(self) -> None:
        pass


class Borrowed(Workers):
    """The caller's executor, which is left running."""

    def __init__(self, job: Job, executor: Any, jobs: int) -> None:
        self._parcel, self._executor = _Parcel(job), executor
        self.count = max(jobs, getattr(executor, "_max_workers", None) or core_count())

    def submit(self, chunk: list[Any]) -> Any:
        return self._executor.submit(self._parcel, chunk)


class _Parcel:
    """A job that is pickled once, and unpickled once in each process that it reaches."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._packed: bytes | None = None

    def __call__(self, chunk: list[Any]) -> list[Any]:
        return self._job.run(chunk)

    def __reduce__(self) -> tuple[Any, ...]:
        self._packed = self._packed or pickle.dumps(self._job)
        return _unpack, (self._packed,)


@lru_cache(maxsize=2)
def _unpack(packed: bytes) -> _Parcel:
    import multiprocessing

    if multiprocessing.parent_process():
        limit_blas_threads()
    return _Parcel(pickle.loads(packed))
