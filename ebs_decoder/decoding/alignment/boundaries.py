"""Placing a path's boundaries between its frames, where the sound itself changes.

A model hears a change through a wide window, and lets words run on into pauses. So each boundary first goes
to where the two sides' posteriors cross, and then to the step in the short-time spectrum that lies nearby.
Nothing here is fitted, and nothing depends on the model.
"""

import numpy as np

from ..._base.arrays import Floats
from ..._base.jit import kernel
from ...audio import SAMPLE_RATE
from ...phonetics import CLASSES, SILENCE, SONORANT_CLASSES
from ...results.evidence import Evidence

_HOP, _WINDOW = 80, 128  # 5 and 8 ms: short enough to resolve a burst
_STEP_SECONDS = _HOP / SAMPLE_RATE
_BAND_EDGES_HZ = (125, 500, 1500, 3500, 8000)
_COMPRESSION = 0.15  # between decibels, which hear every echo, and amplitudes, which hear only vowels
_CROSSING_SECONDS = 0.04  # how far a boundary may move towards the crossing
_SILENT = CLASSES.index(SILENCE)

# In steps.
_SIDE = 3  # what is compared on each side of a place
_REACH, _SPREAD = 8, 4.0  # how far a boundary may move, and the deviation of the prior on that
_BODY = 12  # what stands for a sound
_INTO_SPEECH, _INTO_PAUSE = 30, 10  # where the edge of speech is looked for


