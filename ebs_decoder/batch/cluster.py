"""Batches on a Dask cluster, whose workers must see the recordings under the same paths."""

import logging
import pickle
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from ..errors import EbsError, OptionError
from .tasks import Task
from .workers import Done, Workers, limit_blas_threads, run_chunk

try:
    import distributed
except ImportError:
    raise OptionError("a cluster needs Dask: pip install 'dask[distributed]'") from None

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60


@contextmanager
def connect(address: str) -> Iterator["distributed.Client"]:
    """A client of the scheduler at ``address``, once it has a worker."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as cause:
        raise OptionError(f"no Dask scheduler answers at {address} ({cause})") from None
    for name in ("distributed", "distributed.client"):  # a lost scheduler is reported in one line
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise OptionError(
                f"the scheduler at {address} has no workers; run: dask worker {address}"
            ) from None
        yield client


class _Courier(distributed.WorkerPlugin):
    """Takes the task once to each worker, also to those that join or restart later."""

    def __init__(self, task: Task[Any, Any]) -> None:
        self._packed = pickle.dumps(task)

    def setup(self, worker: Any) -> None:
        limit_blas_threads()
        self.task = pickle.loads(self._packed)


def _run(name: str, chunk: list[Any]) -> Done:
    courier: Any = distributed.get_worker().plugins[name]
    return run_chunk(courier.task, chunk)


class Cluster(Workers):
    """Dask itself reruns the chunks of a worker that dies, and gives up on one that kills several."""

    def __init__(self, task: Task[Any, Any], client: Any) -> None:
        self._client, self._name = client, f"ebs-{uuid.uuid4().hex}"
        try:
            client.register_plugin(_Courier(task), name=self._name)
        except ImportError as cause:
            raise EbsError(f"install this version of ebs-decoder on the whole cluster ({cause})") from None
        self.count = max(sum(client.nthreads().values()), 2)

    def submit(self, chunk: list[Any]) -> Any:
        self._check_connection()
        return self._client.submit(_run, self._name, chunk, pure=False)

    def collect(self, future: Any) -> Done | None:
        try:
            return super().collect(future)
        except distributed.KilledWorker:
            return None
        except (CancelledError, OSError) as cause:
            raise EbsError(f"the Dask cluster dropped the batch ({' '.join(str(cause).split())})") from None

    def cancel(self, future: Any) -> None:
        future.release()

    def close(self) -> None:
        if self._client.status == "running":
            self._client.unregister_worker_plugin(self._name)

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise EbsError("the connection to the Dask scheduler was lost")
