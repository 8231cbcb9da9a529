"""Simulated voices, microphones and noises, applied to mel band powers.

Working on powers rather than samples makes a varied clip cost far less than its gradient.
"""

from collections.abc import Sequence

import numpy as np
from scipy.signal import lfilter

from ..._base.arrays import Floats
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
from ...audio import SAMPLE_RATE
from .dice import Dice

_HZ = np.arange(FFT_SIZE // 2 + 1, dtype=np.float32) * BIN_HZ
_BAND_HZ = band_edges()[1:-1].astype(np.float32)
_RIPPLE_DEPTHS = np.array([1.2, 0.7, 0.5, 0.4, 0.3, 0.3, 0.2, 0.2])
_RIPPLES = (
    _RIPPLE_DEPTHS[:, None] * np.cos(np.pi * np.arange(1, 9)[:, None] * np.linspace(0, 1, BANDS))
).astype(np.float32)
_LOUD = np.float32(1e3)  # well above the level at which the front end stops following
_KEYPAD_HZ = (697, 770, 852, 941), (1209, 1336, 1477, 1633)
_BEEPS = 300
_TELEPHONE_BANDS, _CLEARANCE_DB = slice(3, 28), (11, 24)


class Channel:
    """Each call draws a new channel."""

    def __init__(self, noises: Sequence[Floats], talk: Floats, dice: Dice) -> None:
        """``noises`` and ``talk``, which is speech to make a crowd from, are (frames, bands) powers."""
        self._talk, self._dice = talk, dice
        self._noises = [noise for noise in noises if noise.any()]
        self._noise_odds = np.cumsum([len(noise) ** 0.7 for noise in self._noises])
        self._white = band_powers(power_spectra(dice.random.standard_normal(HOP * 4000, np.float32)))
        self._white /= self._white.sum(axis=1).mean()
        self._texture = self._white / self._white.mean(axis=0)  # how steady noise varies from frame to frame
        self._phase = (
            dice.random.standard_normal(self._white.shape, np.float32) * self._texture.std(axis=0) * 1.4
        )
        self._beeps = [self._beep() for _ in range(_BEEPS)]

    def voice(self, spectra: Floats) -> Floats:
        """(frames, bins) spectra to (frames, bands) powers of another voice and microphone, at most 1."""
        random = self._dice.random
        power = _peaking_at_1(band_powers(spectra, warp=round(1 + 0.16 * random.triangular(-1, 0, 1), 2)))
        power **= np.float32(1 + 0.15 * random.triangular(-1, 0, 1))  # compressors and noise gates
        return _peaking_at_1(power * self._colour(1))

    def with_talker(self, power: Floats) -> Floats:
        """With someone else talking farther away."""
        other = self._dice.run(self._talk, len(power)) * self._colour(0.7)
        return self._mix(power, _peaking_at_1(other) * self._dice.gain(-28, -10))

    def with_noise(self, power: Floats, eased: bool) -> Floats:
        """Unless ``eased``, it may drown the speech."""
        dice, mix = self._dice, self._mix_under if eased else self._mix
        if dice.chance(0.12):
            power = mix(power, self._crowd(len(power)) * dice.gain(-35, -11))
        elif dice.chance(0.72):
            noise = self._noise(len(power))
            if dice.chance(0.5):
                power = mix(power, _peaking_at_1(noise) * dice.gain(-24, 0))
            else:
                power = mix(power, noise * dice.gain(-50, -10))
        if dice.chance(0.05):
            power += self._tones() * dice.gain(-45, -20)
        return power

    def with_murmur(self, power: Floats) -> Floats:
        """With other noise and a room of people too far away to be understood."""
        dice, frames = self._dice, len(power)
        lead_in = 30
        decay = 10 ** (-0.06 / dice.between(0.2, 1.2))  # 60 dB in that many seconds
        echoes = lfilter([1 - decay], [1, -decay], self._crowd(lead_in + frames), axis=0)[lead_in:]
        voices = echoes.astype(np.float32) * dice.run(self._texture, frames) ** np.float32(
            dice.between(0.3, 1)
        )
        murmur = self._mix(_of_mean_1(voices), self._noise(frames) * dice.gain(-15, 8))
        return self._mix_under(power, _peaking_at_1(murmur) * dice.gain(-28, -2))

    def loud_sound(self, most_frames: int) -> Floats:
        """A beep or a bang, about as loud as speech or far louder."""
        dice = self._dice
        sound = dice.one_of(self._beeps) if dice.chance(0.6) else self._bang(dice.whole(3, 40))
        return _peaking_at_1(sound[-most_frames:]) * dice.gain(-10, 28)

    def no_speech(self, frames: int) -> Floats:
        """Background alone, perhaps with a hum or a loud sound in it."""
        dice = self._dice
        power = _peaking_at_1(self._noise(frames))
        if dice.chance(0.15):
            power += self._tones() * dice.gain(-20, 20)
        if dice.chance(0.4):
            start = dice.whole(0, frames)
            sound = self.loud_sound(frames - start)
            power *= dice.gain(-60, 0)
            power[start : start + len(sound)] += sound
        return power

    def line(self, power: Floats, narrow: bool = False) -> Floats:
        """Through filters and a gain that may jump. ``narrow`` always keeps to the telephone band."""
        dice = self._dice
        if dice.chance(0.3):
            power = power / (1 + (np.float32(dice.between(60, 400)) / _BAND_HZ) ** 6)
        if narrow or dice.chance(0.38):
            cutoff = dice.between(3300, 3950) if narrow or dice.chance(0.75) else dice.between(3950, 7500)
            passed = 1 / (1 + np.exp(np.minimum((_HZ - cutoff) / dice.between(12, 50), 30)))
            power = power * (passed @ mel_filters() / mel_filters().sum(axis=0))
            if dice.chance(0.3):  # quantised again after filtering
                power += dice.run(self._white, len(power)) * dice.gain(-66, -31)
        power = power * _LOUD
        if dice.chance(0.04):
            power[dice.whole(0, len(power)) :] *= dice.gain(-15, 15)
        return power

    def _colour(self, strength: float) -> Floats:
        """A smooth random frequency response."""
        return np.exp(
            np.float32(strength) * self._dice.random.standard_normal(len(_RIPPLES), np.float32) @ _RIPPLES
        )

    def _mix(self, first: Floats, second: Floats) -> Floats:
        """Powers add only on average: the phases between two sounds decide each band."""
        total = first + second
        beats = np.sqrt(first * second) * self._dice.run(self._phase, len(first))
        return np.maximum(total + beats, total * np.float32(0.1))

    def _mix_under(self, speech: Floats, noise: Floats) -> Floats:
        """The speech's peaks stay clear of the noise in the average telephone band."""
        if speech.any():
            clear = (speech.max(axis=0) + np.float32(1e-9)) / (noise.mean(axis=0) + np.float32(1e-9))
            clearance = np.exp(np.log(clear[_TELEPHONE_BANDS]).mean())
            noise = noise * min(clearance / self._dice.gain(*_CLEARANCE_DB), np.float32(1))
        return self._mix(speech, noise)

    def _noise(self, frames: int) -> Floats:
        """Recorded or synthetic background of mean power 1, perhaps with things clattering in it."""
        dice = self._dice
        if self._noises and dice.chance(0.75):
            noise = dice.run(self._noises[dice.pick(self._noise_odds)], frames)[
                :: -1 if dice.chance(0.15) else 1
            ]
            if dice.chance(0.5):  # as a larger or smaller thing would sound
                noise = noise.take(np.arange(BANDS) + dice.whole(0, 9) - 4, axis=1, mode="clip")
            noise = noise * self._colour(1)
        else:
            slope = np.float32(dice.between(-2, 0.7))
            noise = dice.run(self._texture, frames) * self._colour(1.5) * _BAND_HZ**slope
        noise = _of_mean_1(noise)
        for _ in range(dice.random.poisson(frames / 40) if dice.chance(0.25) else 0):
            rest = noise[dice.whole(0, frames) :][: dice.whole(3, 30)]
            rest += self._bang(len(rest)) * dice.gain(0, 25)
        return _of_mean_1(noise)

    def _bang(self, frames: int) -> Floats:
        """A knock or a clink, which dies away. Its peak is 1."""
        dice = self._dice
        ringing = np.exp(dice.random.standard_normal(BANDS, np.float32) * np.float32(dice.between(0, 1.5)))
        decay = np.exp(np.linspace(0, -dice.between(2, 10), frames, dtype=np.float32))[:, None]
        slope = _BAND_HZ ** np.float32(dice.between(-1.5, 1.5))
        return _peaking_at_1(dice.run(self._texture, frames) * (self._colour(1) * ringing * slope) * decay)

    def _beep(self) -> Floats:
        """A key's two tones or a prompt's one, with the clicks of starting and stopping."""
        dice = self._dice
        pitch = 300 * 12 ** dice.between(0, 1)
        hz = (
            [dice.one_of(row) for row in _KEYPAD_HZ]
            if dice.chance(0.3)
            else pitch * np.arange(1, 2 + dice.chance(0.2))
        )
        time = np.arange(round(dice.between(0.04, 0.5) * SAMPLE_RATE)) / SAMPLE_RATE
        fade = np.minimum(np.minimum(time, time[::-1]) / dice.one_of([1e-6, 1e-6, 0.005, 0.02]), 1)
        wave = np.sin(2 * np.pi * np.outer(time, hz) + dice.between(0, 7)).sum(axis=1) * fade
        return band_powers(power_spectra(np.pad(wave, 2 * HOP).astype(np.float32)))

    def _crowd(self, frames: int) -> Floats:
        """Several people talking at once, at mean power 1."""
        crowd = np.sum([self._dice.run(self._talk, frames) for _ in range(self._dice.whole(3, 13))], axis=0)
        return _of_mean_1(crowd * self._colour(0.5))

    def _tones(self) -> Floats:
        """(bands,) power 1 in a few steady tones, harmonic or not."""
        dice = self._dice
        count = dice.whole(1, 4)
        hz = np.exp(dice.random.uniform(np.log(50), np.log(4000), count))
        if dice.chance(0.3):
            hz = dice.one_of([50, 60]) * np.arange(1, 3 * count)
        lobes = dice.random.random(len(hz)) @ (1 / (1 + ((_HZ - hz[:, None]) / 32) ** 6)) @ mel_filters()
        return (lobes / lobes.sum()).astype(np.float32)


def _peaking_at_1(power: Floats) -> Floats:
    return power / (power.sum(axis=1).max() + np.float32(1e-20))


def _of_mean_1(power: Floats) -> Floats:
    return power / (power.sum() / len(power) + np.float32(1e-20))
