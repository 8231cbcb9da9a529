"""Batches as Python callers ask for them."""

import os
from collections.abc import Generator, Iterable
from typing import cast

from ..corpus import Input, expand_inputs
from ..decoder import Decoder
from ..files import StrPath
from ..results import DecodeResult, Result, SegmentResult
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
) -> Generator[DecodeResult, None, None]:
    """Yield one result a recording, in order. One that cannot be read has the status ``error``.

    ``inputs`` are files, folders, manifests and Kaldi ``.scp`` files. The work is done by ``jobs`` processes
    (0 for one a core), or by ``executor``: any `concurrent.futures.Executor`, or a Dask ``Client``.
    """
    results = _run(Request(decoder, n_best, channel), inputs, jobs, executor)
    return cast(Generator[DecodeResult, None, None], results)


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
) -> Generator[SegmentResult, None, None]:
    """`decode_batch` for `Decoder.segment`."""
    results = _run(Request(decoder, n_best, channel, True, constrained, distinct), inputs, jobs, executor)
    return cast(Generator[SegmentResult, None, None], results)


def _run(
    request: Request, inputs: Inputs, jobs: int, executor: "AnyExecutor | None"
) -> Generator[Result, None, None]:
    given = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    entries = (
        entry for one in given for entry in ([one] if isinstance(one, Input) else expand_inputs([one]))
    )
    return ordered_map(request, entries, jobs=jobs, executor=executor)
