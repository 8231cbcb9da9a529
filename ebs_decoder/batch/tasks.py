"""What is done to each recording of a batch."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

import numpy as np

from ..audio import SAMPLE_RATE, Audio, AudioSource
from ..corpus import Input
from ..decoding.decoder import Decoder
from ..errors import EbsError, OptionError
from ..graphs.dag import Distinct, check_request
from ..results import DecodeResult, Result, SegmentResult

Item = TypeVar("Item", contravariant=True)
Outcome = TypeVar("Outcome", covariant=True)


class Task(Protocol[Item, Outcome]):
    """Work for `ordered_map`. It is pickled for workers that are not forks or threads of this process."""

    def __call__(self, item: Item, /) -> Outcome: ...

    def failed(self, item: Item, problem: str, /) -> Outcome:
        """The outcome for an item that raised an error or killed its worker."""

    def is_local(self, item: Item, /) -> bool:
        """Whether only this process can read the item."""

    def warm_up(self) -> None:
        """Load the kernels, so that forked workers inherit them."""


@dataclass(frozen=True)
class Request:
    """The task of decoding or segmenting an `Input`. The options are those of `Decoder`'s methods.

    A subclass does another job by overriding `hear` and `result_type`.
    """

    decoder: Decoder
    n_best: int = 1
    channel: int | None = None
    segment: bool = False
    constrained: bool = False
    distinct: Distinct = "classes"
    folder: str = field(default_factory=os.getcwd)  # a cluster's workers are started somewhere else

    def __post_init__(self) -> None:
        check_request(self.n_best, self.distinct)
        if self.channel is not None and self.channel < 0:
            raise OptionError(f"channels count from 0, so there is no channel {self.channel}")

    @property
    def result_type(self) -> type[Result]:
        return SegmentResult if self.segment else DecodeResult

    def __call__(self, entry: Input) -> Result:
        if entry.path is None:
            return replace(self.hear(entry.load(self.channel), entry), audio=entry.name)
        path = os.path.join(self.folder, entry.path)
        try:
            source = replace(entry.excerpt, path=path) if entry.excerpt else path
            return replace(self.hear(source, entry), audio=entry.name)
        except EbsError as error:
            name = f"{entry.name}: {entry.path}" if entry.excerpt else str(entry.path)
            raise type(error)(str(error).replace(path, name, 1)) from None

    def hear(self, audio: AudioSource, entry: Input) -> Result:
        if not self.segment:
            return self.decoder.decode(audio, n_best=self.n_best, channel=self.channel)
        return self.decoder.segment(
            audio,
            n_best=self.n_best,
            constrained=self.constrained,
            distinct=self.distinct,
            channel=self.channel,
        )

    def failed(self, entry: Input, problem: str) -> Result:
        named = problem if entry.problem or str(entry.path or "") in problem else f"{entry.name}: {problem}"
        return self.result_type(audio=entry.name, status="error", error=named)

    def is_local(self, entry: Input) -> bool:
        return entry.is_stdin or str(entry.path).startswith(("/dev/fd/", "/dev/stdin", "/proc/self/"))

    def warm_up(self) -> None:
        noise = np.random.default_rng(0).normal(0, 0.01, SAMPLE_RATE).astype(np.float32)
        with suppress(EbsError):
            entry = Input("noise", None, text="one")
            replace(self, n_best=min(self.n_best, 2)).hear(Audio(noise, 1.0, SAMPLE_RATE), entry).to_dict()
