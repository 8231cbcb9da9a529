"""Aligning a corpus."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from ..audio import AudioSource
from ..corpus import Input, Turn
from ..corpus.transcripts import transcribed_inputs
from ..decoding.alignment import Transcript, guess_for_all
from ..decoding.decoder import Decoder
from ..errors import AlignmentError, AudioError
from ..grammar.lexicon import Guess, Lexicon
from ..results import AlignResult, Result
from .decoding import Inputs, run_request
from .tasks import Request
from .workers import AnyExecutor


@dataclass(frozen=True)
class AlignRequest(Request):
    """The task of aligning an `Input` with its transcript. Its results hold the guesses, with no warning."""

    stress: bool = False
    lexicon: Lexicon = field(kw_only=True)  # with the guesses
    guesses: Mapping[str, Guess] = field(kw_only=True)

    @staticmethod
    def of(decoder: Decoder, inputs: Iterable[Input], channel: int | None, stress: bool) -> "AlignRequest":
        lexicon = Lexicon(decoder.lexicon)
        guesses = guess_for_all((turn.text for entry in inputs for turn in _turns(entry)), lexicon)
        by_word = {guess.word: guess for guess in guesses}
        return AlignRequest(
            decoder, channel=channel, stress=stress, lexicon=lexicon.with_guesses(guesses), guesses=by_word
        )

    @property
    def result_type(self) -> type[Result]:
        return AlignResult

    def hear(self, audio: AudioSource, entry: Input) -> Result:
        turns = _turns(entry)
        speakers = list(dict.fromkeys(turn.speaker for turn in turns))
        try:
            return self._align(audio, turns, self.channel)
        except AudioError:  # as when two channels hold different talkers; any other cause will come up again
            if len(speakers) < 2 or self.channel is not None:
                raise
        halves = speakers[: len(speakers) // 2], speakers[len(speakers) // 2 :]
        left, right = ([turn for turn in turns if turn.speaker in half] for half in halves)
        try:
            return self._align(audio, left, 0).beside(self._align(audio, right, 1))
        except AlignmentError:
            return self._align(audio, left, 1).beside(self._align(audio, right, 0))

    def _align(self, audio: AudioSource, turns: Sequence[Turn], channel: int | None) -> AlignResult:
        transcript = Transcript(turns, self.lexicon)
        transcript.guesses += tuple(self.guesses[word] for word in transcript.words if word in self.guesses)
        return self.decoder.align(audio, transcript, channel=channel, stress=self.stress)


def _turns(entry: Input) -> Sequence[Turn]:
    return getattr(entry, "turns", ()) or [Turn(entry.text or "")]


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
    return run_request(AlignRequest.of(decoder, entries, channel, stress), entries, jobs, executor, extract)
