"""A parallel map that keeps order, reads only a little ahead, and outlives bad items and dead workers."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import groupby, islice
from typing import Any, TypeVar

from ..errors import OptionError
from .tasks import Task
from .workers import AnyExecutor, Borrowed, Workers, attempt, core_count

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MAX_JOBS = 256
#: A chunk is long enough to pay for its round trip, and short enough for results to keep coming.
_CHUNK_SECONDS = 0.05
_MAX_CHUNK = 64
_CHUNKS_PER_WORKER = 3


def ordered_map(
    task: Task[Item, Outcome], items: Iterable[Item], *, jobs: int = 1, executor: "AnyExecutor | None" = None
) -> Generator[Outcome, None, None]:
    """Yield exactly one outcome an item. Closing the generator abandons the rest of the work."""
    if not isinstance(jobs, int) or not 0 <= jobs <= MAX_JOBS:
        raise OptionError(f"jobs must be from 1 to {MAX_JOBS}, or 0 for one a core, not {jobs!r}")
    jobs = jobs or core_count()
    if executor is None and isinstance(items, list):
        jobs = min(jobs, len(items))
    if executor is None and jobs <= 1:
        return _in_turn(task, items)
    return _parallel(task, items, jobs, executor)


def _in_turn(task: Task[Item, Outcome], items: Iterable[Item]) -> Generator[Outcome, None, None]:
    return (attempt(task, item) for item in items)


def _parallel(
    task: Task[Item, Outcome], items: Iterable[Item], jobs: int, executor: "AnyExecutor | None"
) -> Generator[Outcome, None, None]:
    with closing(_hire(task, jobs, executor)) as workers:
        in_chunks = partial(_in_chunks, workers=workers)
        for local, run in groupby(items, task.is_local):
            yield from (_in_turn if local else in_chunks)(task, run)


def _hire(task: Task[Any, Any], jobs: int, executor: "AnyExecutor | None") -> Workers:
    if executor is None:
        from .processes import Processes

        return Processes(task, jobs)
    if hasattr(executor, "register_plugin"):
        from .cluster import Cluster

        return Cluster(task, executor)
    return Borrowed(task, executor, jobs)


def _in_chunks(task: Task[Item, Outcome], items: Iterator[Item], workers: Workers) -> Iterator[Outcome]:
    pending: deque[tuple[list[Item], Any]] = deque()
    size = 1
    try:
        while True:
            while len(pending) < _CHUNKS_PER_WORKER * workers.count and (chunk := list(islice(items, size))):
                pending.append((chunk, workers.submit(chunk)))
            if not pending:
                return
            chunk, future = pending[0]
            done = workers.collect(future)
            pending.popleft()
            if done is None:
                yield from _one_by_one(task, chunk, workers)
                pending = deque((chunk, workers.resubmit(chunk, future)) for chunk, future in pending)
            else:
                outcomes, seconds = done
                size = max(1, min(int(_CHUNK_SECONDS * len(chunk) / (seconds + 1e-9)), 2 * size, _MAX_CHUNK))
                yield from outcomes
    finally:
        for _, future in pending:
            workers.cancel(future)


def _one_by_one(task: Task[Item, Outcome], chunk: list[Item], workers: Workers) -> Iterator[Outcome]:
    """A worker died. Running each item alone shows whether one of them is to blame."""
    for item in chunk:
        done = workers.collect(workers.submit([item]))
        yield done[0][0] if done else task.failed(item, "its worker process died, perhaps for lack of memory")
