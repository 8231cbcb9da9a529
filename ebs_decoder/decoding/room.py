"""What a stream's earlier utterances showed: how loud the user is, and whether people are talking."""

import math

import numpy as np

from .._base.arrays import Floats
from ..acoustic.scorer import Frames
from .activity import FAR_LOUDER
from .inventory import Inventory
from .leftovers import QUIET

_TALK_GAP_SECONDS = 1.5  # between two sentences
#: How many times the threshold's odds a sentence needs after talk that is as loud, and over quieter talk.
_DOUBT_IN_TALK, _DOUBT_OVER_TALK = 10.0, 1.4
_BEFORE_SECONDS, _AFTER_SECONDS = 0.1, 0.15  # around the loud part of a word
_UNLIKELY = -10.0


class Room:
    """Speech is given as the frame of its onset and its peak loudness."""

    def __init__(self, frame_step: float) -> None:
        self.talker = 0.0  # the user's peak
        self._talk, self._talk_until = 0.0, -math.inf
        self._gap = _TALK_GAP_SECONDS / frame_step

    def hear_talk(self, until: int, peak: float) -> None:
        self._talk, self._talk_until = max(peak, self._talk / 2), until

    def may_be_talk(self, onset: int, peak: float) -> bool:
        """Whether speech follows talk, and does not stand out from it."""
        return onset - self._talk_until < self._gap and peak < self._talk * FAR_LOUDER

    def is_over_talk(self, onset: int, peak: float) -> bool:
        return onset - self._talk_until < self._gap and not self.may_be_talk(onset, peak)

    def is_background(self, onset: int, peak: float) -> bool:
        """Quiet speech that follows no talk is not: it may be a second user."""
        return self.may_be_talk(onset, peak) and peak < self.talker / FAR_LOUDER

    def threshold(self, usual: float, onset: int, peak: float) -> float:
        """The confidence that this speech needs."""
        if onset - self._talk_until >= self._gap:
            return usual
        doubt = _DOUBT_IN_TALK if self.may_be_talk(onset, peak) else _DOUBT_OVER_TALK
        return doubt * usual / (doubt * usual + 1 - usual)


def without_talk(frames: Frames, inventory: Inventory) -> Floats:
    """Log posteriors with silence wherever the loudest voice is not, so that no word comes from the talk."""
    before, after = (round(seconds / inventory.frame_step) for seconds in (_BEFORE_SECONDS, _AFTER_SECONDS))
    is_loud = frames.loudness >= QUIET * frames.loudness.max()
    is_near = np.convolve(is_loud, np.ones(before + 1 + after))[before : before + len(is_loud)] > 0
    silence = np.full(frames.log_posteriors.shape[1], _UNLIKELY, np.float32)
    silence[[0, inventory.pause_unit]] = 0
    return np.where(is_near[:, None], frames.log_posteriors, silence)
