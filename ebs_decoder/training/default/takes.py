"""Speech cut from aligned recordings: stretches of sentences, and words said alone or in odd company."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ...acoustic.default.filterbank import HOP
from .aligned import Aligned
from .dice import Dice
from .phone_tree import PAUSE

_SLOWEST = 1.7
_STRETCH_FRAMES = 250


class Take(NamedTuple):
    """Clean speech, a whole number of frames long."""

    samples: Floats
    units: np.ndarray
    slowing: float  # how much longer it is to take
    words: tuple[str, ...] = ()  # where it holds whole ones


class TakeMaker:
    def __init__(self, speech: Sequence[Aligned], dice: Dice) -> None:
        self.speech, self.dice = speech, dice
        self._pauses = [longest_pause(item.units) for item in speech]
        self._sentence_odds = np.cumsum(
            [np.sum(item.units != PAUSE) * item.recording.weight for item in speech]
        )
        self._words = [(i, *word) for i, item in enumerate(speech) for word in item.words]
        weights = self._word_weights()
        self._word_odds = np.cumsum(weights)
        by_speaker = defaultdict(list)
        for place, (i, *_) in enumerate(self._words):
            by_speaker[speech[i].recording.utterance.speaker].append(place)
        self._speakers_words = {
            name: (places, weights[places].cumsum()) for name, places in by_speaker.items()
        }

    @property
    def has_words(self) -> bool:
        return bool(self._words)

    def word(self) -> Take:
        """With an attack, a decay and silence, as if it were said alone."""
        return self._word(self.dice.pick(self._word_odds))

    def stretch(self) -> Take:
        item = self.speech[self.dice.pick(self._sentence_odds)]
        spoken = np.flatnonzero(item.units != PAUSE)
        centre = spoken[self.dice.whole(0, len(spoken))] if len(spoken) else 0
        start, end = max(centre - _STRETCH_FRAMES // 2, 0), centre + _STRETCH_FRAMES // 2
        if len(spoken):  # long silences teach little
            start, end = (
                max(start, spoken[0] - self.dice.whole(0, 60)),
                min(end, spoken[-1] + self.dice.whole(1, 30)),
            )
        return Take(*cut(item, start, end), self.dice.between(0.8, 1.3))

    def _word(self, place: int, pauses: bool = True) -> Take:
        dice, (index, word, start, end) = self.dice, self._words[place]
        samples, units = cut(self.speech[index], start, end)
        if pauses:
            lead = dice.whole(25, 80) if dice.chance(0.15) else dice.whole(3, 25)
            before = self._silence_beside(index, start - 1, -1, lead, samples, longest_fade=3)
            after = self._silence_beside(index, end, 1, dice.whole(3, 22), samples[::-1], longest_fade=12)
            samples = np.concatenate((before, samples, after))
            units = np.concatenate(
                (np.full(len(before) // HOP, PAUSE), units, np.full(len(after) // HOP, PAUSE))
            )
        slowest = min(_SLOWEST, max(1.15, 35 * _SLOWEST / (end - start)))
        return Take(samples, units, dice.between(0.8, slowest), (word,))

    def string(self) -> Take:
        """One speaker's words in an order that no sentence has, so that context does not give them away."""
        dice = self.dice
        item = self.speech[self._words[dice.pick(self._word_odds)][0]]
        places, odds = self._speakers_words[item.recording.utterance.speaker]
        apart, uneven = dice.between(0, 1), dice.chance(0.25)
        takes = [
            self._word(places[dice.pick(odds)], uneven or dice.chance(apart)) for _ in range(dice.whole(2, 6))
        ]
        samples = [take.samples * dice.gain(-17, 0) if uneven else take.samples for take in takes]
        units, words = np.concatenate([take.units for take in takes]), tuple(take.words[0] for take in takes)
        return Take(np.concatenate(samples), units, dice.between(0.8, 1.3), words)

    def phrase(self) -> Take:
        """A few words as they were said in a sentence, the short and swallowed ones too."""
        item = self.speech[self.dice.pick(self._sentence_odds)]
        first = self.dice.whole(0, max(len(item.words) - 2, 1))
        words = item.words[first : first + self.dice.whole(3, 8)]
        if not words:
            return self.word()
        return Take(*cut(item, words[0][1], words[-1][2]), 1.0, tuple(word for word, _, _ in words))

    def _silence_beside(
        self, index: int, frame: int, way: int, length: int, edge: Floats, longest_fade: int
    ) -> Floats:
        """The real pause from ``frame`` outwards. With none, fade ``edge`` and borrow another pause."""
        item, pause, dice = self.speech[index], self._pauses[index], self.dice
        outwards = (
            item.units[max(frame + 1 - length, 0) : frame + 1][::-1]
            if way < 0
            else item.units[frame:][:length]
        )
        real = int(np.logical_and.accumulate(outwards == PAUSE).sum())
        if real >= 3:
            return cut(item, *((frame + 1 - real, frame + 1) if way < 0 else (frame, frame + real)))[0]
        fade = min(dice.whole(1, longest_fade + 1), len(edge) // HOP // 3) * HOP
        edge[:fade] *= 10 ** np.linspace(-dice.between(0.4, 1.7), 0, fade, dtype=np.float32)
        edge[: HOP // 4] *= np.linspace(0, 1, HOP // 4, dtype=np.float32)  # or the cut would click
        if not len(pause):
            return np.zeros(length * HOP, np.float32)
        start = pause[dice.whole(0, max(len(pause) - length, 1))]
        quiet = cut(item, start, min(start + length, pause[-1] + 1))[0]
        edge[:fade] += np.resize(quiet, fade)
        return np.resize(np.concatenate((quiet, quiet[::-1])), length * HOP)

    def _word_weights(self) -> np.ndarray:
        """Favour rare words, so that none is learned whole, and those most like lone words."""
        counts = Counter(word for _, word, _, _ in self._words)
        weights = []
        for i, word, start, end in self._words:
            units = self.speech[i].units
            alone = (1 + (units[max(start - 1, 0)] == PAUSE)) * (
                1 + 3 * (units[min(end, len(units) - 1)] == PAUSE)
            )
            weights.append(self.speech[i].recording.weight * alone * counts[word] ** -0.6)
        lengths = [end - start for *_, start, end in self._words]
        return weights * np.interp(lengths, [12, 28, 50, 90], [0.01, 1, 1, 0.3])


def cut(item: Aligned, start: int, end: int) -> tuple[Floats, np.ndarray]:
    units = item.units[start:end]
    return item.recording.audio.read(start * HOP, (start + len(units)) * HOP), units


def longest_pause(units: np.ndarray) -> range:
    """The frames of the longest pause, less those that border on speech."""
    edges = np.flatnonzero(np.diff(units == PAUSE, prepend=False, append=False)).reshape(-1, 2).tolist()
    start, end = max(edges, key=lambda edge: edge[1] - edge[0], default=(0, 0))
    return range(start + 5, end - 3)
