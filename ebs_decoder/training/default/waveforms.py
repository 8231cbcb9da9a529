"""What can only be done to samples: rooms, clipping and telephone codecs."""

import io
from collections.abc import Sequence

import numpy as np
import soundfile
import soxr
from scipy import fft

from ..._base.arrays import Floats
from ...audio import SAMPLE_RATE
from .dice import Dice

_DIRECT, _LONGEST_ECHO = 40, SAMPLE_RATE // 2  # samples
_TELEPHONE_RATE = 8000
_CODECS = ("GSM610", "GSM610", "ULAW", "ALAW", "IMA_ADPCM", "PCM_U8")


class Distorter:
    """Each call draws a new room and line. Sounds keep their times."""

    def __init__(self, rooms: Sequence[Floats], dice: Dice) -> None:
        """``rooms`` are impulse responses. Without any, decaying noise stands in."""
        self._dice = dice
        tails = (room[int(np.abs(room).argmax()) + _DIRECT :][:_LONGEST_ECHO] for room in rooms)
        self._tails = [tail for tail in tails if tail.any()]
        self._tails = self._tails or list(dice.random.standard_normal((20, _LONGEST_ECHO), np.float32))

    def __call__(self, samples: Floats, overdriven: float) -> tuple[Floats, bool]:
        """Also whether it has been down a telephone line. ``overdriven`` is the chance of heavy clipping."""
        dice = self._dice
        if dice.chance(0.3):
            samples = self._in_room(samples)
        samples = samples / (np.abs(samples).max() + np.float32(1e-9))
        if dice.chance(0.06):
            samples = np.clip(samples * dice.gain(1, 12), -1, 1)
        elif dice.maybe(overdriven):
            samples = np.clip(samples * dice.gain(6, 13), -1, 1)
        return (self._coded(samples), True) if dice.chance(0.07) else (samples, False)

    def _in_room(self, samples: Floats) -> Floats:
        """Some rooms are halls, so each is damped, and heard from nearer or farther."""
        dice = self._dice
        tail = dice.one_of(self._tails)
        damping = -7 / (dice.between(0.15, 1.2) * SAMPLE_RATE)  # 60 dB in that many seconds
        tail = tail * np.exp(np.arange(len(tail), dtype=np.float32) * np.float32(damping))
        response = np.zeros(_DIRECT + len(tail), np.float32)
        response[0], response[_DIRECT:] = 1, tail * np.sqrt(dice.gain(-15, 5) / (np.sum(tail**2) + 1e-20))
        size = fft.next_fast_len(-(-(len(samples) + len(response)) // 4096), real=True) * 4096
        return fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size))[: len(samples)]

    def _coded(self, samples: Floats) -> Floats:
        narrow = soxr.resample(samples * self._dice.gain(-10, -1), SAMPLE_RATE, _TELEPHONE_RATE)
        file = io.BytesIO()
        soundfile.write(file, narrow.clip(-1, 1), _TELEPHONE_RATE, self._dice.one_of(_CODECS), format="WAV")
        file.seek(0)
        heard = soxr.resample(soundfile.read(file, dtype="float32")[0], _TELEPHONE_RATE, SAMPLE_RATE)
        return np.resize(heard, len(samples))
