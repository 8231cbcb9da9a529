"""The default model's parameters: mel band levels, relative to the loudest sound nearby."""

from functools import cache

import numpy as np

from ..._base.arrays import Floats
from ..._base.jit import kernel
from ...audio import SAMPLE_RATE

HOP = 160
WINDOW = 400
FFT_SIZE = 512
BIN_HZ = SAMPLE_RATE / FFT_SIZE
BANDS = 40
#: Frames before and after a frame that set its reference level.
LEVEL_CONTEXT = (100, 30)
#: The bands below 3.4 kHz set the level, so that it does not depend on the recording's bandwidth.
_LEVEL_BANDS = (2, 28)
_FLOOR = 1e-7  # 70 dB below the reference level, all is silence
_QUIETEST_LEVEL = 1e-5  # rounding noise is not raised to the level of speech


def band_edges() -> np.ndarray:
    """Hz. Band ``i`` rises from edge ``i``, peaks at ``i + 1`` and ends at ``i + 2``."""
    mels = np.linspace(np.log1p(60 / 700), np.log1p(7600 / 700), BANDS + 2)
    return 700 * np.expm1(mels)


@cache
def mel_filters(warp: float = 1.0) -> Floats:
    """(bins, bands). A warp above 1 raises the spectrum, as a shorter vocal tract would."""
    hz = np.arange(FFT_SIZE // 2 + 1) * BIN_HZ
    hz = np.interp(hz, [0, 5000, 8000], [0, 5000 * warp, 8000])
    edges = band_edges()
    filters = [np.interp(hz, edges[i : i + 3], [0, 1, 0]) for i in range(BANDS)]
    return np.ascontiguousarray(np.transpose(filters), np.float32)


@cache
def _band_bins(warp: float) -> tuple[Floats, np.ndarray]:
    filters = np.ascontiguousarray(mel_filters(warp).T)
    return filters, np.array([np.flatnonzero(band)[[0, -1]] + [0, 1] for band in filters], np.uint64)


@cache
def _hann(window: int) -> Floats:
    return np.hanning(window).astype(np.float32)


def power_spectra(samples: Floats, hop: int = HOP, window: int = WINDOW) -> Floats:
    """(frames, bins), each window centred on its frame and without DC."""
    # NumPy stays in float32, and transforms several frames at once, only when it is given a scale.
    spectra = np.fft.rfft(_windowed(samples, hop, _hann(window)), norm="forward")
    return _squared(spectra.view(np.float32))


def band_powers(spectra: Floats, warp: float = 1.0) -> Floats:
    """(frames, bins) to (frames, bands)."""
    return _filtered(spectra, *_band_bins(warp))


def band_levels(power: Floats) -> Floats:
    """(frames, bands) mel powers to levels from about -2 (the floor) to 2 (the reference)."""
    return np.log(_relative(power)) * np.float32(0.25) + np.float32(2)


@kernel(fastmath=True)
def _relative(power: Floats) -> Floats:
    frames = len(power)
    loudness = np.empty(frames, np.float32)
    for t in range(frames):
        total = np.float32(0)
        for band in range(_LEVEL_BANDS[0], _LEVEL_BANDS[1]):
            total += power[t, band]
        loudness[t] = total
    relative = np.empty((frames, BANDS), np.float32)
    for t in range(frames):
        reference = np.float32(_QUIETEST_LEVEL)
        for near in range(max(t - LEVEL_CONTEXT[0], 0), min(t + LEVEL_CONTEXT[1] + 1, frames)):
            reference = max(reference, loudness[near])
        for band in range(BANDS):
            relative[t, band] = power[t, band] / reference + np.float32(_FLOOR)
    return relative


@kernel(fastmath=True)
def _windowed(samples: Floats, hop: int, window: Floats) -> Floats:
    length, size = len(samples), len(window)
    frames = np.zeros((length // hop, FFT_SIZE), np.float32)
    for t in range(len(frames)):
        start = t * hop - (size - hop) // 2
        if 0 <= start <= length - size:
            for i in range(size):
                frames[t, i] = samples[np.uint64(start + i)]
        else:  # mirror the ends, since padding with zeros would turn a DC offset into a click
            for i in range(size):
                frames[t, i] = samples[abs(length - 1 - abs(length - 1 - abs(start + i)))]
        mean = np.float32(0)
        for i in range(size):
            mean += frames[t, i]
        mean /= np.float32(size)
        for i in range(size):
            frames[t, i] = (frames[t, i] - mean) * window[i] * np.float32(FFT_SIZE)
    return frames


@kernel(fastmath=True)
def _squared(pairs: Floats) -> Floats:
    power = np.empty((len(pairs), FFT_SIZE // 2 + 1), np.float32)
    for t in range(len(pairs)):
        for i in range(FFT_SIZE // 2 + 1):
            power[t, i] = pairs[t, 2 * i] * pairs[t, 2 * i] + pairs[t, 2 * i + 1] * pairs[t, 2 * i + 1]
    return power


@kernel(fastmath=True)
def _filtered(spectra: Floats, filters: Floats, bins: np.ndarray) -> Floats:
    power = np.empty((len(spectra), BANDS), np.float32)
    for t in range(len(spectra)):
        for band in range(BANDS):
            total = np.float32(0)
            for i in range(bins[band, 0], bins[band, 1]):
                total += spectra[t, i] * filters[band, i]
            power[t, band] = total
    return power
