"""Aligning a corpus."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from os import PathLike
from typing import Any

from ..audio import AudioSource
from ..corpus import Input
from ..corpus.transcripts import transcribed_inputs
from ..decoding.alignment import Transcript
from ..decoding.decoder import Decoder
from ..results import AlignResult, Result
from .decoding import Inputs, run_request
from .tasks import Request
from .workers import AnyExecutor


@dataclass(frozen=True)
class AlignRequest(Request):
    """The task of aligning an `Input` with its transcript. Its results hold the guesses, with no warning."""

    stress: bool = False

    @property
    def result_type(self) -> type[Result]:
        return AlignResult

    def hear(self, audio: AudioSource, entry: Input) -> Result:
        transcript = Transcript(getattr(entry, "turns", ()) or entry.text or "", self.decoder.lexicon)
        return self.decoder.align(audio, transcript, channel=self.channel, stress=self.stress)


def align_batch(
    decoder: Decoder,
    inputs: Inputs,
    *,
    stress: bool = False,
    channel: int | None = None,
    jobs: int = 1,
    executor: "AnyExecutor | None" = None,
    extract: Callable[[AlignResult], Any] | None = None,
) -> Generator[Any, None, None]:
    """`decode_batch` for `Decoder.align`. A missing or refused transcript gives the status ``error``."""
    entries = transcribed_inputs([inputs] if isinstance(inputs, str | PathLike) else inputs)
    return run_request(
        AlignRequest(decoder, channel=channel, stress=stress), entries, jobs, executor, extract
    )
