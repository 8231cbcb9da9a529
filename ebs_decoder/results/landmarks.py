"""The articulatory events along a path, with the phonetic features read at each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES
from ..search import StatePath
from .evidence import Evidence

_ONSETS = {"V": "vowel_onset", "SC": "sonorant_consonant_onset", "Fr": "fricative_onset"}
_TURNS = {"V": "syllabic_peak", "SC": "syllabic_dip"}
_OFFSETS = {"SC": "sonorant_consonant_offset", "Fr": "fricative_offset"}
_INSET_SECONDS = 0.01  # an edge's features are read this far inside its segment
_BATCH = 512  # an hour's landmarks at once would take 200 MB
_SMOOTHING_SECONDS = 0.03  # longer than a pitch period


@dataclass(frozen=True, slots=True)
class Landmark:
    """``features`` holds the probability of each feature on the way down the tree to this sound."""

    kind: str
    time: float
    phone: str | None
    features: dict[str, float]


#: A kind, a position in frames, the frame where its features are read, and a phone.
_Event = tuple[str, float, int, int]


def find_landmarks(path: StatePath, evidence: Evidence) -> tuple[Landmark, ...]:
    """In time order. Onsets and offsets bound a stretch of one class; a vowel has a peak, an SC a dip."""
    events = list(_events(path, evidence))
    features = _features(path, evidence, np.array([frame for _, _, frame, _ in events], np.intp))
    phones = {NONE: None, **dict(enumerate(path.symbols.phones))}
    return tuple(
        Landmark(kind, evidence.time(position), phones[phone], probabilities)
        for (kind, position, _, phone), probabilities in zip(events, features, strict=True)
    )


def landmark_times(path: StatePath, evidence: Evidence) -> list[tuple[str, float]]:
    """The kinds and times of `find_landmarks`, for a fraction of the work."""
    time = evidence.time
    return [(kind, time(position)) for kind, position, _, _ in _events(path, evidence)]


def _events(path: StatePath, evidence: Evidence) -> Iterator[_Event]:
    labels, phones, starts, ends = (path.pieces[name].tolist() for name in ("label", "phone", "start", "end"))
    inset, (peaks, dips) = round(_INSET_SECONDS / evidence.frame_step), _levels(path, evidence)
    around = [NONE, *labels, NONE]
    for before, number, after, phone, start, end in zip(
        around, labels, around[2:], phones, starts, ends, strict=False
    ):
        label, middle = CLASSES[number], (start + end) // 2
        if label == "ST":
            yield "burst", start, start, phone
        if label in _ONSETS and before != number:
            yield _ONSETS[label], start, min(start + inset, middle), phone
        if label in _TURNS:
            frame = start + int((peaks if label == "V" else dips)[start:end].argmax())
            yield _TURNS[label], frame + 0.5, frame, phone
        if label in _OFFSETS and after != number:
            yield _OFFSETS[label], end, max(end - 1 - inset, middle), phone


def _levels(path: StatePath, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """Two contours, highest at a vowel's peak and at a consonant's dip."""
    if evidence.loudness is None:  # without audio, the surest frame stands in for both
        return path.frame_scores, path.frame_scores
    reach = round(_SMOOTHING_SECONDS / evidence.frame_step) // 2
    around = evidence.loudness.take(np.arange(-reach, len(evidence.loudness) + reach), mode="clip")
    level = np.convolve(around, np.ones(2 * reach + 1), "valid")
    return level, -level


def _features(path: StatePath, evidence: Evidence, frames: np.ndarray) -> Iterator[dict[str, float]]:
    tree = evidence.hierarchy
    if tree is None:
        yield from ({} for _ in frames)
        return
    for first in range(0, len(frames), _BATCH):
        batch = frames[first : first + _BATCH]
        rows = evidence.feature_probabilities(batch).round(4)
        for unit, row in zip(path.units[batch].tolist(), rows, strict=True):
            yield {name: row.item(fork) for name, fork in tree.named_forks[unit]}
