"""Simulated voices, rooms, microphones and noises, applied to mel band powers.

Working on powers rather than samples makes a varied clip cost far less than its gradient.
"""

from collections.abc import Sequence

import numpy as np

from ..._base.arrays import Floats
from ..._base.jit import kernel
from ...acoustic.default.filterbank import (
    BANDS,
    BIN_HZ,
    FFT_SIZE,
    HOP,
    band_edges,
    band_powers,
    mel_filters,
    power_spectra,
)

_HZ = np.arange(FFT_SIZE // 2 + 1, dtype=np.float32) * BIN_HZ
_BAND_HZ = band_edges()[1:-1].astype(np.float32)
_RIPPLE_DEPTHS = np.array([1.2, 0.7, 0.5, 0.4, 0.3, 0.3, 0.2, 0.2])
_RIPPLES = (
    _RIPPLE_DEPTHS[:, None] * np.cos(np.pi * np.arange(1, 9)[:, None] * np.linspace(0, 1, BANDS))
).astype(np.float32)
_LOUD = np.float32(1e3)  # well above the level at which the front end stops normalising


class Dice:
    """Seeded draws of the kinds that augmentation needs."""

    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def gain(self, lowest_db: float, highest_db: float) -> np.float32:
        return np.float32(10 ** (self.random.uniform(lowest_db, highest_db) / 10))

    def pick(self, cumulative_odds: np.ndarray) -> int:
        return int(cumulative_odds.searchsorted(self.random.random() * cumulative_odds[-1]))

    def run(self, rows: np.ndarray, length: int) -> np.ndarray:
        """Consecutive rows from a random start, wrapping around."""
        first = self.random.integers(len(rows))
        return rows.take(np.arange(first, first + length), axis=0, mode="wrap")


class Channel:
    """Each call draws a new channel."""

    def __init__(self, noises: Sequence[Floats], talk: Floats, dice: Dice) -> None:
        """``noises`` are samples. ``talk`` is (frames, bands) powers of speech, to make a crowd from."""
        self._talk = talk
        self._dice, self._random = dice, dice.random
        self._noises = [band_powers(power_spectra(noise)) for noise in noises if len(noise) >= HOP]
        self._white = band_powers(power_spectra(self._random.standard_normal(HOP * 4000, np.float32)))
        self._white /= self._white.sum(axis=1).mean()
        self._texture = self._white / self._white.mean(
            axis=0
        )  # how a steady noise varies from frame to frame
        self._phase = (
            self._random.standard_normal(self._white.shape, np.float32) * self._texture.std(axis=0) * 1.4
        )

    def record(self, spectra: Floats) -> Floats:
        """(frames, bins) clean spectra to (frames, bands) powers."""
        dice, random = self._dice, self._random
        power = band_powers(spectra, warp=round(1 + 0.16 * random.triangular(-1, 0, 1), 2))
        power /= power.sum(axis=1).max() + 1e-12
        power **= np.float32(1 + 0.15 * random.triangular(-1, 0, 1))  # compressors and noise gates
        if dice.chance(0.3):
            power = self._mix(power, self._reverberation(power) * dice.gain(-20, 0))
        power *= self._colour(1)
        power /= power.sum(axis=1).max() + 1e-12
        if dice.chance(0.15):
            power = self._mix(power, self._crowd(len(power)) * dice.gain(-35, -12))
        elif dice.chance(0.65):
            power = self._mix(power, self._noise(len(power)) * dice.gain(-50, -10))
        if dice.chance(0.05):
            power += self._tones() * dice.gain(-45, -20)
        return self._band_limited(power) * _LOUD

    def no_speech(self, frames: int) -> Floats:
        """Background alone, perhaps with a hum, a beep or a burst of noise in it."""
        dice = self._dice
        power = self._noise(frames)
        power /= power.sum(axis=1).max() + 1e-12
        if dice.chance(0.5):
            since = np.arange(frames, dtype=np.float32) - int(self._random.integers(-frames // 2, frames))
            length = self._random.uniform(1, 60)
            envelope = (since >= 0) * (
                (since < 2 * length) if dice.chance(0.5) else np.exp(-np.abs(since) / length * 4)
            )
            event = self._tones() if dice.chance(0.5) else self._noise(frames)
            power = power * dice.gain(-80, -5) + event * envelope[:, None].astype(np.float32)
        return self._band_limited(power) * _LOUD

    def _band_limited(self, power: Floats) -> Floats:
        dice, random = self._dice, self._random
        if dice.chance(0.3):
            power = power / (1 + (np.float32(random.uniform(60, 400)) / _BAND_HZ) ** 6)
        if dice.chance(0.45):
            cutoff = random.uniform(3300, 3950) if dice.chance(0.78) else random.uniform(3950, 7500)
            passed = 1 / (1 + np.exp(np.minimum((_HZ - cutoff) / random.uniform(12, 50), 30)))
            power = power * (passed @ mel_filters() / mel_filters().sum(axis=0))
            if dice.chance(0.3):  # quantised again after filtering
                power += dice.run(self._white, len(power)) * dice.gain(-66, -31)
        return power

    def _reverberation(self, power: Floats) -> Floats:
        seconds = self._random.uniform(0.1, 0.7) * np.linspace(1, self._random.uniform(0.4, 1), BANDS)
        decay = 10 ** (-0.06 / seconds)  # 60 dB in that time
        return _echoes(power, decay.astype(np.float32)) * self._dice.run(self._texture, len(power))

    def _colour(self, strength: float) -> Floats:
        """A smooth random frequency response."""
        return np.exp(
            np.float32(strength) * self._random.standard_normal(len(_RIPPLES), np.float32) @ _RIPPLES
        )

    def _mix(self, first: Floats, second: Floats) -> Floats:
        """Powers add only on average: the phases between two sounds decide each band."""
        total = first + second
        beats = np.sqrt(first * second) * self._dice.run(self._phase, len(first))
        return np.maximum(total + beats, total * np.float32(0.1))

    def _noise(self, frames: int) -> Floats:
        """Recorded or synthetic background of mean power 1."""
        if self._noises and self._dice.chance(0.6):
            noise = self._dice.run(
                self._noises[self._random.integers(len(self._noises))], frames
            ) * self._colour(1)
        else:
            slope = np.float32(self._random.uniform(-2, 0.7))
            noise = self._dice.run(self._texture, frames) * self._colour(1.5) * _BAND_HZ**slope
        return noise / (noise.sum() / frames + np.float32(1e-20))

    def _crowd(self, frames: int) -> Floats:
        """Several people talking at once, at mean power 1."""
        crowd = np.sum(
            [self._dice.run(self._talk, frames) for _ in range(self._random.integers(4, 13))], axis=0
        )
        crowd *= self._colour(0.5)
        return crowd / (crowd.sum() / frames + np.float32(1e-20))

    def _tones(self) -> Floats:
        """(bands,) power 1 in a few steady tones, harmonic or not."""
        count = self._random.integers(1, 4)
        hz = np.exp(self._random.uniform(np.log(50), np.log(4000), count))
        if self._dice.chance(0.3):
            hz = self._random.choice([50, 60]) * np.arange(1, 3 * count)
        lobes = self._random.random(len(hz)) @ (1 / (1 + ((_HZ - hz[:, None]) / 32) ** 6)) @ mel_filters()
        return (lobes / lobes.sum()).astype(np.float32)


@kernel(fastmath=True)
def _echoes(power: Floats, decay: Floats) -> Floats:
    """A room's diffuse tail, with as much energy as the direct sound."""
    tail = np.zeros_like(power)
    for t in range(1, len(power)):
        for band in range(BANDS):
            tail[t, band] = decay[band] * tail[t - 1, band] + (1 - decay[band]) * power[t - 1, band]
    return tail
