"""From band powers to what the map is given: levels that do not depend on the recording's gain."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..._base.arrays import Floats
from ..._base.jit import kernel
from .filterbank import BANDS, band_edges

#: The bands below 3.4 kHz set the level, so that it does not depend on the recording's bandwidth.
_LEVEL_BANDS = (2, 28)
TOP_STEP = 127
_DB = 10 / np.log(10)


@dataclass(frozen=True)
class TrackedLevels:
    """Each band against two references that follow the sound so far, and never look ahead.

    The *peak* is one level for all bands. It jumps up to each louder frame and then sinks, and it is a mean
    of fourth roots, which a tone in a band or two hardly moves. The *background* is a level for each band,
    which falls quickly and rises slowly. Values are counted in steps, from 0 to `TOP_STEP`.
    """

    sink_db: float = 0.25  # of the peak, each frame
    depth_db: float = 50.0  # this far below the peak, all is silence
    quietest_db: float = -65.0  # of the peak, so that rounding noise is not raised to the level of speech
    rise: float = 0.012  # the share of the gap that the background closes each frame
    fall: float = 0.3
    dip_db: float = 12.0  # how far below its background a band can be told
    step_db: float = 0.7

    width: ClassVar[int] = 2 * BANDS

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(
            f"{hz:.0f} Hz over {what}" for hz in band_edges()[1:-1] for what in ("peak", "background")
        )

    def start(self) -> Floats:
        """Each band's background and then the peak, before any sound."""
        return np.full(BANDS + 1, -1e30, np.float32)

    def __call__(self, power: Floats, state: Floats | None = None) -> Floats:
        """(frames, bands) to (frames, width). ``state`` is moved on."""
        return _track(
            power, np.log(power + np.float32(1e-30)), self.start() if state is None else state, self.sink_db,
            self.depth_db, self.quietest_db, self.rise, self.fall, self.dip_db, self.step_db,
        )  # fmt: skip


@kernel(fastmath=True)
def _track(
    power: Floats, logs: Floats, state: Floats,
    sink: float, depth: float, quietest: float, rise: float, fall: float, dip: float, step: float,
) -> Floats:  # fmt: skip
    f = np.float32
    levels = np.empty((len(power), 2 * BANDS), np.float32)
    for t in range(len(power)):
        roots = f(1e-20)
        for band in range(_LEVEL_BANDS[0], _LEVEL_BANDS[1]):
            roots += np.sqrt(np.sqrt(power[t, band]))
        loudness = f(4 * _DB) * np.log(roots / f(_LEVEL_BANDS[1] - _LEVEL_BANDS[0]))
        if state[BANDS] < quietest:  # the first frame is its own background
            state[:BANDS] = logs[t] * f(_DB)
        state[BANDS] = max(loudness, state[BANDS] - f(sink), f(quietest))
        floor = state[BANDS] - f(depth)
        for band in range(BANDS):
            level = max(logs[t, band] * f(_DB), floor)
            gap = level - max(state[band], floor)
            state[band] = level - gap + gap * (f(rise) if gap > 0 else f(fall))
            levels[t, 2 * band] = min((level - floor) / f(step), f(TOP_STEP))
            levels[t, 2 * band + 1] = min(max((gap + f(dip)) / f(step), f(0)), f(TOP_STEP))
    return levels


class WindowedLevels:
    """Version 1 models': each band against the loudest frame nearby, from -2 (the floor) to about 2."""

    width: ClassVar[int] = BANDS
    context: ClassVar[tuple[int, int]] = (100, 30)  # frames before and after

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{hz:.0f} Hz" for hz in band_edges()[1:-1])

    def __call__(self, power: Floats) -> Floats:
        return np.log(_relative(power, *self.context)) * np.float32(0.25) + np.float32(2)


@kernel(fastmath=True)
def _relative(power: Floats, before: int, after: int) -> Floats:
    frames = len(power)
    loudness = np.empty(frames, np.float32)
    for t in range(frames):
        total = np.float32(0)
        for band in range(_LEVEL_BANDS[0], _LEVEL_BANDS[1]):
            total += power[t, band]
        loudness[t] = total
    relative = np.empty((frames, BANDS), np.float32)
    for t in range(frames):
        reference = np.float32(1e-5)
        for near in range(max(t - before, 0), min(t + after + 1, frames)):
            reference = max(reference, loudness[near])
        for band in range(BANDS):
            relative[t, band] = power[t, band] / reference + np.float32(1e-7)
    return relative
