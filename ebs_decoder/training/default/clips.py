"""Endless varied training clips: stretches of sentences, words cut out as if said alone, and no speech."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ...acoustic.default.filterbank import BANDS, HOP, band_levels, band_powers, power_spectra
from ...phonetics import CLASSES
from .channel import Channel, Dice
from .phone_tree import LEAVES, PAUSE

_STEPS_PER_FRAME = 2  # spectra are kept at 5 ms, so that slowed speech does not repeat frames
#: How much of a change in tempo each unit takes up.
_ELASTICITY = np.array(
    [0.0] * len(CLASSES) + [{"V": 1.15, "ST": 0.3}.get(leaf.label, 0.9) for leaf in LEAVES]
)
_SLOWEST = 1.7


def pack_spectra(samples: Floats) -> np.ndarray:
    """Power spectra as the top halves of their float32s: 1% precision is plenty, and halves the memory."""
    return (power_spectra(samples, HOP // _STEPS_PER_FRAME).view(np.uint32) >> 16).astype(np.uint16)


def _unpack(packed: np.ndarray) -> Floats:
    return np.left_shift(packed, 16, dtype=np.uint32).view(np.float32)


@dataclass(frozen=True, eq=False)
class Aligned:
    """A recording with a leaf of the tree for each frame."""

    spectra: np.ndarray  # from pack_spectra
    units: np.ndarray  # (frames,)
    words: Sequence[tuple[str, int, int]]  # word, first frame, end frame
    weight: float = 1.0


class Example(NamedTuple):
    levels: Floats  # (frames, bands)
    units: np.ndarray  # (frames,)
    word: str = ""  # where the clip is one word


class ClipMaker:
    """The same speech, noises and seed give the same clips."""

    def __init__(self, speech: Sequence[Aligned], noises: Sequence[Floats], seed: int) -> None:
        self.speech = speech
        self._dice = Dice(seed)
        self._random = self._dice.random
        self._channel = Channel(noises, self._talk(), self._dice)
        self._pauses = [_longest_pause(item.units) for item in speech]
        self._sentence_odds = np.cumsum([len(item.units) * item.weight for item in speech])
        self._words = [(i, *word) for i, item in enumerate(speech) for word in item.words]
        self._word_odds = np.cumsum(self._word_weights())

    def clip(self) -> Example:
        """A clip of any kind. A few bands or frames may be hidden, so that no decision rests on one cue."""
        if self._dice.chance(0.05):
            return self.no_speech()
        clip = self.word() if self._words and self._dice.chance(0.69) else self._stretch()
        if self._dice.chance(0.5):
            hidden = clip.levels[:, self._random.integers(BANDS) :][:, : self._random.integers(1, 8)]
            hidden[:] = hidden.mean()
        if self._dice.chance(0.3):
            hidden = clip.levels[self._random.integers(len(clip.units)) :][: self._random.integers(1, 7)]
            hidden[:] = hidden.mean()
        return clip

    def no_speech(self) -> Example:
        power = self._channel.no_speech(int(self._random.integers(30, 150)))
        return Example(band_levels(power), np.full(len(power), PAUSE))

    def word(self) -> Example:
        index, word, start, end = self._words[self._dice.pick(self._word_odds)]
        item = self.speech[index]
        slowest = min(_SLOWEST, max(1.15, 35 * _SLOWEST / (end - start)))
        spectra, units = self._retimed(item, start, end, self._random.uniform(0.8, slowest))
        before = self._silence_beside(index, start - 1, -1, spectra, longest_fade=3)
        after = self._silence_beside(index, end, 1, spectra[::-1], longest_fade=12)
        power = self._channel.record(np.concatenate((before, spectra, after)))
        units = np.concatenate((np.full(len(before), PAUSE), units, np.full(len(after), PAUSE)))
        kept = self._trimmed(power, units) if self._dice.chance(0.3) else slice(None)
        return Example(band_levels(power[kept]), units[kept], word)

    def _stretch(self) -> Example:
        item = self.speech[self._dice.pick(self._sentence_odds)]
        centre = int(self._random.integers(len(item.units)))
        start, end = max(centre - 75, 0), min(centre + 75, len(item.units))
        spectra, units = self._retimed(item, start, end, self._random.uniform(0.8, 1.35))
        return Example(band_levels(self._channel.record(spectra)), units)

    def _talk(self) -> Floats:
        """The speech of a few hundred recordings, end to end and equally loud."""
        parts = []
        for index in self._random.permutation(len(self.speech))[:300]:
            item = self.speech[index]
            power = band_powers(_unpack(item.spectra[::_STEPS_PER_FRAME]))[: len(item.units)]
            loud = power[item.units != PAUSE] if (item.units != PAUSE).any() else power
            parts.append(loud / (loud.sum(axis=1).mean() + np.float32(1e-20)))
        return np.concatenate(parts)

    def _word_weights(self) -> list[float]:
        """Favour rare words, so that none is learned whole, and those most like lone words."""
        counts = Counter(word for _, word, _, _ in self._words)
        weights = []
        for i, word, start, end in self._words:
            units = self.speech[i].units
            alone = (1 + (units[max(start - 1, 0)] == PAUSE)) * (
                1 + 3 * (units[min(end, len(units) - 1)] == PAUSE)
            )
            length = np.interp(end - start, [12, 28, 50, 90], [0.01, 1, 1, 0.3])
            weights.append(self.speech[i].weight * alone * length * counts[word] ** -0.6)
        return weights

    def _retimed(self, item: Aligned, start: int, end: int, slowing: float) -> tuple[Floats, np.ndarray]:
        """Frames ``start`` to ``end`` at another, unsteady tempo."""
        units = item.units[start:end]
        wobble = np.exp(self._random.normal(0, 0.2, len(units) // 6 + 1)).repeat(6)[: len(units)]
        clock = np.concatenate(([0], np.cumsum((slowing * wobble) ** _ELASTICITY[units])))
        frames = np.interp(np.arange(0.25, max(clock[-1], 0.5)), clock, np.arange(start, end + 1))
        rows = np.minimum((frames * _STEPS_PER_FRAME).astype(int), end * _STEPS_PER_FRAME - 1)
        return _unpack(item.spectra[rows]), item.units[rows // _STEPS_PER_FRAME]

    def _silence_beside(self, index: int, frame: int, way: int, edge: Floats, longest_fade: int) -> Floats:
        """The real pause from ``frame`` outwards. With none, fade ``edge`` and borrow another pause."""
        item, pause, length = self.speech[index], self._pauses[index], int(self._random.integers(3, 25))
        frames = frame + way * np.arange(length)
        frames = frames[(frames >= 0) & (frames < len(item.units))]
        frames = frames[np.logical_and.accumulate(item.units[frames] == PAUSE)][::way]
        if len(frames) < 3:
            fade = min(int(self._random.integers(1, longest_fade + 1)), len(edge) // 3)
            edge[:fade] *= (
                10 ** np.linspace(-self._random.uniform(0.5, 3), 0, fade + 1, dtype=np.float32)[:-1, None]
            )
            if len(pause):
                frames = self._dice.run(pause, length)
                edge[:fade] += _unpack(item.spectra[self._dice.run(pause, fade) * _STEPS_PER_FRAME])
        return _unpack(item.spectra[frames * _STEPS_PER_FRAME])

    def _trimmed(self, power: Floats, units: np.ndarray) -> slice:
        """What a level-based silence trimmer keeps. It takes weak consonants too."""
        level = power.sum(axis=1)
        loud = np.flatnonzero((level >= level.max() * self._dice.gain(-45, -20)) & (units != PAUSE))
        if len(loud) < 8:
            return slice(None)
        return slice(max(loud[0] - self._random.integers(4), 0), loud[-1] + 1 + self._random.integers(4))


def _longest_pause(units: np.ndarray) -> np.ndarray:
    """The frames of the longest pause, less those that border on speech."""
    edges = np.flatnonzero(np.diff(units == PAUSE, prepend=False, append=False)).reshape(-1, 2)
    start, end = max(edges, key=lambda edge: edge[1] - edge[0], default=(0, 0))
    return np.arange(start + 5, end - 3)
