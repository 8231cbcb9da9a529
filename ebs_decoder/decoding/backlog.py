"""The frames of a stream that no result has used up yet."""

import numpy as np

from ..acoustic.scorer import Frames

_SPARE_FRAMES = 200


class Backlog:
    """Frames ``first`` to ``stop``, on the stream's clock. The arrays begin at frame ``base``."""

    def __init__(self, units: int) -> None:
        self.log_posteriors, self.loudness = np.empty((0, units), np.float32), np.empty(0, np.float32)
        self.base = self.first = self.stop = 0

    def add(self, frames: Frames) -> None:
        count = len(frames.loudness)
        if self.stop + count - self.base > len(self.loudness):
            kept, size = self.between(self.first, self.stop), self.stop - self.first
            room = size + count + max(size // 2, _SPARE_FRAMES)
            self.log_posteriors = np.empty((room, self.log_posteriors.shape[1]), np.float32)
            self.loudness, self.base = np.empty(room, np.float32), self.first
            self.log_posteriors[:size], self.loudness[:size] = kept
        row = self.stop - self.base
        self.log_posteriors[row : row + count], self.loudness[row : row + count] = frames
        self.stop += count

    def drop_before(self, frame: int) -> None:
        if frame > self.first:
            self.first = frame

    def between(self, start: int, stop: int) -> Frames:
        """Views that later frames never change."""
        rows = slice(start - self.base, stop - self.base)
        return Frames(self.log_posteriors[rows], self.loudness[rows])
