"""The default model's parameters: mel band levels, relative to the loudest sound nearby."""

from functools import cache

import numpy as np

from ..jit import kernel
from .model import SAMPLE_RATE, Floats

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


def power_spectra(samples: Floats, hop: int = HOP, window: int = WINDOW) -> Floats:
    """(frames, bins), each window centred on its frame and without DC."""
    padded = np.pad(samples, ((window - hop) // 2, window), mode="reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, window)[::hop][: len(samples) // hop]
    frames = (frames - frames.mean(axis=1, keepdims=True)) * np.hanning(window).astype(np.float32)
    spectra = np.fft.rfft(frames, FFT_SIZE)
    return spectra.real**2 + spectra.imag**2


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
