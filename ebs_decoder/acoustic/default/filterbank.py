"""Short-time spectra, and their power in mel bands."""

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
    return spectra_at(samples, np.arange(len(samples) // hop) * hop - (window - hop) // 2, window)


def spectra_at(samples: Floats, starts: np.ndarray, window: int = WINDOW) -> Floats:
    """(windows, bins). A window may pass either end of the samples by less than their length."""
    # NumPy stays in float32, and transforms several frames at once, only when it is given a scale.
    spectra = np.fft.rfft(_windowed(samples, starts, _hann(window)), norm="forward")
    return _squared(spectra.view(np.float32))


def band_powers(spectra: Floats, warp: float = 1.0) -> Floats:
    """(frames, bins) to (frames, bands)."""
    return _filtered(spectra, *_band_bins(warp))


@kernel(fastmath=True)
def _windowed(samples: Floats, starts: np.ndarray, window: Floats) -> Floats:
    length, size = len(samples), len(window)
    frames = np.zeros((len(starts), FFT_SIZE), np.float32)
    for t in range(len(frames)):
        start = starts[t]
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
