"""Batches as Python callers ask for them."""

import os
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Any

from .._base.files import StrPath
from ..corpus import Input, expand_inputs
from ..decoding.decoder import Decoder
from ..results import DecodeResult, SegmentResult
from ..search import Distinct
from .ordered import ordered_map
from .tasks import Request
from .workers import AnyExecutor

Inputs = StrPath | Iterable[StrPath | Input]


def decode_batch(
    decoder: Decoder,
    inputs: Inputs,
    *,
    n_best: int = 1,
    channel: int | None = None,
    jobs: int = 1,
    executor: "AnyExecutor | None" = None,
    extract: Callable[[DecodeResult], Any] | None = None,
) -> Generator[Any, None, None]:
    """Yield one `DecodeResult` a recording, in order. One that cannot be read has the status ``error``.

    ``inputs`` are files, folders, manifests and Kaldi ``.scp`` files. The work is done by ``jobs`` processes
    (0 for one a core), or by ``executor``: any `concurrent.futures.Executor`, or a Dask ``Client``.

    A whole result carries its search and frame scores, and is slow to send back. ``extract``, such as
    ``DecodeResult.to_dict``, runs in the worker, and what it returns is yielded in the result's place.
    """
    return _run(Request(decoder, n_best, channel), inputs, jobs, executor, extract)


def segment_batch(
    decoder: Decoder,
    inputs: Inputs,
    *,
    n_best: int = 1,
    constrained: bool = False,
    distinct: Distinct = "classes",
    channel: int | None = None,
    jobs: int = 1,
    executor: "AnyExecutor | None" = None,
    extract: Callable[[SegmentResult], Any] | None = None,
) -> Generator[Any, None, None]:
    """`decode_batch` for `Decoder.segment`."""
    request = Request(decoder, n_best, channel, segment=True, constrained=constrained, distinct=distinct)
    return _run(request, inputs, jobs, executor, extract)


@dataclass(frozen=True)
class _Extracting:
    request: Request
    extract: Callable[[Any], Any]

    def __call__(self, entry: Input) -> Any:
        return self.extract(self.request(entry))

    def failed(self, entry: Input, problem: str) -> Any:
        return self.extract(self.request.failed(entry, problem))

    def is_local(self, entry: Input) -> bool:
        return self.request.is_local(entry)

    def warm_up(self) -> None:
        self.request.warm_up()


def _run(
    request: Request,
    inputs: Inputs,
    jobs: int,
    executor: "AnyExecutor | None",
    extract: Callable[[Any], Any] | None,
) -> Generator[Any, None, None]:
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    entries = (
        entry for one in given for entry in ([one] if isinstance(one, Input) else expand_inputs([one]))
    )
    return ordered_map(
        _Extracting(request, extract) if extract else request, entries, jobs=jobs, executor=executor
    )
