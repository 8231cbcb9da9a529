"""The speech that a sentence's words leave over, and whether it is the talker's own or quieter talk.

``spans`` are always (words, 2) frames.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..results.evidence import Evidence
from .inventory import Inventory

#: Speech with less than this share of the talker's energy, 14 dB down, is somebody else's.
QUIET = 0.04
SYLLABLE_SECONDS = 0.15  # a weak sound belongs to the loudest one this near
SHORTEST_SECONDS = 0.05
#: Other speech is passed over up to this length, or up to the length of the words.
COURTESY_SECONDS = 0.8
_SHORTEST_TALK_SECONDS = 0.25
_LIKELY, SURE = 0.5, 0.9


def speech(evidence: Evidence, inventory: Inventory) -> np.ndarray:
    """The frames that the filler fits better than a pause does."""
    return evidence.scores[:, inventory.garbage_unit] > evidence.scores[:, inventory.pause_unit]


def within(spans: np.ndarray, frames: int) -> np.ndarray:
    inside = np.zeros(frames, bool)
    for start, end in spans.tolist():
        inside[start:end] = True
    return inside


def runs(spans: np.ndarray, evidence: Evidence) -> np.ndarray:
    """A number for each word, which changes at each pause."""
    gaps = (spans[1:, 0] - spans[:-1, 1]) * evidence.frame_step
    return np.cumsum(np.append(0, gaps > SYLLABLE_SECONDS))


def outside(spans: np.ndarray, evidence: Evidence, inventory: Inventory) -> np.ndarray | None:
    """The frames of speech that no word covers, or None if they are too few to matter."""
    other = speech(evidence, inventory)
    for start, end in spans.tolist():
        other[start:end] = False
    return other if np.count_nonzero(other) * evidence.frame_step >= SHORTEST_SECONDS else None


def talkers_own(frames: np.ndarray, spans: np.ndarray, evidence: Evidence) -> np.ndarray:
    """Those of some frames that are not much quieter than the words."""
    if evidence.loudness is None:
        return frames
    return frames & (_by_syllable(evidence.loudness * frames, evidence) >= floor(spans, evidence))


def floor(spans: np.ndarray, evidence: Evidence) -> float:
    """The loudness below which speech is not from whoever said the words."""
    if evidence.loudness is None:
        return 0.0
    peaks = sorted(evidence.loudness[start:end].max() for start, end in spans.tolist())
    return QUIET * float(peaks[len(peaks) // 2])


def background(
    spans: np.ndarray, confidences: np.ndarray, evidence: Evidence, inventory: Inventory
) -> np.ndarray | None:
    """The frames of quieter talk, if there is some and one of the words was taken from it."""
    if evidence.loudness is None:
        return None
    heard = speech(evidence, inventory)
    level = evidence.loudness * heard
    lowest = QUIET * level.max()
    # A word's edges may hold the start or the echo of a louder one.
    is_loud = [level[a + (b - a) // 5 : b - (b - a) // 5].max() >= lowest for a, b in spans.tolist()]
    if all(is_loud):
        return None
    # A sure word that runs on from a loud one is the talker's own, however soft.
    run = runs(spans, evidence)
    is_own = is_loud | ((confidences >= SURE) & np.isin(run, run[is_loud]))
    quiet = (_by_syllable(level, evidence) < lowest) & ~within(spans[is_own], len(level))
    talk = quiet & heard & ~within(spans[confidences > _LIKELY], len(level))
    return quiet if not is_own.all() and talk.sum() * evidence.frame_step >= _SHORTEST_TALK_SECONDS else None


def _by_syllable(level: np.ndarray, evidence: Evidence) -> np.ndarray:
    reach = round(SYLLABLE_SECONDS / evidence.frame_step)
    return sliding_window_view(np.pad(level, reach), 2 * reach + 1).max(axis=1)
