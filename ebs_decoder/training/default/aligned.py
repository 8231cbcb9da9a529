"""Recordings with a leaf of the tree for each frame, from their phone labels or from a model's alignment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from ...acoustic.default.filterbank import HOP
from ...acoustic.model import Model
from ...audio import SAMPLE_RATE
from ...phonetics import CLASSES, SILENCE
from ..boundaries import measure_offsets, shifted_frames
from ..labels import labelled_spans
from ..recordings import Recording
from .phone_tree import LEAVES, PAUSE, has_units, units_of

#: Each unit's class, with pauses apart from closures.
_KINDS = np.array(
    [
        *range(len(CLASSES)),
        *(len(CLASSES) if leaf.phone == SILENCE else CLASSES.index(leaf.label) for leaf in LEAVES),
    ]
)
_MEASURED_RECORDINGS, _MEASURED_FRAMES = 1000, 2000


@dataclass(frozen=True, eq=False)
class Aligned:
    recording: Recording
    units: np.ndarray  # (frames,)
    words: Sequence[tuple[str, int, int]] = ()  # word, first frame, end frame
    misfit: float = 0.0  # how far the mean frame of speech lies below its best leaf, in log posterior


def as_labelled(recording: Recording) -> Aligned:
    """Each phone's time shared evenly among its leaves. Unlabelled stretches are taken for pauses."""
    units = np.full(recording.audio.length // HOP, PAUSE, np.int16)
    for span in labelled_spans(recording.samples, recording.utterance.phones or ()):
        if has_units(span.label, span.phone):
            frames = units[_frame(span.start) : _frame(span.end)]
            leaves = np.array(units_of(span.label, span.phone))
            frames[:] = leaves[
                ((np.arange(len(frames)) + 0.49) * len(leaves) / max(len(frames), 1)).astype(int)
            ]
    return Aligned(recording, units)


def as_heard(recording: Recording, model: Model) -> Aligned:
    """By the model's own alignment of the transcript, where there is one."""
    if recording.transcript is None:
        return as_labelled(recording)
    path, best_scores = recording.align(model)
    words = [(span.word, span.start, span.end) for span in path.word_spans()]
    shortfall = float(np.sum(best_scores - path.frame_scores)) / model.tuning.acoustic_scale
    return Aligned(
        recording, path.units.astype(np.int16), words, shortfall / max(np.sum(path.units != PAUSE), 1)
    )


def centred(speech: Sequence[Aligned], seed: int) -> list[Aligned]:
    """Without the aligner's bias at each kind of boundary."""
    random = np.random.default_rng(seed)
    measured = (speech[i] for i in random.permutation(len(speech))[:_MEASURED_RECORDINGS])
    offsets = measure_offsets(
        (
            (item.recording.audio.read(0, _MEASURED_FRAMES * HOP), _KINDS[item.units[:_MEASURED_FRAMES]])
            for item in measured
        ),
        len(CLASSES) + 1,
    )

    def moved(item: Aligned) -> Aligned:
        frames = shifted_frames(_KINDS[item.units], offsets, random)
        words = [
            (word, int(frames.searchsorted(a)), int(frames.searchsorted(b))) for word, a, b in item.words
        ]
        return replace(item, units=item.units[frames], words=[word for word in words if word[1] < word[2]])

    return [moved(item) for item in speech]


def class_string(units: np.ndarray) -> list[str]:
    return [label for label, _ in groupby(LEAVES[unit - len(CLASSES)].label for unit in units.tolist())]


def _frame(seconds: float) -> int:
    return int(seconds * SAMPLE_RATE / HOP + 0.5 + 1e-6)
