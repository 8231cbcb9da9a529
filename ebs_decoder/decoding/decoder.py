"""The facade: audio or posteriors in, results out."""

import math
import os
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from .._base.arrays import Floats
from .._base.files import StrPath
from ..acoustic.blocks import BlockScorer
from ..acoustic.model import Model
from ..audio import SAMPLE_RATE, AudioSource, load_audio, open_audio
from ..errors import OptionError
from ..grammar import Grammar
from ..grammar.lexicon import LexiconSource
from ..graphs.dag import check_request
from ..results import DecodeResult, SegmentResult
from ..results.evidence import Evidence
from ..search import Distinct
from .alignment import check_fit
from .engine import Engine
from .inventory import Inventory
from .posteriors import Posteriors
from .stream import Stream

Source: TypeAlias = AudioSource | Posteriors
_BLOCK_SAMPLES = 20 * SAMPLE_RATE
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
        self._lexicon = lexicon
        self._model = model if isinstance(model, Model) else Model.load(model)
        self._grammar = grammar if isinstance(grammar, Grammar) else Grammar.load(grammar, lexicon=lexicon)
        self._engine = Engine(
            Inventory.of_model(self._model).tuned(self._options), self._grammar, int(max_active)
        )
        _ = self._engine.graph  # a grammar that does not suit the model is refused now
        self._other_engines: dict[tuple[tuple[str, ...], float], Engine] = {}

    @property
    def model(self) -> Model:
        return self._model

    @property
    def grammar(self) -> Grammar:
        return self._grammar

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
        self, audio: Source, text: str, sample_rate: int | None = None, *, channel: int | None = None
    ) -> DecodeResult:
        """Word, phone and class times for a known transcript. Raises `AlignmentError` if it does not fit."""
        transcript = Grammar.from_transcript(text, lexicon=self._lexicon)
        engine, evidence = self._hear(audio, sample_rate, channel, constrained=True)
        aligner = Engine(engine.inventory, transcript, engine.max_active)
        return check_fit(aligner.decode(evidence, 1, _name(audio)), engine.inventory.tuning.threshold)

    def stream(self, sample_rate: int, *, n_best: int = 1, channel: int | None = None) -> Stream:
        """Start decoding live audio. A stream belongs to one thread."""
        check_request(n_best, "words")
        return Stream(self._model, self._engine, sample_rate, n_best, channel)

    def posteriors(
        self, audio: AudioSource, sample_rate: int | None = None, *, channel: int | None = None
    ) -> Posteriors:
        """The model's frame posteriors: the five classes, and then any leaves below them."""
        values = self._score(audio, sample_rate, channel)[0]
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
        self, audio: Source, sample_rate: int | None, channel: int | None, constrained: bool
    ) -> tuple[Engine, Evidence]:
        if not isinstance(audio, Posteriors):
            return self._engine, self._engine.inventory.evidence(
                *self._score(audio, sample_rate, channel), constrained=constrained
            )
        engine = self._engine_for(audio.labels, audio.frame_step)
        logs = np.log(np.maximum(audio.values, _SMALLEST_POSTERIOR))
        return engine, engine.inventory.evidence(logs, None, audio.duration, constrained=constrained)

    def _engine_for(self, labels: tuple[str, ...], frame_step: float) -> Engine:
        if (labels, frame_step) == (self._model.hierarchy.units, self._model.frame_step):
            return self._engine
        if (labels, frame_step) not in self._other_engines:
            inventory = Inventory.of_labels(labels, frame_step).tuned(self._options)
            self._other_engines[labels, frame_step] = Engine(
                inventory, self._grammar, self._engine.max_active
            )
        return self._other_engines[labels, frame_step]

    def _score(
        self, audio: AudioSource, sample_rate: int | None, channel: int | None
    ) -> tuple[Floats, Floats, float]:
        """Log posteriors, loudness and duration. Only a block of the audio is in memory at a time."""
        scorer = BlockScorer(self._model)
        # A bytearray grows in place, where concatenating would hold everything twice.
        settled = bytearray(), bytearray()
        with open_audio(audio, sample_rate, channel=channel) as blocks:
            for block in blocks:
                if scorer.waiting >= _BLOCK_SAMPLES:
                    *arrays, count = scorer.take()
                    for store, array in zip(settled, arrays, strict=True):
                        store += array[:count].data
                scorer.add(block)
        log_posteriors, loudness, _ = scorer.take()
        if settled[0]:
            for store, array in zip(settled, (log_posteriors, loudness), strict=True):
                store += array.data
            log_posteriors = np.frombuffer(settled[0], np.float32).reshape(-1, log_posteriors.shape[1])
            loudness = np.frombuffer(settled[1], np.float32)
        return log_posteriors, loudness, blocks.duration


def _checked(options: Mapping[str, Any], max_active: int) -> dict[str, float]:
    ranges = {**_RANGES, "max_active": (1, 2**62)}
    for name, value in {**options, "max_active": max_active}.items():
        low, high = ranges[name]
        if not (isinstance(value, int | float | np.number) and low <= value <= high):
            raise OptionError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return {name: float(value) for name, value in options.items()}


def _name(audio: Source) -> str | None:
    return os.fspath(audio) if isinstance(audio, str | os.PathLike) else None
