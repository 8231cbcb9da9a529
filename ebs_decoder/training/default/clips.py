"""Endless varied training clips, as the map is given them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from ..._base.arrays import Floats
from ...acoustic.default.filterbank import BANDS, HOP, WINDOW, band_powers, power_spectra, spectra_at
from ...acoustic.default.levels import TrackedLevels
from ...phonetics import CLASSES
from .aligned import Aligned
from .channel import Channel
from .dice import Dice
from .phone_tree import LEAVES, PAUSE
from .takes import Take, TakeMaker, cut, longest_pause
from .waveforms import Distorter

#: How much of a change in tempo each unit takes up.
_ELASTICITY = np.array(
    [0.0] * len(CLASSES) + [{"V": 1.15, "ST": 0.3}.get(leaf.label, 0.9) for leaf in LEAVES]
)
_CROWD_RECORDINGS, _CROWD_FRAMES = 600, 500
_BANDS_BELOW_3700_HZ = 29


class Example(NamedTuple):
    levels: Floats  # (frames, parameters)
    units: np.ndarray  # (frames,)
    taught: np.ndarray  # (frames,) false where the unit may not be what is heard
    words: tuple[str, ...] = ()  # where it holds whole ones


class Surroundings(NamedTuple):
    """Samples."""

    noises: Sequence[Floats] = ()
    rooms: Sequence[Floats] = ()  # impulse responses


class Mix(NamedTuple):
    """What clips are like from some share of the training steps on."""

    start: float
    lifelike: float  # the chance of a clip that may have long pauses and far voices, but no drowning noise
    stretches: float  # the chance of a stretch of a sentence
    strings: float  # of the rest, the chance of several words and not one
    trimmed: float  # of lone words
    telephoned: float = 0.0  # of trimmed words, the chance of a telephone line before the trimmer
    overdriven: float = 0.0  # the chance of heavy clipping


#: Running speech teaches the most, so it comes first. Lone words are most of what users say. Lifelike clips
#: alone would at last teach that any speech in echoes and noise is far voices.
MIXES = (
    Mix(0, 0, 0.33, 0.15, 0.3),
    Mix(0.11875, 1, 0.33, 0.15, 0.3),
    Mix(0.2783, 1, 0.17, 0.1, 0.42),
    Mix(0.475, 1, 0.26, 0.13, 0.38, telephoned=0.45, overdriven=0.08),
    Mix(0.95, 0.5, 0.26, 0.13, 0.38, telephoned=0.45, overdriven=0.16),
)


class ClipMaker:
    """The same speech, surroundings and seeds of ``dice`` give the same clips."""

    def __init__(
        self, speech: Sequence[Aligned], around: Surroundings, levels: TrackedLevels, seed: int
    ) -> None:
        self.speech, self.dice, self._levels = speech, Dice(seed), levels
        noises = [band_powers(power_spectra(noise)) for noise in around.noises]
        self._channel = Channel(noises, self._talk(), self.dice)
        self._distort = Distorter(around.rooms, self.dice)
        self.takes = TakeMaker(speech, self.dice)
        self.mix = MIXES[-1]

    def clip(self) -> Example:
        """A clip of any kind. A few bands and frames are hidden, so that no decision rests on one cue."""
        dice, lifelike = self.dice, self.dice.maybe(self.mix.lifelike)
        if dice.chance(0.05):
            return self._without_speech(self._channel.no_speech(dice.whole(30, 220 if lifelike else 150)))
        if lifelike and dice.chance(0.04):
            return self._without_speech(
                self._channel.with_murmur(np.zeros((dice.whole(80, 220), BANDS), np.float32))
            )
        if not self.takes.has_words or dice.chance(self.mix.stretches):
            clip = self.recorded(self.takes.stretch(), lifelike)
        elif dice.chance(self.mix.strings):
            clip = self.recorded(self.takes.string(), lifelike)
        else:
            clip = self.recorded(self.takes.word(), lifelike, trim=dice.chance(self.mix.trimmed))
        bands = clip.levels.reshape(len(clip.units), BANDS, -1)
        parts = [bands[:, dice.whole(0, BANDS) :][:, : dice.whole(1, 7)] for _ in range(dice.whole(0, 3))]
        parts += [
            bands[dice.whole(0, len(bands)) :][: dice.whole(1, 7)]
            for _ in range(dice.random.poisson(len(bands) / 150))
        ]
        for hidden in parts:
            hidden[:] = hidden.mean(axis=(0, 1))
        return clip

    def recorded(self, take: Take, lifelike: bool = True, trim: bool = False) -> Example:
        """At another, unsteady tempo, in another voice and place."""
        dice, channel = self.dice, self._channel
        samples, narrow = self._distort(take.samples, self.mix.overdriven)
        wobble = np.exp(dice.random.normal(0, 0.2, len(take.units) // 6 + 1)).repeat(6)[: len(take.units)]
        clock = np.concatenate(([0], np.cumsum((take.slowing * wobble) ** _ELASTICITY[take.units])))
        centres = np.interp(np.arange(0.5, max(clock[-1], 0.6)), clock, np.arange(len(clock)))
        units = take.units.take(centres.astype(int), mode="clip")
        power = channel.voice(spectra_at(samples, (centres * HOP).astype(int) - WINDOW // 2))
        if lifelike and not trim and dice.chance(0.17):
            around = dice.whole(0, 140) * dice.chance(0.5), dice.whole(20, 180)
            power, units = np.pad(power, (around, (0, 0))), np.pad(units, around, constant_values=PAUSE)
        voice, taught = power.copy(), np.ones(len(units), bool)
        if dice.chance(0.07):
            power, taught = channel.with_talker(power), units != PAUSE
        power = (
            channel.with_murmur(power)
            if lifelike and dice.chance(0.15)
            else channel.with_noise(power, lifelike)
        )
        if lifelike:  # to guess at speech that noise has buried is to hear it in noise alone
            taught &= (units == PAUSE) | _audible(voice, power)
        if trim:
            line_first = dice.maybe(self.mix.telephoned)
            kept = self._trimmed(power[:, :_BANDS_BELOW_3700_HZ] if line_first else power, units)
            narrow |= line_first
            power, units, taught = power[kept], units[kept], taught[kept]
        elif dice.chance(0.25) and len(pause := longest_pause(units)) > 3:
            rest = power[dice.whole(pause[0] - 3, pause[-1] - 2) : pause[-1]]
            sound = channel.loud_sound(len(rest))
            rest[: len(sound)] += sound
        return Example(self._levels(channel.line(power, narrow)), units, taught, take.words)

    def _without_speech(self, power: Floats) -> Example:
        return Example(
            self._levels(self._channel.line(power)), np.full(len(power), PAUSE), np.ones(len(power), bool)
        )

    def _trimmed(self, power: Floats, units: np.ndarray) -> slice:
        """What a level-based silence trimmer keeps. It takes weak consonants too."""
        level = power.sum(axis=1)
        loud = np.flatnonzero((level >= level.max() * self.dice.gain(-45, -20)) & (units != PAUSE))
        if len(loud) < 8:
            return slice(None)
        return slice(max(loud[0] - self.dice.whole(0, 4), 0), loud[-1] + 1 + self.dice.whole(0, 4))

    def _talk(self) -> Floats:
        """The speech of a few hundred recordings, end to end and equally loud."""
        parts = []
        for index in self.dice.random.permutation(len(self.speech))[:_CROWD_RECORDINGS]:
            samples, units = cut(self.speech[index], 0, _CROWD_FRAMES)
            power = band_powers(power_spectra(samples))
            loud = power[units != PAUSE] if (units != PAUSE).any() else power
            parts.append(loud / (loud.sum(axis=1).mean() + np.float32(1e-20)))
        return np.concatenate(parts)


def _audible(voice: Floats, mixed: Floats) -> np.ndarray:
    """The frames near which the voice stands above the noise in a few bands."""
    noise = mixed.mean(axis=0) - voice.mean(axis=0)
    return maximum_filter1d(np.sum(voice > 2 * noise, axis=1), 21) >= 5