class BandLevels:
    """Takes 16 kHz samples in blocks, and keeps their compressed energy in four bands, every 5 ms."""

    # So short a Fourier transform is faster as a matrix product.
    _TRANSFORM = np.fft.rfft(np.diag(np.hanning(_WINDOW + 2)[1:-1])).astype(np.complex64).view(np.float32)
    _HERTZ = np.fft.rfftfreq(_WINDOW, 1 / SAMPLE_RATE).repeat(2)  # of the real and imaginary parts
    _BANDS = (np.digitize(_HERTZ, _BAND_EDGES_HZ)[:, None] == np.arange(1, 5)).astype(np.float32)

    def __init__(self) -> None:
        self._rest = np.zeros((_WINDOW - _HOP) // 2, np.float32)  # so that each window is centred on its step
        self._blocks = [np.empty((0, self._BANDS.shape[1]), np.float32)]

    def add(self, block: Floats) -> Floats:
        """Returns the block."""
        samples = np.concatenate([self._rest, block])
        count = max((len(samples) - _WINDOW) // _HOP + 1, 0)
        self._rest = samples[count * _HOP :]
        windows = np.ndarray((count, _WINDOW), np.float32, samples, strides=(4 * _HOP, 4))
        parts = np.ascontiguousarray(windows) @ self._TRANSFORM
        self._blocks.append((np.square(parts, out=parts) @ self._BANDS) ** np.float32(_COMPRESSION))
        return block

    def values(self) -> Floats:
        """(steps, bands)."""
        return np.concatenate(self._blocks)


def frame_times(pieces: np.ndarray, units: np.ndarray, evidence: Evidence, levels: Floats) -> np.ndarray:
    """(frames + 1,): the seconds at which each frame begins, with every piece's start at its better place."""
    step = evidence.frame_step
    frames = np.append(pieces["start"], pieces["end"][-1])
    places = _crossings(pieces, units, evidence, frames) * (step / _STEP_SECONDS)
    _refine(places, pieces, levels)
    bounds = (places * _STEP_SECONDS).round(3)
    piece = np.arange(len(pieces)).repeat(np.diff(frames))
    times = np.append(np.clip(np.arange(frames[0], frames[-1]) * step, bounds[piece], bounds[piece + 1]), 0)
    times[frames - frames[0]] = bounds
    return times


def _crossings(pieces: np.ndarray, units: np.ndarray, evidence: Evidence, frames: np.ndarray) -> np.ndarray:
    """The mean of each boundary's posterior, given its two classes, or its two units within one class."""
    inner, labels = frames[1:-1, None], pieces["label"][:, None]
    reach = round(_CROSSING_SECONDS / evidence.frame_step)
    is_between_classes = labels[:-1] != labels[1:]
    before = np.where(is_between_classes, labels[:-1], units[inner - frames[0] - 1])
    after = np.where(is_between_classes, labels[1:], units[inner - frames[0]])
    places = inner + np.arange(-reach, reach + 1)
    passed = (places - 1).clip(0, frames[-1] - 1)
    shift = np.append(evidence.shift, [0, 0])  # the filler's columns have none
    lead = evidence.scores[passed, before] + shift[before] - evidence.scores[passed, after] - shift[after]
    odds = np.where((places > frames[:-2, None]) & (places < frames[2:, None]), lead.cumsum(axis=1), -np.inf)
    weights = np.exp(odds - odds.max(axis=1, keepdims=True))
    means = (weights * places).sum(axis=1) / weights.sum(axis=1)
    # Neighbours keep their order: neither takes more than its half of the piece between them.
    middles = (frames[:-1] + frames[1:]) / 2
    return np.concatenate([frames[:1], means.clip(middles[:-1] + 0.25, middles[1:] - 0.25), frames[-1:]])


@kernel()
def _refine(places: np.ndarray, pieces: np.ndarray, levels: np.ndarray) -> None:
    """Move the inner ``places``, which are in steps, to the changes in ``levels``."""
    first = min(round(places[0]), len(levels))
    levels = levels[first : round(places[-1])]
    places -= first
    sums = np.zeros((len(levels) + 1, levels.shape[1]))
    for t in range(len(levels)):
        for band in range(levels.shape[1]):
            sums[t + 1, band] = sums[t, band] + levels[t, band]
    for at_edges in (False, True):
        for i in range(1, len(pieces)):
            before, after = pieces[i - 1], pieces[i]
            start, here, end = round(places[i - 1]), round(places[i]), min(round(places[i + 1]), len(levels))
            if not start < here < end or before.label == after.label == _SILENT:
                continue
            if not at_edges and before.pause == after.pause:
                # Glides and vowels flow into each other, so there the spectrum knows no more than the model.
                share = 0.5 if before.label in SONORANT_CLASSES and after.label in SONORANT_CLASSES else 1.0
                places[i] += share * (_nearest_change(sums, start, places[i], end) - places[i])
            elif at_edges and after.pause and not before.pause:
                low, high = max(start, here - _INTO_SPEECH), min(end, here + _INTO_PAUSE)
                places[i] = _largest_step(sums, low, places[i], high, -1)
            elif at_edges and before.pause and not after.pause:
                low, high = max(start, here - _INTO_PAUSE), min(end, here + _INTO_SPEECH)
                places[i] = _largest_step(sums, low, places[i], high, 1)
    for i in range(1, len(pieces) - 1):
        # After a pause or an unreleased stop, a closure cannot be heard, so its stop begins at the burst.
        if pieces[i - 1].label == pieces[i].label == _SILENT and not pieces[i + 1].first:
            places[i] = places[i + 1]
    places += first


@kernel(_nrt=False, no_cpython_wrapper=True)
def _change(sums: np.ndarray, start: int, place: int, end: int, band: int) -> float:
    """A band's mean level after ``place``, less that before it."""
    after = (sums[end, band] - sums[place, band]) / (end - place)
    return float(after - (sums[place, band] - sums[start, band]) / (place - start))


@kernel(_nrt=False, no_cpython_wrapper=True)
def _nearest_change(sums: np.ndarray, start: int, guess: float, end: int) -> float:
    """The centre of the places near ``guess`` where the spectrum turns from the first sound to the second."""
    here = round(guess)
    total = moment = 0.0
    for place in range(max(here - _REACH, start + 1), min(here + _REACH + 1, end)):
        turn = 0.0
        for band in range(sums.shape[1]):
            whole = _change(sums, max(start, here - _BODY), here, min(end, here + _BODY), band)
            turn += whole * _change(
                sums, max(place - _SIDE, 0), place, min(place + _SIDE, len(sums) - 1), band
            )
        weight = max(turn, 0.0) ** 3 * np.exp(-0.5 * ((place - guess) / _SPREAD) ** 2)
        total, moment = total + weight, moment + weight * place
    return moment / total if total else guess


@kernel(_nrt=False, no_cpython_wrapper=True)
def _largest_step(sums: np.ndarray, start: int, guess: float, end: int, sign: int) -> float:
    """Where one step up, or for a ``sign`` of -1 down, fits the levels with the least squared error."""
    best, found = 0.0, guess
    for place in range(start + 1, end):
        rise = squares = 0.0
        for band in range(sums.shape[1]):
            change = _change(sums, start, place, end, band)
            rise, squares = rise + change, squares + change**2
        gain = squares * (place - start) * (end - place)
        if rise * sign > 0 and gain > best:
            best, found = gain, float(place)
    return found
