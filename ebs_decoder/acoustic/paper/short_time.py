"""What is measured within one 25 ms frame: the spectrum, voicing, the third formant and zero crossings.

Everything starts from the first difference of the samples, in which a DC offset is exactly zero.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..._base.arrays import Floats
from ...audio import SAMPLE_RATE
from .contours import sliding_sum, smoothed

HOP = 80
WINDOW = 400
FFT_SIZE = 512
#: Frames before and after whose samples can reach a frame's spectrum.
REACH = (3, 2)
VOICING_SMOOTHING = 2  # frames on each side
TINY = np.float32(1e-30)

BIN_HZ = SAMPLE_RATE / FFT_SIZE
FREQUENCIES = np.arange(FFT_SIZE // 2 + 1) * BIN_HZ
_LOWEST_HZ = 60

# Flatter than Hann's window, so that it holds two periods of a low voice.
_SINE = np.sin(np.pi * (np.arange(WINDOW) + 0.5) / WINDOW).astype(np.float32)
_UNDO_DIFFERENCE = (
    (FREQUENCIES > _LOWEST_HZ) / (2 * np.sin(np.pi * np.maximum(FREQUENCIES, 1) / SAMPLE_RATE)) ** 2
).astype(np.float32)


def difference(samples: Floats) -> Floats:
    change = np.zeros(len(samples), np.float32)
    np.subtract(samples[1:], samples[:-1], out=change[1:])
    return change


def power_spectrum(change: Floats) -> Floats:
    """(frames, FREQUENCIES): the spectrum of the samples, from their ``difference``. Zero below 60 Hz."""
    margin = np.zeros((WINDOW - HOP) // 2, np.float32)
    frames = sliding_window_view(np.concatenate([margin, change, margin]), WINDOW)[::HOP]
    spectrum = np.fft.rfft(frames * _SINE, FFT_SIZE, norm="ortho")
    return (spectrum.real**2 + spectrum.imag**2) * _UNDO_DIFFERENCE


def _cosines(bins: int, lags: np.ndarray) -> np.ndarray:
    """(bins, lags): takes a power spectrum to its autocorrelation at lags given in samples."""
    return np.cos(2 * np.pi * np.outer(FREQUENCIES[:bins], lags) / SAMPLE_RATE)


_VOICING_BINS = 64  # up to 2 kHz
_EVEN_ODDS_PERIODICITY = 0.33
_VOICING_STEEPNESS = 15
_PITCH_LAGS = np.arange(32, 221, 2)  # 500 down to 73 Hz
_RAMP = np.arange(_VOICING_BINS, dtype=np.float32) / _VOICING_BINS
_TAPER = _RAMP * (1 - _RAMP**2)  # keeps out rumble and hum
_WINDOW_CORRELATION = np.correlate(_SINE, _SINE, "full")[WINDOW - 1 + _PITCH_LAGS] / (_SINE @ _SINE)
_PITCH_COSINES = (_cosines(_VOICING_BINS, _PITCH_LAGS) / _WINDOW_CORRELATION).astype(np.float32)


def voicing_probability(power: Floats) -> Floats:
    """A logistic function of the highest normalised autocorrelation at a pitch lag.

    That is taken of the magnitude spectrum, so that one strong resonance does not pass for a pitch.
    """
    magnitude = np.sqrt(power[:, :_VOICING_BINS]) * _TAPER
    correlation = magnitude @ _PITCH_COSINES / (magnitude.sum(axis=1, keepdims=True) + TINY)
    periodicity = smoothed(correlation, VOICING_SMOOTHING).max(axis=1)
    return 1 / (1 + np.exp(_VOICING_STEEPNESS * (_EVEN_ODDS_PERIODICITY - periodicity)))


_LPC_ORDER = 10
_LPC_BINS = 128  # up to 4 kHz, so that telephone speech gives the same formants
_LPC_LAGS = 2 * np.arange(_LPC_ORDER + 1)
_PRE_EMPHASIS = FREQUENCIES[:_LPC_BINS, None] ** 2 / 1e6 + 0.01
_LPC_COSINES = (_cosines(_LPC_BINS, _LPC_LAGS) * _PRE_EMPHASIS).astype(np.float32)
_LPC_PHASES = 2 * np.pi * np.outer(_LPC_LAGS, FREQUENCIES[:_LPC_BINS]) / SAMPLE_RATE
_LPC_RESPONSE = np.hstack([np.cos(_LPC_PHASES), np.sin(_LPC_PHASES)]).astype(np.float32)


def third_formant(power: Floats) -> Floats:
    """Hz: the third peak of each frame's linear-prediction envelope, or 0 where it has fewer."""
    correlation = _LPC_COSINES.T @ power[:, :_LPC_BINS].T
    correlation /= correlation[0] * np.float32(1.001) + TINY  # a noise floor keeps the recursion stable
    predictor = np.zeros_like(correlation)
    predictor[0] = 1
    error = np.ones(len(power), np.float32)
    for order in range(1, _LPC_ORDER + 1):  # Levinson-Durbin, on all frames at once
        reflection = -(predictor[:order] * correlation[order:0:-1]).sum(axis=0) / error
        predictor[1 : order + 1] += reflection * predictor[order - 1 :: -1]
        error *= 1 - reflection**2
    response = (predictor.T @ _LPC_RESPONSE) ** 2
    inverse = response[:, :_LPC_BINS] + response[:, _LPC_BINS:]
    is_peak = (inverse[:, 1:-1] < inverse[:, :-2]) & (inverse[:, 1:-1] <= inverse[:, 2:])
    is_third = is_peak.cumsum(axis=1, dtype=np.int8) == 3
    return ((is_third.argmax(axis=1) + 1) * is_third.any(axis=1) * BIN_HZ).astype(np.float32)


def _high_pass(cutoff_hz: float, taps: int) -> Floats:
    """A windowed-sinc high-pass filter, summed so that it applies to the ``difference``."""
    low_pass = np.sinc(2 * cutoff_hz / SAMPLE_RATE * (np.arange(taps) - taps // 2)) * np.hamming(taps)
    response = -low_pass / low_pass.sum()
    response[taps // 2] += 1
    return np.cumsum(response).astype(np.float32)


RUMBLE_FILTER = _high_pass(100, 161)
HIGH_PASS_FILTER = _high_pass(2000, 11)


def zero_crossing_rate(change: Floats, high_pass: Floats) -> Floats:
    """Crossings a millisecond over the 15 ms around each frame, after one of the filters above."""
    frames, delay = len(change) // HOP, len(high_pass) // 2
    positive = np.convolve(change, high_pass)[delay - 1 : delay + frames * HOP] > 0
    crossings = (positive[1:] != positive[:-1]).reshape(frames, HOP).sum(axis=1)
    return sliding_sum(crossings, (1, 1)) / np.float32(3 * HOP * 1000 / SAMPLE_RATE)
