"""Training recordings, checked before any training starts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from .._base.arrays import Floats
from ..acoustic.default.filterbank import HOP
from ..acoustic.model import Model
from ..acoustic.scorer import Scorer
from ..audio import SAMPLE_RATE, open_audio
from ..corpus import Label, Utterance
from ..decoding.inventory import Inventory
from ..errors import DataError, EbsError
from ..grammar import Grammar, Lexicon
from ..phonetics import GARBAGE_WORD
from ..search import Graph, Search, StatePath
from .default.phone_tree import phone_topology
from .store import SampleStore, Stored

#: Told the stage, and how many of its steps are done out of how many.
Progress = Callable[[str, int, int], None]
Item = TypeVar("Item")
_ALIGNMENT_BEAM = 40.0
_HELD_OUT_EVERY = 20


def counted(items: Sequence[Item], stage: str, progress: Progress) -> Iterator[Item]:
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item


@dataclass(frozen=True, eq=False)
class Recording:
    """It has phone labels, a transcript that can be pronounced, or both."""

    utterance: Utterance
    audio: Stored
    transcript: Grammar | None
    weight: float

    @property
    def place(self) -> str:
        return _place(self.utterance)

    @property
    def samples(self) -> Floats:
        """Read from disk each time."""
        return self.audio.read()

    def with_phones(self, model: Model) -> "Recording":
        """With its own phone labels, or else with the model's."""
        if self.utterance.phones:
            return self
        step, spans = model.frame_step, self.align(model)[0].phone_spans()
        phones = tuple(Label(phone, start * step, end * step) for phone, start, end in spans)
        return replace(self, utterance=replace(self.utterance, phones=phones))

    def align(self, model: Model) -> tuple[StatePath, Floats]:
        """The transcript's best path, and the best score of each frame. Scores are not kept."""
        assert self.transcript is not None
        inventory, best = Inventory.of_model(model), []

        def scores() -> Iterator[Floats]:
            scorer = Scorer(model)
            for block, last in self.audio.blocks():
                yield inventory.scores((scorer.finish if last else scorer.step)(block).log_posteriors)

        search = Search(
            inventory.build(self.transcript.graph), beam=_ALIGNMENT_BEAM, lattice_beam=0, replay=scores
        )
        for block in scores():
            search.step(block)
            best.append(block[:, inventory.best_unit].copy())
        return search.end().best, np.concatenate(best)


def load_recordings(
    utterances: Sequence[Utterance], lexicon: Lexicon, progress: Progress, folder: Path | None = None
) -> list[Recording]:
    """Decode the audio into a file in ``folder``. Raises one `DataError` with a line for each bad row."""
    repeats = Counter(utterance.words for utterance in utterances)
    store, recordings, problems = SampleStore(folder), [], []
    for utterance in counted(utterances, "Reading", progress):
        try:
            with open_audio(utterance.source) as blocks:
                audio = store.add(blocks)
            # A sentence that is said over and over would be learned whole, so each take counts for less.
            weight = repeats[utterance.words] ** -0.3 if utterance.words else 1.0
            recordings.append(
                Recording(utterance, audio, _transcript(utterance, audio.length, lexicon), weight)
            )
        except EbsError as error:
            problems.append(f"{_place(utterance)}: {' '.join(str(error).split())}")
    if problems:
        raise DataError("\n".join([f"{len(problems)} of {len(utterances)} rows cannot be used:", *problems]))
    if not recordings:
        raise DataError("there are no recordings to train on")
    return recordings


def hold_out(recordings: Sequence[Recording]) -> tuple[list[Recording], list[Recording]]:
    """Those to learn from, and those of every twentieth speaker, so that each corpus gives its share."""
    speakers = list(dict.fromkeys(each.utterance.speaker for each in recordings))
    held = set(speakers[_HELD_OUT_EVERY - 1 :: _HELD_OUT_EVERY])
    return (
        [each for each in recordings if each.utterance.speaker not in held],
        [each for each in recordings if each.utterance.speaker in held],
    )


def _transcript(utterance: Utterance, samples: int, lexicon: Lexicon) -> Grammar | None:
    seconds = samples / SAMPLE_RATE
    if seconds < 0.1:
        raise DataError("the recording is shorter than 0.1 s")
    if utterance.phones and utterance.phones[-1].end > seconds + 0.1:
        raise DataError(
            f"its labels run to {utterance.phones[-1].end:.2f} s, but the recording to {seconds:.2f} s"
        )
    try:
        if not utterance.words:
            raise DataError("it has neither a transcript nor phone labels")
        # A guess would teach the model a typing mistake.
        transcript = Grammar.from_transcript(utterance.text, lexicon=lexicon, guess=False)
        if GARBAGE_WORD in transcript.graph.words:
            raise DataError("its transcript marks sound that it does not spell out")
        if Graph.build(transcript.graph, phone_topology()).min_frames > samples // HOP:
            raise DataError(f"{seconds:.2f} s is too short to say its transcript in")
    except EbsError:
        if utterance.phones:  # labels alone will do
            return None
        raise
    return transcript


def _place(utterance: Utterance) -> str:
    return utterance.origin or str(utterance.audio)
