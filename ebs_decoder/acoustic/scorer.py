"""Scoring audio that arrives in pieces. A file is one long piece, and piece sizes change nothing."""

from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._base.jit import kernel
from .model import Model

_COMB = 8  # samples


class Frames(NamedTuple):
    log_posteriors: Floats  # (frames, units)
    loudness: Floats  # (frames,) energy among the formants


class Scorer:
    """Takes mono float32 samples at 16 kHz, and gives each frame once. It belongs to one thread."""

    def __init__(self, model: Model) -> None:
        self._model, self._stepper = model, model.svms.stepper()
        self._waiting = np.empty(0, np.float32)  # the samples of frames that have not been given yet
        self._nothing = Frames(np.empty((0, len(model.hierarchy.units)), np.float32), self._waiting)

    def step(self, samples: Floats) -> Frames:
        """The frames that later audio can no longer change; perhaps none."""
        return self._frames(samples, last=False)

    def finish(self, samples: Floats) -> Frames:
        """Take the last samples, which may be none, and give all the frames that are left."""
        return self._frames(samples, last=True)

    def _frames(self, samples: Floats, last: bool) -> Frames:
        model, margins = self._model, self._stepper.step(samples, last)
        waiting, hop = np.concatenate([self._waiting, samples]), model.svms.hop
        self._waiting = waiting[len(margins) * hop :]
        if not len(margins):
            return self._nothing
        return Frames(
            model.hierarchy.log_posteriors(model.log_odds(margins)), _loudness(waiting, len(margins), hop)
        )


@kernel(fastmath=True)
def _loudness(samples: Floats, frames: int, hop: int) -> Floats:
    """Energy after a comb filter that peaks at 1 kHz, among the formants, and removes DC."""
    loudness = np.empty(frames, np.float32)
    for t in range(frames):
        total = np.float32(0)
        for i in range(t * hop, (t + 1) * hop - _COMB):
            total += (samples[np.uint64(i + _COMB)] - samples[np.uint64(i)]) ** 2
        loudness[t] = total
    return loudness
