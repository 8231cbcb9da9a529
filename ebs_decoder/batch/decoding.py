"""Batches as Python callers ask for them."""

import os
from collections.abc import Callable, Generator, Iterable
from functools import partial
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
    return run_request(Request(decoder, n_best, channel), inputs, jobs, executor, extract)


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
    return run_request(request, inputs, jobs, executor, extract)


def _extracted(extract: Callable[[Any], Any], result: Any, _: Input) -> Any:
    return extract(result)


def run_request(
    request: Request,
    inputs: Inputs,
    jobs: int,
    executor: "AnyExecutor | None",
    extract: Callable[[Any], Any] | None,
) -> Generator[Any, None, None]:
    """`decode_batch` for any `Request`."""
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    entries = (
        entry for one in given for entry in ([one] if isinstance(one, Input) else expand_inputs([one]))
    )
    finish = partial(_extracted, extract) if extract else None
    return ordered_map(request, entries, jobs=jobs, executor=executor, finish=finish)
