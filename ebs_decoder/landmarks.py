"""The articulatory events along a path, with the phonetic features read at each."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from .evidence import POSITION_FEATURES, Evidence
from .phone_graph import NONE
from .phonetics import CLASSES
from .search import StatePath

_EDGES = {"V": "vowel", "SC": "sonorant_consonant", "Fr": "fricative"}
_INSET_SECONDS = 0.01  # an edge's features are read this far inside its segment
_SMOOTHING_SECONDS = 0.03  # longer than a pitch period


@dataclass(frozen=True, slots=True)
class Landmark:
    """``features`` holds the probability of each feature on the way down the tree to this sound."""

    kind: str
    time: float
    phone: str | None
    features: dict[str, float]


def find_landmarks(path: StatePath, evidence: Evidence) -> tuple[Landmark, ...]:
    """In time order. Onsets and offsets bound a stretch of one class; a vowel has a peak, an SC a dip."""
    events: list[tuple[str, float, int, int]] = []  # kind, position in frames, frame to read, phone
    pieces = path.pieces[["label", "phone", "start", "end"]].tolist()
    for index, group in groupby(pieces, key=lambda piece: piece[0]):
        label, run = CLASSES[index], list(group)
        inset = min(
            round(_INSET_SECONDS / evidence.frame_step), min(end - start for *_, start, end in run) // 2
        )
        if label in _EDGES:
            events.append((f"{_EDGES[label]}_onset", run[0][2], run[0][2] + inset, run[0][1]))
        for _, phone, start, end in run:
            if label == "ST":
                events.append(("burst", start, start, phone))
            elif label in ("V", "SC"):
                level = _level(path, evidence, start, end, label)
                frame = start + int(level.argmax() if label == "V" else level.argmin())
                events.append(
                    ("syllabic_peak" if label == "V" else "syllabic_dip", frame + 0.5, frame, phone)
                )
        if label in ("SC", "Fr"):
            events.append(
                (f"{_EDGES[label]}_offset", run[-1][3], max(run[-1][3] - 1 - inset, run[-1][2]), run[-1][1])
            )
    frames = np.array([frame for _, _, frame, _ in events], np.intp)
    return tuple(
        Landmark(
            kind, evidence.time(position), None if phone == NONE else path.symbols.phones[phone], features
        )
        for (kind, position, _, phone), features in zip(
            events, _features(path, evidence, frames), strict=True
        )
    )


def _level(path: StatePath, evidence: Evidence, start: int, end: int, label: str) -> np.ndarray:
    if evidence.loudness is None:  # without audio, the surest frame stands in for the peak or dip
        return path.frame_scores[start:end] * (1 if label == "V" else -1)
    reach = round(_SMOOTHING_SECONDS / evidence.frame_step) // 2
    around = evidence.loudness.take(np.arange(start - reach, end + reach), mode="clip")
    return np.convolve(around, np.ones(2 * reach + 1), "valid")


def _features(path: StatePath, evidence: Evidence, frames: np.ndarray) -> list[dict[str, float]]:
    tree = evidence.hierarchy
    if tree is None:
        return [{} for _ in frames]
    units = path.units[frames].tolist()
    named = {
        unit: [
            (tree.forks[fork].feature, fork)
            for fork, _ in tree.path(unit)
            if tree.forks[fork].feature not in POSITION_FEATURES
        ]
        for unit in set(units)
    }
    rows = evidence.feature_probabilities(frames).round(4)
    return [
        {name: float(row[fork]) for name, fork in named[unit]} for unit, row in zip(units, rows, strict=True)
    ]
