"""Batches on a Dask cluster, whose workers must see the recordings under the same paths."""

import logging
import pickle
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from ..errors import EbsError, OptionError
from .workers import Job, Workers, limit_blas_threads

try:
    import distributed
except ImportError:
    raise OptionError("a cluster needs Dask: pip install 'dask[distributed]'") from None

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 60
_NEXT_WORKER_SECONDS = 20  # a nanny restarts its worker within a few
_POLL_SECONDS = 2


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
    """Takes the job once to each worker, also to those that join or restart later."""

    def __init__(self, job: Job) -> None:
        self._packed = pickle.dumps(job)

    def setup(self, worker: Any) -> None:
        limit_blas_threads()
        self.job = pickle.loads(self._packed)


def _run(name: str, chunk: list[Any]) -> Any:
    courier: Any = distributed.get_worker().plugins[name]
    return courier.job.run(chunk)


class Cluster(Workers):
    """Dask itself reruns the chunks of a worker that dies, and gives up on one that kills several."""

    def __init__(self, job: Job, client: Any) -> None:
        self._client, self._name = client, f"ebs-{uuid.uuid4().hex}"
        try:
            client.register_plugin(_Courier(job), name=self._name)
        except ImportError as cause:
            raise EbsError(f"install this version of ebs-decoder on the whole cluster ({cause})") from None
        threads = sum(client.nthreads().values())
        self.count = max(threads, 2)
        self._had_workers = threads > 0  # a cluster that grows on demand may take long to get its first

    def submit(self, chunk: list[Any]) -> Any:
        if self._client.status != "running":
            raise EbsError("the connection to the Dask scheduler was lost")
        return self._client.submit(_run, self._name, chunk, pure=False)

    def collect(self, future: Any) -> list[Any] | None:
        try:
            while True:
                with suppress(TimeoutError):
                    outcomes: list[Any] = future.result(timeout=_POLL_SECONDS)
                    self._had_workers = True
                    return outcomes
                if self._had_workers:
                    self._client.wait_for_workers(1, timeout=_NEXT_WORKER_SECONDS)
        except distributed.KilledWorker:
            return None
        except TimeoutError:
            raise EbsError(
                f"every Dask worker is gone, and none came back in {_NEXT_WORKER_SECONDS} s; "
                "start some and run the batch again"
            ) from None
        except (CancelledError, OSError) as cause:
            raise EbsError(f"the Dask cluster dropped the batch ({' '.join(str(cause).split())})") from None

    def close(self) -> None:
        if self._client.status == "running":
            self._client.unregister_worker_plugin(self._name)
