"""Live audio: the same scoring and search as for files, a step at a time."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._base.arrays import Floats
from .._base.files import StrPath
from ..acoustic.default.stepping import GROUP
from ..acoustic.scorer import Scorer
from ..audio import SAMPLE_RATE, StreamResampler
from ..errors import OptionError
from ..grammar import Grammar
from ..graphs.dag import check_request
from ..results import DecodeResult, Detection
from .backlog import Backlog
from .endpointing import Endpointing
from .room import Room
from .spots import Spots
from .utterances import Utterances

if TYPE_CHECKING:
    from .decoder import Decoder

Heard: TypeAlias = DecodeResult | Detection
_BLOCK_SAMPLES = 10 * SAMPLE_RATE
_PARTIAL_SAMPLES = SAMPLE_RATE // 10


class Stream:
    """Made by ``Decoder.stream``. Times are seconds since the first sample.

    Results are `DecodeResult`s, or `Detection`s while spotting. They do not depend on the chunks' sizes.
    """

    def __init__(
        self,
        decoder: "Decoder",
        sample_rate: int,
        n_best: int,
        channel: int | None,
        spot: bool,
        endpointing: Endpointing,
        on_speech: Callable[[float], object] | None,
    ) -> None:
        self._decoder, self._n_best, self._spot, self._endpointing = decoder, n_best, spot, endpointing
        self._on_speech = on_speech
        self._resampler = StreamResampler(sample_rate, channel=channel)
        self._restart()

    def feed(self, chunk: ArrayLike) -> list[Heard]:
        """Take any number of samples, and return the results that they complete."""
        return list(self._hear()) if self._hold(chunk) else []

    def results(self, chunk: ArrayLike) -> Iterator[Heard]:
        """`feed`, but it stops at each result, so a `switch` applies from there. Read it to its end."""
        return self._hear() if self._hold(chunk) else iter(())

    def finish(self) -> list[Heard]:
        """End the audio, and return what was still being said. The next chunk starts again at time 0."""
        return list(self._finish())

    def listen(self, chunks: Iterable[ArrayLike]) -> Iterator[Heard]:
        """The `results` of each chunk, and then those of `finish`."""
        for chunk in chunks:
            yield from self.results(chunk)
        yield from self._finish()

    def switch(
        self,
        grammar: "Decoder | Grammar | StrPath | None" = None,
        *,
        spot: bool | None = None,
        n_best: int | None = None,
        endpointing: Endpointing | None = None,
    ) -> None:
        """Change what is given. It applies to all audio since the last result, and the time-out starts anew.

        A decoder, which must have the stream's model, saves preparing its grammar each time.
        """
        if n_best is not None:
            check_request(n_best, "words")
        if isinstance(grammar, Grammar | str | os.PathLike):
            grammar = self._decoder.with_grammar(grammar)
        decoder, spot = grammar or self._decoder, self._spot if spot is None else spot
        if not _same_model(decoder, self._decoder):
            raise OptionError("a stream keeps its model; make the decoder with decoder.with_grammar(...)")
        if spot:
            decoder.engine.spotter()  # a grammar that cannot be spotted leaves the stream as it was
        self._catch_up()
        self._decoder, self._spot = decoder, spot
        self._n_best, self._endpointing = n_best or self._n_best, endpointing or self._endpointing
        self._listen_anew(self._listener.position)

    @property
    def partial(self) -> str:
        """The words of the current utterance so far, renewed for each 0.1 s of audio. They may change."""
        if self._held_samples >= _PARTIAL_SAMPLES:
            self._catch_up()
        return self._listener.partial

    @property
    def speaking(self) -> bool:
        """Whether an utterance has begun and not yet ended."""
        if not self._listener.speaking:
            self._catch_up()
        return self._listener.speaking

    def _restart(self) -> None:
        model = self._decoder.model
        self._scorer, self._backlog = Scorer(model), Backlog(len(model.hierarchy.units))
        self._room = Room(model.frame_step)
        self._held: list[Floats] = []
        self._ready: deque[Heard] = deque()
        self._held_samples, self._hop = 0, model.svms.hop
        self._announce = None if self._on_speech is None else _announcer(self._on_speech)
        self._listen_anew(0)

    def _listen_anew(self, since: int) -> None:
        engine, self._patience = self._decoder.engine, 0
        self._listener: Spots | Utterances = (
            Spots(self._backlog, engine)
            if self._spot
            else Utterances(
                self._backlog, self._room, engine, self._n_best, self._endpointing, self._announce, since
            )
        )

    def _hold(self, chunk: ArrayLike) -> bool:
        """Whether a result could now be due. Until one could, audio waits: larger steps cost far less."""
        samples = self._resampler.feed(chunk)
        self._held.append(samples)
        self._held_samples += len(samples)
        return self._held_samples > self._patience or not len(samples)

    def _take(self) -> Floats:
        held, self._held, self._held_samples = self._held, [], 0
        return held[0] if len(held) == 1 else np.concatenate([np.empty(0, np.float32), *held])

    def _catch_up(self) -> None:
        if self._held:
            self._ready = deque(self._hear())
            self._patience = 0 if self._ready else self._patience

    def _hear(self) -> Iterator[Heard]:
        while self._ready:
            yield self._ready.popleft()
        samples = self._take()
        for start in range(0, len(samples), _BLOCK_SAMPLES):
            frames = self._scorer.step(samples[start : start + _BLOCK_SAMPLES])
            if len(frames.loudness):
                self._backlog.add(frames)
                while (result := self._listener.next()) is not None:
                    if isinstance(result, Detection) or result.status == "ok":
                        self._resampler.check_parties()  # words from two talkers' mix are nobody's
                    yield result
        self._patience = (self._listener.slack - GROUP) * self._hop  # the scorer may be about to end a group

    def _finish(self) -> Iterator[Heard]:
        try:
            yield from self._ready
            self._held.append(self._resampler.flush())
            self._backlog.add(self._scorer.finish(self._take()))
            while (result := self._listener.last()) is not None:
                yield result
        finally:
            self._restart()


def warm_up(decoder: "Decoder", spot: bool) -> None:
    """Load the kernels, or the first word would wait for them."""
    noise = np.random.default_rng(0).normal(0, 0.01, SAMPLE_RATE // 2)
    for stream in decoder.stream(SAMPLE_RATE // 2), decoder.stream(SAMPLE_RATE, spot=spot):
        list(stream.listen([noise]))
    decoder.decode(noise, SAMPLE_RATE, n_best=2).to_dict()
    search, units = decoder.engine.begin(), len(decoder.model.hierarchy.units)
    search.step(decoder.engine.inventory.scores(np.zeros((1, units), np.float32)))
    search.partial()


def _announcer(on_speech: Callable[[float], object]) -> Callable[[float], None]:
    """Passes each onset on once, though a switch hears the same speech again."""
    latest = -1.0

    def announce(onset: float) -> None:
        nonlocal latest
        if onset > latest:
            latest = onset
            on_speech(onset)

    return announce


def _same_model(one: "Decoder", other: "Decoder") -> bool:
    a, b = one.model, other.model
    return a is b or (
        (a.name, a.clip, a.hierarchy) == (b.name, b.clip, b.hierarchy) and np.array_equal(a.platt, b.platt)
    )
