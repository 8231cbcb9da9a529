"""Live audio: the same scoring and search, with a final result at each end of speech."""

import numpy as np
from numpy.typing import ArrayLike

from .._base.arrays import Floats
from ..acoustic.blocks import BlockScorer
from ..acoustic.model import Model
from ..audio import SAMPLE_RATE, StreamResampler
from ..results import DecodeResult
from ..results.evidence import Evidence
from ..search import Partial, Search
from .engine import Engine

#: Decisions fall on this grid of the audio's clock, so chunk sizes cannot move them.
_TICK_SAMPLES = SAMPLE_RATE // 20
_SPEECH_SECONDS = 0.05
_LEAD_IN_SECONDS = 0.5
END_PAUSE_SECONDS = 0.25  # with a tick and the resampler's delay, a final comes within 0.5 s
#: How long to wait for the rest of a sentence that the grammar says is unfinished.
MID_SENTENCE_PAUSE_SECONDS = 1.5
#: Past this length the briefest pause ends an utterance, and at twice this length it is cut.
LONG_UTTERANCE_SECONDS = 30.0


class Stream:
    """Made by ``Decoder.stream``. Times are seconds since the first sample."""

    def __init__(
        self, model: Model, engine: Engine, sample_rate: int, n_best: int, channel: int | None
    ) -> None:
        self._model, self._engine, self._n_best = model, engine, n_best
        self._resampler = StreamResampler(sample_rate, channel=channel)
        self._restart()

    def feed(self, chunk: ArrayLike) -> list[DecodeResult]:
        """Take any number of samples, and return the utterances that they end."""
        return self._advance(self._resampler.feed(chunk))

    def finish(self) -> list[DecodeResult]:
        """End the audio, and return what was still being said. The next chunk starts again at time 0."""
        results = self._advance(self._resampler.flush())
        self._score(self._pending)
        if self._speech_frames().size:
            results += self._end_utterance()
        self._restart()
        return results

    @property
    def partial(self) -> str:
        """The words of the current utterance so far. They may still change."""
        found = self._partial() if self._speech_frames().size else None
        return "" if found is None else " ".join(found.path.words)

    def _restart(self) -> None:
        self._scorer = BlockScorer(self._model)
        self._pending = self._loudness = np.empty(0, np.float32)
        self._rows = np.empty(
            (0, len(self._model.hierarchy.units)), np.float32
        )  # this utterance's log posteriors
        self._first = self._settled = 0  # frames of the stream before the rows, and that will not change

    def _advance(self, samples: Floats) -> list[DecodeResult]:
        pending, results = np.concatenate([self._pending, samples]), []
        whole = len(pending) - len(pending) % _TICK_SAMPLES
        self._pending = pending[whole:]
        for tick in pending[:whole].reshape(-1, _TICK_SAMPLES):
            self._score(tick)
            speech = self._speech_frames()
            if not speech.size:
                self._drop(len(self._rows) - round(_LEAD_IN_SECONDS / self._model.frame_step))
            elif self._has_ended((len(self._rows) - 1 - speech[-1]) * self._model.frame_step):
                results += self._end_utterance()
        return results

    def _score(self, samples: Floats) -> None:
        self._scorer.add(samples)
        rows, loudness, settled = self._scorer.take()
        kept, past = max(self._settled - self._first, 0), max(self._first - self._settled, 0)
        self._rows = np.concatenate([self._rows[:kept], rows[past:]])
        self._loudness = np.concatenate([self._loudness[:kept], loudness[past:]])
        self._settled += settled

    def _drop(self, frames: int) -> None:
        frames = max(frames, 0)
        self._rows, self._loudness, self._first = (
            self._rows[frames:],
            self._loudness[frames:],
            self._first + frames,
        )

    def _speech_frames(self) -> np.ndarray:
        """The frames that are more likely speech than silence, or none if they are too few to be a word."""
        frames = np.flatnonzero(self._rows[:, 0] < np.log(0.5))
        return frames if len(frames) * self._model.frame_step >= _SPEECH_SECONDS else frames[:0]

    def _has_ended(self, pause: float) -> bool:
        length = len(self._rows) * self._model.frame_step
        if length >= LONG_UTTERANCE_SECONDS:
            return pause >= 0.1 or length >= 2 * LONG_UTTERANCE_SECONDS
        if pause < END_PAUSE_SECONDS:
            return False
        found = self._partial()
        unfinished = (
            found is not None and not found.final and found.path.words and found.path.pieces["pause"][-1]
        )
        return not unfinished or pause >= MID_SENTENCE_PAUSE_SECONDS

    def _evidence(self) -> Evidence:
        end = (self._first + len(self._rows)) * self._model.frame_step
        return self._engine.inventory.evidence(
            self._rows.copy(), self._loudness, end, constrained=True, first_frame=self._first
        )

    def _partial(self) -> Partial | None:
        engine = self._engine
        search = Search(
            engine.graph, beam=engine.inventory.tuning.beam, max_active=engine.max_active, lattice_beam=0
        )
        search.step(self._evidence().scores)
        return search.partial()

    def _end_utterance(self) -> list[DecodeResult]:
        result = self._engine.decode(self._evidence(), self._n_best, None)
        self._drop(len(self._rows))
        return [] if result.status == "no_speech" else [result]
