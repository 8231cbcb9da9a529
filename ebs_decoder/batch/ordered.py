"""A parallel map that keeps order, reads only a little ahead, and outlives bad items and dead workers."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import groupby, islice
from typing import Any, TypeVar

from ..errors import OptionError
from .tasks import Task
from .workers import AnyExecutor, Borrowed, Job, Workers, core_count

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MAX_JOBS = 256
_CHUNK = 16  # short clips take less time than a round trip to a worker
_CHUNKS_PER_WORKER = 4


def ordered_map(
    task: Task[Item, Outcome],
    items: Iterable[Item],
    *,
    jobs: int = 1,
    executor: "AnyExecutor | None" = None,
    finish: Callable[[Outcome, Item], Any] | None = None,
) -> Generator[Any, None, None]:
    """Yield exactly one outcome an item. Closing the generator abandons the rest of the work.

    ``finish`` runs in the worker on each outcome and its item, and what it returns is yielded instead.
    """
    if not isinstance(jobs, int) or not 0 <= jobs <= MAX_JOBS:
        raise OptionError(f"jobs must be from 1 to {MAX_JOBS}, or 0 for one a core, not {jobs!r}")
    job, jobs = Job(task, finish), jobs or core_count()
    if executor is None and (jobs == 1 or (isinstance(items, list) and len(items) < 2)):
        return (job.attempt(item) for item in items)
    return _parallel(job, items, jobs, executor)


def _parallel(
    job: Job, items: Iterable[Any], jobs: int, executor: "AnyExecutor | None"
) -> Generator[Any, None, None]:
    with closing(_hire(job, jobs, executor)) as workers:
        for local, run in groupby(items, job.task.is_local):
            yield from map(job.attempt, run) if local else _in_chunks(job, run, workers)  # noqa: B031


def _hire(job: Job, jobs: int, executor: "AnyExecutor | None") -> Workers:
    if executor is None:
        from .processes import Processes

        return Processes(job, jobs)
    if hasattr(executor, "register_plugin"):
        from .cluster import Cluster

        return Cluster(job, executor)
    return Borrowed(job, executor, jobs)


def _chunks(items: Iterator[Any], count: int) -> Iterator[list[Any]]:
    """The last items are still cut into ``count`` chunks, so that a few long recordings are shared out."""
    while window := list(islice(items, count * _CHUNK)):
        size = max(len(window) // count, 1)
        yield from (window[start : start + size] for start in range(0, len(window), size))


def _in_chunks(job: Job, items: Iterator[Any], workers: Workers) -> Iterator[Any]:
    ahead = _CHUNKS_PER_WORKER * workers.count
    chunks = _chunks(items, ahead)
    pending: deque[tuple[list[Any], Any]] = deque()
    try:
        while True:
            pending.extend((chunk, workers.submit(chunk)) for chunk in islice(chunks, ahead - len(pending)))
            if not pending:
                return
            chunk, future = pending.popleft()
            yield from workers.collect(future) or _one_by_one(job, chunk, workers)
    finally:
        for _, future in pending:
            future.cancel()


def _one_by_one(job: Job, chunk: list[Any], workers: Workers) -> Iterator[Any]:
    """A worker died. Running each item alone shows whether one of them is to blame."""
    for item in chunk:
        outcomes = workers.collect(workers.submit([item]))
        yield (
            outcomes[0] if outcomes else job.fail(item, "its worker process died, perhaps for lack of memory")
        )
