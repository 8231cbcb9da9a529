"""Moving an aligner's boundaries to where the sound changes, which is where transcribers put them.

An aligner is early or late by much the same time at each kind of boundary, so that time is what is measured.
"""

from collections.abc import Iterable

import numpy as np

from .._base.arrays import Floats
from ..acoustic.default.filterbank import HOP, band_powers, power_spectra

_STEPS = 2  # in a frame
_REACH = 6  # frames to either side of a boundary
_FEWEST = 20  # boundaries of one kind, or they stay


def measure_offsets(recordings: Iterable[tuple[Floats, np.ndarray]], kinds: int) -> np.ndarray:
    """From samples and the kind of sound in each frame: ``[before, after]``, the median error in frames."""
    errors: dict[tuple[int, int], list[float]] = {}
    for samples, kind in recordings:
        loudness = band_powers(power_spectra(samples, HOP // _STEPS, HOP)) ** np.float32(0.1)
        edges = _edges(kind).tolist()
        for before, here, after in zip(edges, edges[1:], edges[2:], strict=False):
            low = round(_STEPS * max((before + here) / 2, here - _REACH))
            near = loudness[low : round(_STEPS * min((here + after) / 2, here + _REACH))]
            if len(near) >= 2 * _STEPS:
                errors.setdefault((kind[before], kind[here]), []).append(
                    (low + _change(near)) / _STEPS - here
                )
    offsets = np.zeros((kinds, kinds))
    for pair, found in errors.items():
        offsets[pair] = np.median(found) if len(found) >= _FEWEST else 0
    return offsets


def shifted_frames(kind: np.ndarray, offsets: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For each frame, the frame whose label it takes once the boundaries have moved. No stretch vanishes."""
    edges = _edges(kind)
    inner, room = edges[1:-1], (np.diff(edges) - 1) // 2
    shifts = np.floor(offsets[kind[inner - 1], kind[inner]] + random.random(len(inner)))
    moved = [0, *(inner + np.clip(shifts, -room[:-1], room[1:])), len(kind)]
    return np.interp(np.arange(len(kind)) + 0.5, moved, edges).astype(np.intp)


def _edges(kind: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(kind, prepend=-1, append=-1))


def _change(rows: Floats) -> int:
    """Where to cut the rows in two, so that each part is most like its own mean."""
    before = np.arange(1, len(rows))
    apart = np.cumsum(rows - rows.mean(axis=0), axis=0)[:-1] ** 2
    return 1 + int(np.argmax(apart.sum(axis=1) / (before * (len(rows) - before))))
