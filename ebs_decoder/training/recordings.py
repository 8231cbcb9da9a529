"""Training recordings in memory, checked before any training starts, and their frame labels."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from .._base.arrays import Floats
from ..acoustic.default.filterbank import HOP
from ..acoustic.model import Model
from ..audio import SAMPLE_RATE, load_audio
from ..corpus import Label, Utterance
from ..decoding.inventory import Inventory
from ..errors import DataError, EbsError
from ..grammar import Grammar, Lexicon
from ..search import Graph, StatePath, search
from .default.clips import Aligned, pack_spectra
from .default.phone_tree import PAUSE, has_units, phone_topology, units_of
from .labels import labelled_spans, without_aligner_bias

#: Told the stage, and how many of its steps are done out of how many.
Progress = Callable[[str, int, int], None]
Item = TypeVar("Item")


def counted(items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item


@dataclass(frozen=True, eq=False)
class Recording:
    """It has phone labels, a transcript that can be pronounced, or both."""

    utterance: Utterance
    samples: Floats
    transcript: Grammar | None
    weight: float

    @property
    def place(self) -> str:
        return _place(self.utterance)

    @cached_property
    def spectra(self) -> np.ndarray:
        return pack_spectra(self.samples)

    def as_labelled(self, correct_bias: bool = False) -> Aligned:
        """Each phone's time shared evenly among its leaves. Unlabelled stretches are taken for pauses."""
        units = np.full(len(self.samples) // HOP, PAUSE)
        phones = self.utterance.phones or ()
        for span in labelled_spans(self.samples, without_aligner_bias(phones) if correct_bias else phones):
            if has_units(span.label, span.phone):
                frames = units[_frame(span.start) : _frame(span.end)]
                leaves = np.array(units_of(span.label, span.phone))
                frames[:] = leaves[
                    ((np.arange(len(frames)) + 0.49) * len(leaves) / max(len(frames), 1)).astype(int)
                ]
        return Aligned(self.spectra, units, (), self.weight)

    def as_heard(self, model: Model) -> Aligned:
        """By the model's own alignment of the transcript, where there is one."""
        if self.transcript is None:
            return self.as_labelled()
        path = self._align(model)
        words = [(span.word, span.start, span.end) for span in path.word_spans()]
        return Aligned(self.spectra, path.units, words, self.weight)

    def with_phones(self, model: Model) -> Utterance:
        """The utterance with its own phone labels, or else with the model's."""
        if self.utterance.phones:
            return self.utterance
        step = model.frame_step
        phones = [
            Label(phone, start * step, end * step) for phone, start, end in self._align(model).phone_spans()
        ]
        return replace(self.utterance, phones=tuple(phones))

    def _align(self, model: Model) -> StatePath:
        assert self.transcript is not None
        evidence = Inventory.of_model(model).evidence(
            model.log_posteriors(self.samples), None, 0.0, constrained=True
        )
        graph = Graph.build(self.transcript.graph, model.topology)
        return search(graph, evidence.scores, beam=2 * model.tuning.beam, lattice_beam=0).best


def load_recordings(utterances: Sequence[Utterance], lexicon: Lexicon, progress: Progress) -> list[Recording]:
    """Raises one `DataError` with a line for each row that cannot be used."""
    repeats = Counter(utterance.words for utterance in utterances)
    recordings, problems = [], []
    for utterance in counted(utterances, "Reading", progress):
        try:
            samples = load_audio(utterance.audio).samples
            # A sentence that is said over and over would be learned whole, so each take counts for less.
            weight = repeats[utterance.words] ** -0.3 if utterance.words else 1.0
            recordings.append(Recording(utterance, samples, _transcript(utterance, samples, lexicon), weight))
        except EbsError as error:
            problems.append(f"{_place(utterance)}: {' '.join(str(error).split())}")
    if problems:
        raise DataError("\n".join([f"{len(problems)} of {len(utterances)} rows cannot be used:", *problems]))
    if not recordings:
        raise DataError("there are no recordings to train on")
    return recordings


def _transcript(utterance: Utterance, samples: Floats, lexicon: Lexicon) -> Grammar | None:
    seconds = len(samples) / SAMPLE_RATE
    if seconds < 0.1:
        raise DataError("the recording is shorter than 0.1 s")
    if utterance.phones and utterance.phones[-1].end > seconds + 0.1:
        raise DataError(
            f"its labels run to {utterance.phones[-1].end:.2f} s, but the recording to {seconds:.2f} s"
        )
    try:
        if not utterance.words:
            raise DataError("it has neither a transcript nor phone labels")
        transcript = Grammar.from_transcript(utterance.text, lexicon=lexicon)
        if Graph.build(transcript.graph, phone_topology()).min_frames > len(samples) // HOP:
            raise DataError(f"{seconds:.2f} s is too short to say its transcript in")
    except EbsError:
        if utterance.phones:  # labels alone will do
            return None
        raise
    return transcript


def _place(utterance: Utterance) -> str:
    return utterance.origin or str(utterance.audio)


def _frame(seconds: float) -> int:
    return int(seconds * SAMPLE_RATE / HOP + 0.5 + 1e-6)
