"""The facade: audio or posteriors in, results out."""

import copy
import math
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._base.arrays import Floats
from .._base.files import StrPath
from ..acoustic.model import Model
from ..acoustic.scorer import Scorer
from ..audio import AudioSource, load_audio, open_audio
from ..errors import OptionError
from ..grammar import Grammar
from ..grammar.lexicon import Lexicon, LexiconSource
from ..graphs.dag import check_request
from ..results import AlignResult, DecodeResult, SegmentResult, SpotResult
from ..results.evidence import Evidence
from ..search import Distinct
from .alignment import BandLevels, Text, Transcript, align
from .ctc import CtcInventory
from .endpointing import Endpointing
from .engine import Engine
from .inventory import Inventory
from .posteriors import Posteriors
from .spotting import FILE_STRIDE_SECONDS
from .stream import Stream

Source: TypeAlias = AudioSource | Posteriors
_Tap: TypeAlias = Callable[[Floats], Floats] | None  # sees each block of samples, and passes it on
_SMALLEST_POSTERIOR = 1e-20  # so that one frame's zero cannot veto every path
_RANGES = {
    "threshold": (0, 1),
    "beam": (1e-6, math.inf),
    "lattice_beam": (0, math.inf),
    "word_penalty": (-1e4, 1e4),
}


