"""From samples to margins on saved state: each frame is worked on once, and steady sound hardly at all."""

from itertools import pairwise

import numpy as np

from ..._base.arrays import Floats
from ..._base.jit import kernel
from .filterbank import BANDS, HOP, WINDOW, band_powers, spectra_at
from .fixed_point import LayerStack
from .levels import TrackedLevels

GROUP = 4  # frames are taken this many at a time
_OVERHANG = (WINDOW - HOP) // 2
_NEIGHBOURS = 4  # bands that are judged together
#: Sound is steady while no part of the spectrum stands this far above its background.
_STEADY_DB = 10.0
#: The map rests once sound has been steady for this many groups. It has settled by then.
REST_AFTER = 12


class MapStepper:
    """While the map rests, its last output is repeated. On waking, it hears the ``lag`` frames before."""

    def __init__(self, levels: TrackedLevels, stack: LayerStack, lag: int) -> None:
        self._levels, self._stack, self._lag = levels, stack, lag
        self._tracked, self._state = levels.start(), stack.start()
        self._samples = np.empty(0, np.float32)
        self._start = -_OVERHANG  # of the next frame's window, in the samples
        self._steady = 0  # groups in a row
        self._unheard = np.empty((0, levels.width), np.float32)
        self._latest = np.empty((0, stack.outputs), np.float32)

    def step(self, samples: Floats, last: bool) -> Floats:
        self._samples = samples = np.concatenate([self._samples, samples])
        room = len(samples) - self._start - _OVERHANG
        frames = room // HOP if last else (room - _OVERHANG) // (GROUP * HOP) * GROUP
        if frames <= 0 and not last:
            return self._latest[:0]
        starts = np.arange(self._start, self._start + frames * HOP, HOP)
        levels = self._levels(band_powers(spectra_at(samples, starts)), self._tracked)
        self._samples, self._start = samples[max(self._start + frames * HOP, 0) :], 0
        resting = np.empty(frames, np.bool_)
        limit = (_STEADY_DB + self._levels.dip_db) / self._levels.step_db
        self._steady, rests = _find_rests(levels, limit, self._steady, resting)
        if not rests:
            return self._hear(levels, last)
        edges = [0, *(np.flatnonzero(resting[1:] != resting[:-1]) + 1), frames]
        parts = [
            self._rest(levels[a:b]) if resting[a] else self._hear(levels[a:b], False)
            for a, b in pairwise(edges)
        ]
        return np.concatenate([*parts, self._hear(levels[:0], True)] if last else parts)

    def _hear(self, levels: Floats, last: bool) -> Floats:
        if len(self._unheard):
            self._stack.step(self._unheard, self._state, False)
            self._unheard = self._unheard[:0]
        margins = self._stack.step(levels, self._state, last)
        if len(margins):
            self._latest = margins[-1:]
        return margins

    def _rest(self, levels: Floats) -> Floats:
        self._unheard = np.concatenate([self._unheard, levels])[-self._lag :]
        return self._latest.repeat(len(levels), axis=0)


@kernel(fastmath=True)
def _find_rests(levels: Floats, limit: float, steady: int, resting: np.ndarray) -> tuple[int, bool]:
    """Mark the frames to rest in. Returns the steady groups at the end, and whether any frame is marked."""
    rests = False
    resting[:] = False
    for start in range(0, len(levels) - GROUP + 1, GROUP):
        steady += 1
        for low in range(0, BANDS, _NEIGHBOURS):
            total = np.float32(0)
            for t in range(start, start + GROUP):
                for band in range(low, low + _NEIGHBOURS):
                    total += levels[t, 2 * band + 1]
            if total > limit * GROUP * _NEIGHBOURS:
                steady = 0
        if steady > REST_AFTER:
            resting[start : start + GROUP] = rests = True
    return steady, rests
