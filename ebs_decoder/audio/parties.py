"""Telling two parties on two channels from one talker on both.

One talker puts the same harmonics at the same times on each channel, whatever its gain, sign or delay, and
harmonics stand above noise. Two talkers seldom share one. So the measure is the Kullback-Leibler divergence
between the channels' voiced spectrograms, in dB, in the direction and at the delay that make it least.
"""

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import AudioError
from .samples import Samples

_RATE, _FRAME, _HOP = 4000, 256, 128  # frames of 64 ms resolve a voice's harmonics
_WINDOW = np.hanning(_FRAME).astype(np.float32)
_LOWEST_BIN = 12  # 190 Hz: above hum and rumble, and where telephones begin
_PITCH_LAGS = slice(10, 58)  # 400 Hz down to 70
_WINDOW_CORRELATION = np.correlate(_WINDOW, _WINDOW, "full")[_FRAME - 1 :][_PITCH_LAGS] / (_WINDOW @ _WINDOW)
_REACH = 8  # frames of delay each way: a quarter of a second
_BATCH_SECONDS = 2

_VOICED = 0.45  # autocorrelation at the pitch period
_SYLLABLE = 10.0  # a voice rises this far above the frames around it; hum and steady noise do not
_MIN_FRAMES = 2  # of voice, to be a party
_FAINT = 1e-3  # a voice 30 dB below the other does not disturb it
_MAX_DIVERGENCE = 6.5  # dB. One talker at two distant microphones gives about 4, and two talkers 10 or more.
# Two single words at one pitch can be much more alike than that, but their waves still do not correlate.
_WORD_FRAMES, _MAX_WORD_DIVERGENCE, _MIN_CORRELATION = 30, 3.0, 0.55


class Parties:
    """Hears (frames, channels) blocks of any size, in constant memory."""

    def __init__(self, channels: int, rate: int) -> None:
        self._resampler = soxr.ResampleStream(rate, _RATE, channels, quality="LQ")
        self._batch = int(_BATCH_SECONDS * rate)
        self._alike = True
        self._waiting_frames = 0
        self._waiting: list[Samples] = []
        self._samples = np.zeros((_HOP, channels), np.float32)
        self._context = np.empty((channels, 0, _FRAME // 2 + 1), np.complex64)  # the last frames
        self._loudest = np.zeros(channels)
        self._voiced_frames = np.zeros(channels)
        self._weight = np.zeros(channels)
        self._own = np.zeros(channels)  # the weighted sum of a channel's levels
        self._other = np.zeros((2 * _REACH + 1, channels, channels))  # and of each other's, at each delay
        self._cross = np.zeros((*self._other.shape, _FRAME // 2 + 1), np.complex64)  # cross-spectra

    def hear(self, block: Samples) -> None:
        self._alike = self._alike and bool((block[:, 1:] == block[:, :1]).all())
        if self._alike:  # most stereo speech is one channel twice
            return
        self._waiting.append(block.copy())
        self._waiting_frames += len(block)
        if self._waiting_frames >= self._batch:
            self._analyse(last=False)

    def check(self, last: bool = False) -> None:
        """Raise an error if two parties were heard. Unless ``last``, the final 0.3 s do not count yet."""
        if self._alike:
            return
        self._analyse(last)
        if pair := self._rivals():
            first, second = pair
            raise AudioError(
                f"channels {first} and {second} hold different talkers, whose mix would give words that "
                f"neither said; choose one with --channel {first} or --channel {second} (channel= in Python)"
            )

    def _rivals(self) -> tuple[int, int] | None:
        talking = (self._voiced_frames >= _MIN_FRAMES) & (self._loudest >= _FAINT * self._loudest.max())
        if talking.sum() < 2:
            return None
        brief = self._voiced_frames < _WORD_FRAMES
        strict = np.outer(brief, brief) & (self._correlation() < _MIN_CORRELATION)
        apart = self._divergence() > np.where(strict, _MAX_WORD_DIVERGENCE, _MAX_DIVERGENCE)
        pairs = np.argwhere(apart & np.outer(talking, talking))
        return (int(pairs[0, 0]), int(pairs[0, 1])) if len(pairs) else None

    def _correlation(self) -> np.ndarray:
        """(channels, channels), at the delay that makes it most."""
        peaks = np.abs(np.fft.irfft(self._cross, 4 * _FRAME)).max(axis=(0, 3)).astype(float)
        correlation: np.ndarray = peaks / (np.sqrt(np.outer(peaks.diagonal(), peaks.diagonal())) + 1e-30)
        return correlation

    def _divergence(self) -> np.ndarray:
        """(channels, channels), in dB."""
        lead = (self._own[:, None] - self._other) / np.maximum(self._weight, 1e-30)[:, None]
        gain = 10 * np.log10(self._loudest + 1e-30)
        lead -= gain[:, None] - gain
        both: np.ndarray = np.minimum(lead, lead[::-1].transpose(0, 2, 1)).min(axis=0)
        return both

    def _analyse(self, last: bool) -> None:
        block = np.concatenate([self._samples[:0], *self._waiting])
        self._waiting, self._waiting_frames = [], 0
        samples = np.concatenate([self._samples, self._resampler.resample_chunk(block, last)])
        count = max(len(samples) // _HOP - 1, 0)
        self._samples = samples[count * _HOP :]
        spectra = self._context
        if count:
            frames = sliding_window_view(samples.T, _FRAME, axis=1)[:, ::_HOP]
            fresh = np.fft.rfft(frames * _WINDOW)
            fresh[..., :_LOWEST_BIN] = 0
            before = spectra if spectra.size else fresh[:, :1].repeat(_REACH, axis=1)
            spectra = np.concatenate([before, fresh], axis=1)
        if last:
            spectra = np.concatenate([spectra, spectra[:, -1:].repeat(_REACH, axis=1)], axis=1)
        self._context = spectra[:, -2 * _REACH :]
        if spectra.shape[1] > 2 * _REACH:
            self._compare(spectra)

    def _compare(self, spectra: np.ndarray) -> None:
        """Count in all but the first and last `_REACH` frames of (channels, frames, bins)."""
        power = np.abs(spectra) ** 2
        channels, count = len(power), power.shape[1] - 2 * _REACH
        middle = power[:, _REACH:-_REACH]
        energies = power.sum(axis=2)
        energy = energies[:, _REACH:-_REACH]
        quietest = sliding_window_view(energies, 2 * _REACH + 1, axis=1).min(axis=2)
        voiced = energy > _SYLLABLE * quietest
        if not voiced.any():
            return
        correlation = np.fft.irfft(middle[voiced])
        periodic = (correlation[:, _PITCH_LAGS] / _WINDOW_CORRELATION).max(axis=1)
        voiced[voiced.copy()] = periodic > _VOICED * correlation[:, 0]
        weights = (middle * voiced[..., None]).reshape(channels, -1)
        levels = 10 * np.log10(power + np.float32(1e-9))
        conjugate = spectra.conj() if np.sum(self._voiced_frames < _WORD_FRAMES) > 1 else None
        for shift in range(2 * _REACH + 1):
            if conjugate is not None:
                shifted = conjugate[:, shift : shift + count]
                self._cross[shift] += np.einsum("atf,btf->abf", spectra[:, _REACH:-_REACH], shifted)
            products = weights @ levels[:, shift : shift + count].reshape(channels, -1).T
            self._other[shift] += products
            if shift == _REACH:
                self._own += products.diagonal()
        self._weight += weights.sum(axis=1)
        self._voiced_frames += voiced.sum(axis=1)
        self._loudest = np.maximum(self._loudest, (energy * voiced).max(axis=1))
