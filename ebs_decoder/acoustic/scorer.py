"""Scoring audio that arrives in pieces. A file is one long piece, and piece sizes change nothing."""

from typing import NamedTuple

from .._base.arrays import Floats
from .blocks import BlockScorer
from .model import Model


class Frames(NamedTuple):
    log_posteriors: Floats  # (frames, units)
    loudness: Floats  # (frames,) energy among the formants


class Scorer:
    """Takes mono float32 samples at 16 kHz, and gives each frame once. It belongs to one thread."""

    def __init__(self, model: Model) -> None:
        self._blocks = BlockScorer(model)

    def step(self, samples: Floats) -> Frames:
        """The frames that later audio can no longer change; perhaps none."""
        self._blocks.add(samples)
        log_posteriors, loudness, settled = self._blocks.take()
        return Frames(log_posteriors[:settled], loudness[:settled])

    def finish(self, samples: Floats) -> Frames:
        """Take the last samples, which may be none, and give all the frames that are left."""
        self._blocks.add(samples)
        return Frames(*self._blocks.take()[:2])
