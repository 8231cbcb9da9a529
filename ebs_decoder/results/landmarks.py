"""The articulatory events along a path, with the phonetic features read at each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES
from ..search import StatePath
from .evidence import Evidence

_EDGES = {"V": "vowel", "SC": "sonorant_consonant", "Fr": "fricative"}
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


class _Event(NamedTuple):
    kind: str
    position: float  # in frames
    frame: int  # where its features are read
    phone: int


def find_landmarks(path: StatePath, evidence: Evidence) -> tuple[Landmark, ...]:
    """In time order. Onsets and offsets bound a stretch of one class; a vowel has a peak, an SC a dip."""
    events = list(_events(path, evidence))
    features = _features(path, evidence, np.array([event.frame for event in events], np.intp))
    phones = {NONE: None, **dict(enumerate(path.symbols.phones))}
    return tuple(
        Landmark(event.kind, evidence.time(event.position), phones[event.phone], probabilities)
        for event, probabilities in zip(events, features, strict=True)
    )


def _events(path: StatePath, evidence: Evidence) -> Iterator[_Event]:
    labels, phones, starts, ends = (path.pieces[name].tolist() for name in ("label", "phone", "start", "end"))
    inset = round(_INSET_SECONDS / evidence.frame_step)
    for i, (phone, start, end) in enumerate(zip(phones, starts, ends, strict=True)):
        label, middle = CLASSES[labels[i]], (start + end) // 2
        if label == "ST":
            yield _Event("burst", start, start, phone)
        if label in _EDGES and (i == 0 or labels[i - 1] != labels[i]):
            yield _Event(f"{_EDGES[label]}_onset", start, min(start + inset, middle), phone)
        if label in ("V", "SC"):
            level = _level(path, evidence, start, end, label)
            frame = start + int(level.argmax() if label == "V" else level.argmin())
            yield _Event("syllabic_peak" if label == "V" else "syllabic_dip", frame + 0.5, frame, phone)
        if label in ("SC", "Fr") and labels[i + 1 : i + 2] != [labels[i]]:
            yield _Event(f"{_EDGES[label]}_offset", end, max(end - 1 - inset, middle), phone)


def _level(path: StatePath, evidence: Evidence, start: int, end: int, label: str) -> np.ndarray:
    if evidence.loudness is None:  # without audio, the surest frame stands in for the peak or dip
        return path.frame_scores[start:end] * (1 if label == "V" else -1)
    reach = round(_SMOOTHING_SECONDS / evidence.frame_step) // 2
    around = evidence.loudness.take(np.arange(start - reach, end + reach), mode="clip")
    return np.convolve(around, np.ones(2 * reach + 1), "valid")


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