class Decoder:
    """Decodes, segments and aligns speech. It is immutable and thread-safe, and it pickles.

    ``grammar`` is a `Grammar`, a bundled name or a file. ``model`` is a `Model`, "default", "paper" or a
    file. ``lexicon`` serves the grammar and the transcripts of `align`. An option left as None takes the
    model's value:

    - ``threshold``: the confidence below which the status is ``no_match``. 0 forces a choice.
    - ``beam``, ``max_active``: how far behind the best, and among how many, a search state survives.
    - ``lattice_beam``: how far behind the best a path may be and still be in the lattice.
    - ``word_penalty``: the cost of each word. More gives fewer insertions.

    Audio is a path, a binary file, or an array with its ``sample_rate``. `decode`, `segment` and `align`
    take `Posteriors` in its place.
    """

    def __init__(
        self,
        grammar: Grammar | StrPath = "digits",
        model: Model | StrPath = "default",
        *,
        lexicon: LexiconSource = None,
        guess: bool = True,
        threshold: float | None = None,
        beam: float | None = None,
        max_active: int = 10_000,
        lattice_beam: float | None = None,
        word_penalty: float | None = None,
    ) -> None:
        given = {
            "threshold": threshold,
            "beam": beam,
            "lattice_beam": lattice_beam,
            "word_penalty": word_penalty,
        }
        self._options = _checked(
            {name: value for name, value in given.items() if value is not None}, max_active
        )
        self._lexicon, self._guess = lexicon, guess
        self._model = model if isinstance(model, Model) else Model.load(model)
        self._take_grammar(grammar, Inventory.of_model(self._model).tuned(self._options), int(max_active))

    def with_grammar(self, grammar: Grammar | StrPath) -> "Decoder":
        """A decoder with the same model, lexicon and options, which listens for something else."""
        other = copy.copy(self)
        other._take_grammar(grammar, self._engine.inventory, self._engine.max_active)
        return other

    def _take_grammar(self, grammar: Grammar | StrPath, inventory: Inventory, max_active: int) -> None:
        self._grammar = (
            grammar
            if isinstance(grammar, Grammar)
            else Grammar.load(grammar, lexicon=self._lexicon, guess=self._guess)
        )
        self._engine = Engine(inventory, self._grammar, max_active, self._options.get("threshold"))
        _ = self._engine.graph  # a grammar that does not suit the model is refused now
        self._other_engines: dict[tuple[tuple[str, ...], int | None, float], Engine] = {}

    @property
    def model(self) -> Model:
        return self._model

    @property
    def grammar(self) -> Grammar:
        return self._grammar

    @property
    def lexicon(self) -> LexiconSource:
        return self._lexicon if self._guess else Lexicon(self._lexicon, guess=False)

    @property
    def engine(self) -> Engine:
        """What streams search with."""
        return self._engine

    @property
    def threshold(self) -> float:
        return self._engine.inventory.tuning.threshold

    def decode(
        self, audio: Source, sample_rate: int | None = None, *, n_best: int = 1, channel: int | None = None
    ) -> DecodeResult:
        """The ``n_best`` sentences of the grammar, or all of them if it has fewer."""
        check_request(n_best, "words")
        engine, evidence = self._hear(audio, sample_rate, channel, constrained=True)
        return engine.decode(evidence, n_best, _name(audio))

    def spot(
        self, audio: Source, sample_rate: int | None = None, *, channel: int | None = None
    ) -> SpotResult:
        """Each sentence of the grammar that is said anywhere in the audio, which may be of any length."""
        spotter = self._engine_for(audio).spotter(stride=FILE_STRIDE_SECONDS)
        found = []
        for heard in self._listen(audio, sample_rate, channel):
            found += spotter.step(heard.log_posteriors, heard.loudness)
        found += spotter.finish()
        return SpotResult(
            audio=_name(audio),
            status="ok" if found else "no_match",
            duration=heard.duration,
            detections=tuple(found),
        )

    def segment(
        self,
        audio: Source,
        sample_rate: int | None = None,
        *,
        n_best: int = 1,
        constrained: bool = False,
        distinct: Distinct = "classes",
        channel: int | None = None,
    ) -> SegmentResult:
        """Broad-class segmentations, free or ``constrained`` by the grammar.

        They differ in their class strings, or with ``distinct="boundaries"`` perhaps in their times alone.
        """
        check_request(n_best, distinct)
        engine, evidence = self._hear(audio, sample_rate, channel, constrained)
        return engine.segment(evidence, n_best, _name(audio), constrained, distinct)

    def align(
        self,
        audio: Source,
        text: Text | Transcript,
        sample_rate: int | None = None,
        *,
        channel: int | None = None,
        stress: bool = False,
    ) -> AlignResult:
        """Word, phone and class times for a transcript, which is a string or a list of `corpus.Turn`.

        Untranscribed speech and unspoken words are the result's ``mismatches``. Raises `AlignmentError` if
        the transcript is mostly wrong. With ``stress``, vowels keep the dictionary's stress marks.
        """
        if not isinstance(text, Transcript):
            text = Transcript(text, self.lexicon)
            text.warn_of_guesses()
        bands = BandLevels()
        engine, evidence = self._hear(audio, sample_rate, channel, constrained=True, tap=bands.add)
        levels = None if isinstance(audio, Posteriors) else bands.values()
        threshold = self._options.get("threshold")
        return align(text, engine, evidence, levels, name=_name(audio), threshold=threshold, stress=stress)

    def stream(
        self,
        sample_rate: int,
        *,
        n_best: int = 1,
        channel: int | None = None,
        spot: bool = False,
        endpointing: Endpointing | None = None,
        on_speech: Callable[[float], object] | None = None,
    ) -> Stream:
        """Start decoding live audio, or with ``spot`` finding phrases in it. A stream belongs to one thread.

        ``on_speech`` is called with the time at which each utterance began, as soon as that is known.
        """
        check_request(n_best, "words")
        return Stream(self, sample_rate, n_best, channel, spot, endpointing or Endpointing(), on_speech)

    def posteriors(
        self, audio: AudioSource, sample_rate: int | None = None, *, channel: int | None = None
    ) -> Posteriors:
        """The model's frame posteriors: the five classes, and then any leaves below them."""
        rows = _Rows()
        for heard in self._listen(audio, sample_rate, channel):
            rows.add(heard.log_posteriors)
        values = rows.joined()
        return Posteriors(np.exp(values, out=values), self._model.hierarchy.units, self._model.frame_step)

    def parameters(
        self, audio: AudioSource, sample_rate: int | None = None, *, channel: int | None = None
    ) -> Floats:
        """(frames, parameters): what the SVMs are given. ``model.svms.parameter_names`` names the columns."""
        samples, svms = load_audio(audio, sample_rate, channel=channel).samples, self._model.svms
        if len(samples) < svms.hop:
            return np.empty((0, len(svms.parameter_names)), np.float32)
        return svms.parameters(samples)

    def _hear(
        self, audio: Source, sample_rate: int | None, channel: int | None, constrained: bool, tap: _Tap = None
    ) -> tuple[Engine, Evidence]:
        engine = self._engine_for(audio)
        inventory, scores, loudness = engine.inventory, _Rows(), _Rows()
        for heard in self._listen(audio, sample_rate, channel, tap):
            scores.add(inventory.scores(heard.log_posteriors, constrained))
            if heard.loudness is not None:
                loudness.add(heard.loudness)
        levels = None if isinstance(audio, Posteriors) else loudness.joined()
        return engine, inventory.evidence_of(scores.joined(), levels, heard.duration, 0, constrained)

    def _engine_for(self, audio: Source) -> Engine:
        if not isinstance(audio, Posteriors):
            return self._engine
        labels, blank, frame_step = key = audio.labels, audio.blank, audio.frame_step
        if (labels, frame_step) == (self._model.hierarchy.units, self._model.frame_step):
            return self._engine
        if key not in self._other_engines:
            plain = (
                Inventory.of_labels(labels, frame_step)
                if blank is None
                else CtcInventory.of(labels, blank, frame_step)
            )
            self._other_engines[key] = Engine(
                plain.tuned(self._options),
                self._grammar,
                self._engine.max_active,
                self._options.get("threshold"),
            )
        return self._other_engines[key]

    def _listen(
        self, audio: Source, sample_rate: int | None, channel: int | None, tap: _Tap = None
    ) -> Iterator["_Heard"]:
        """At least one block of frames. Only a few seconds of the audio are in memory at a time."""
        if isinstance(audio, Posteriors):
            yield _Heard(np.log(np.maximum(audio.values, _SMALLEST_POSTERIOR)), None, audio.duration)
            return
        scorer = Scorer(self._model)
        with open_audio(audio, sample_rate, channel=channel) as blocks:
            remaining = map(tap, blocks) if tap else iter(blocks)
            held = next(remaining)
            for block in remaining:
                yield _Heard(*scorer.step(held), blocks.duration)
                held = block
        yield _Heard(*scorer.finish(held), blocks.duration)


class _Heard(NamedTuple):
    log_posteriors: Floats
    loudness: Floats | None
    duration: float  # seconds read so far


class _Rows:
    """Joins blocks of rows. A bytearray grows in place, where concatenating would hold everything twice."""

    def __init__(self) -> None:
        self._earlier = bytearray()
        self._last: Floats | None = None

    def add(self, rows: Floats) -> None:
        if self._last is not None and len(self._last):
            self._earlier += np.ascontiguousarray(self._last).data
        self._last = rows

    def joined(self) -> Floats:
        assert self._last is not None
        if not self._earlier:
            return self._last
        self.add(self._last[:0])
        return np.frombuffer(self._earlier, np.float32).reshape(-1, *self._last.shape[1:])


def _checked(options: Mapping[str, Any], max_active: int) -> dict[str, float]:
    ranges = {**_RANGES, "max_active": (1, 2**62)}
    for name, value in {**options, "max_active": max_active}.items():
        low, high = ranges[name]
        if not (isinstance(value, int | float | np.number) and low <= value <= high):
            raise OptionError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return {name: float(value) for name, value in options.items()}


def _name(audio: Source) -> str | None:
    return os.fspath(audio) if isinstance(audio, str | os.PathLike) else None
