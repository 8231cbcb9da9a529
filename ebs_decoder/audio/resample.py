"""Conversion to 16 kHz, in pieces of any size."""

from typing import Any

import numpy as np
import soxr
from numpy.typing import ArrayLike

from ..errors import AudioError
from .channels import Mixer
from .parties import Parties
from .samples import MAX_CHANNELS, SAMPLE_RATE, Samples, as_array, check_channels, check_rate, to_float

_STEPS_PER_SECOND = 50
_INT16_STEP = np.float32(2.0**-15)


class Resampler:
    """Resamples checked mono blocks. The first one must hold 20 ms, or the whole recording."""

    def __init__(self, rate: int) -> None:
        self._step = rate // _STEPS_PER_SECOND
        self._offset: float | None = None
        self._filter: Any = None
        if 2 * rate == SAMPLE_RATE:
            from .doubler import Doubler  # numba is not needed just to read audio

            self._filter = Doubler()
        elif rate != SAMPLE_RATE:
            self._filter = soxr.ResampleStream(rate, SAMPLE_RATE, 1, quality="HQ")

    def convert(self, block: Samples, last: bool) -> Samples:
        """Always a new array."""
        if self._filter is None:
            return block.copy()
        if self._offset is None:
            # soxr pads with zeros, so a DC offset would ring at both ends. It goes around the filter.
            head = block[: self._step]
            self._offset = float(head.sum(dtype=np.float64)) / max(len(head), 1)
        result: Samples = self._filter.resample_chunk(block - self._offset, last)
        result += self._offset
        return result


class StreamResampler:
    """Turns live chunks into mono float32 at 16 kHz. The joined output does not depend on chunk sizes.

    A chunk is (frames,) or (frames, channels). Channels are mixed by what has been heard so far.
    """

    _pending: Samples  # (frames, channels), less than one step
    _is_plain: bool  # one channel, and past the first step: nothing needs to be held back

    def __init__(self, sample_rate: int, *, channel: int | None = None) -> None:
        self.sample_rate = check_rate(sample_rate)
        self._channel = channel
        self._step = self.sample_rate // _STEPS_PER_SECOND
        self._restart()

    def feed(self, chunk: ArrayLike) -> Samples:
        """The samples that are ready, which may be none. A refused chunk leaves the stream as it was."""
        if self._is_plain and type(chunk) is np.ndarray and chunk.ndim == 1 and chunk.dtype.char in "hfd":
            if chunk.dtype.char == "h" and self.sample_rate == SAMPLE_RATE:
                return chunk * _INT16_STEP
            return self._resampler.convert(to_float(chunk), last=False)
        array = as_array(chunk)
        if not array.size:
            return np.empty(0, np.float32)
        block = self._checked(array)
        if len(self._pending):
            block = np.concatenate([self._pending, block])
        self._is_plain = block.shape[1] == 1 == array.ndim and (self._is_plain or len(block) >= self._step)
        ready = len(block) if self._is_plain else len(block) - len(block) % self._step
        self._pending = block[ready:].copy()
        if not ready:
            return np.empty(0, np.float32)
        return self._resampler.convert(self._mono(block[:ready]), last=False)

    def flush(self) -> Samples:
        """End the stream and return what was held back. The next chunk starts a new stream."""
        try:
            tail = self._resampler.convert(self._mono(self._pending), last=True)
            self.check_parties(last=True)
            return tail
        finally:
            self._restart()

    def check_parties(self, last: bool = False) -> None:
        """Raise `AudioError` if the channels that were mixed so far hold different talkers."""
        if self._parties:
            self._parties.check(last)

    def _restart(self) -> None:
        self._resampler = Resampler(self.sample_rate)
        self._mixer: Mixer | None = None
        self._parties: Parties | None = None
        self._is_plain = False
        self._pending = np.empty((0, 1), np.float32)

    def _checked(self, array: np.ndarray) -> Samples:
        if array.ndim == 1:
            array = array[:, None]
        elif array.shape[1] > MAX_CHANNELS:
            array = array.T
        channels = array.shape[1]
        check_channels(channels, self._channel)
        if self._mixer and channels != self._mixer.channels:
            raise AudioError(
                f"the stream went from {self._mixer.channels} to {channels} channels; "
                "give every chunk the shape (frames, channels)"
            )
        block = to_float(array if self._channel is None else array[:, self._channel, None])
        self._mixer = self._mixer or Mixer(channels)
        return block

    def _mono(self, block: Samples) -> Samples:
        if self._mixer is None or block.shape[1] == 1 or not len(block):
            return block[:, 0]
        self._parties = self._parties or Parties(block.shape[1], self.sample_rate)
        self._parties.hear(block)
        steps = []
        for start in range(0, len(block), self._step):
            step = block[start : start + self._step]
            self._mixer.observe(step)
            steps.append(self._mixer.mix(step))
        return np.concatenate(steps)
