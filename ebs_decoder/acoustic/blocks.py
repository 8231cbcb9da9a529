"""Stepping for SVMs that keep no state: each step scores again the context that its frames need."""

from collections.abc import Callable

import numpy as np

from .._base.arrays import Floats


class BlockStepper:
    """``context`` is the frames before and after a frame that can affect it."""

    def __init__(
        self, margins: Callable[[Floats], Floats], count: int, hop: int, context: tuple[int, int]
    ) -> None:
        self._margins, self._count, self._hop, self._context = margins, count, hop, context
        self._samples = np.empty(0, np.float32)
        self._scored = 0  # frames at the head of the samples that are only context

    def step(self, samples: Floats, last: bool) -> Floats:
        self._samples = samples = np.concatenate([self._samples, samples])
        before, after = self._context
        settled = len(samples) // self._hop - (0 if last else after)
        if settled <= self._scored:
            return np.empty((0, self._count), np.float32)
        margins = self._margins(samples)[self._scored : settled]
        dropped = max(settled - before, 0) // 2 * 2  # a map may stride by two frames
        self._samples, self._scored = samples[dropped * self._hop :], settled - dropped
        return margins
