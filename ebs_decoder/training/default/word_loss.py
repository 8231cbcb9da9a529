"""A loss over words: a lone word's pronunciations against those of the words that sound most like it.

The rivals of the loss on whole paths are likely sounds. These are all equally likely, as in a word list.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from ..._base.arrays import Floats
from ..._base.jit import kernel
from ...grammar import Lexicon
from ...phonetics import CLASSES, PHONE_CLASSES, PHONES
from .phone_tree import PAUSE, units_of

_RIVALS = 25
_LOWEST_SCORE = -4.0  # below a frame's best, so that no one frame decides
_UNSAYABLE = 1e-250  # the weight of a word that has more sounds than the clip has room for
#: Rows of whole numbers end to end, and where each starts.
Packed = tuple[np.ndarray, np.ndarray]


class WordLoss:
    def __init__(self, words: Iterable[str], lexicon: Lexicon) -> None:
        spelled = {
            word: [way.symbols for way in lexicon.pronunciations(word) if set(way.symbols) <= set(PHONES)]
            for word in sorted(set(words))
            if word in lexicon
        }
        self._ways = {word: ways for word, ways in spelled.items() if ways}
        self._pool = list(dict.fromkeys(ways[0] for ways in self._ways.values()))
        self._numbered = _packed([list(map(PHONES.index, way)) for way in self._pool])
        self._units = {p: [u for label in PHONE_CLASSES[p] for u in units_of(label, p)] for p in PHONES}
        self._contests: dict[str, tuple[Packed, Packed]] = {}

    def gradient(self, scores: Floats, word: str) -> Floats:
        """By each of a clip's scores: a unit's occupancy over all the words, less that over the right one."""
        if word not in self._ways:
            return np.zeros_like(scores)
        below_best = scores - scores[:, len(CLASSES) :].max(axis=1, keepdims=True)
        likelihoods = np.exp(np.maximum(below_best, _LOWEST_SCORE), dtype=np.float64)
        (right, weight), (wrong, others) = (_occupancy(likelihoods, *each) for each in self._contest(word))
        if weight < _UNSAYABLE:
            return np.zeros_like(scores)
        return ((right + wrong) / (weight + others) - right / weight).astype(np.float32)

    def rivals(self, word: str) -> list[tuple[str, ...]]:
        own = self._ways[word]
        distances = _edit_distances(np.array(list(map(PHONES.index, own[0]))), *self._numbered)
        nearest = (self._pool[i] for i in np.argsort(distances, kind="stable")[: _RIVALS + 1])
        return [way for way in nearest if way not in own]

    def _contest(self, word: str) -> tuple[Packed, Packed]:
        if word not in self._contests:
            self._contests[word] = self._chains(self._ways[word]), self._chains(self.rivals(word))
        return self._contests[word]

    def _chains(self, ways: Sequence[tuple[str, ...]]) -> Packed:
        return _packed([[PAUSE, *(u for phone in way for u in self._units[phone]), PAUSE] for way in ways])


def _packed(rows: Sequence[Sequence[int]]) -> Packed:
    return np.array([value for row in rows for value in row], np.uint16), np.cumsum([0, *map(len, rows)])


@kernel(fastmath=True)
def _occupancy(likelihoods: np.ndarray, units: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, float]:
    """The weight of the chains' paths through each frame and unit, and in all. Both pauses are optional."""
    frames, occupancy, total = len(likelihoods), np.zeros_like(likelihoods), 0.0
    for c in range(len(starts) - 1):
        chain = units[starts[c] : starts[c + 1]]
        size = len(chain)
        alpha, beta = np.zeros((frames, size + 1)), np.zeros(size + 1)  # alpha counts states from 1
        alpha[0, 1], alpha[0, 2] = likelihoods[0, chain[0]], likelihoods[0, chain[1]]
        for t in range(1, frames):
            for s in range(size):
                alpha[t, s + 1] = (alpha[t - 1, s + 1] + alpha[t - 1, s]) * likelihoods[t, chain[s]]
        total += alpha[-1, size] + alpha[-1, size - 1]
        beta[size - 1] = beta[size - 2] = 1
        for t in range(frames - 1, -1, -1):
            for s in range(size):
                occupancy[t, chain[s]] += alpha[t, s + 1] * beta[s]
                beta[s] *= likelihoods[t, chain[s]]
            for s in range(size):
                beta[s] += beta[s + 1]
    return occupancy, total


@kernel()
def _edit_distances(own: np.ndarray, others: np.ndarray, starts: np.ndarray) -> np.ndarray:
    distances, row = np.empty(len(starts) - 1, np.int64), np.empty(len(own) + 1, np.int64)
    for c in range(len(distances)):
        for j in range(len(row)):
            row[j] = j
        for i in range(starts[c], starts[c + 1]):
            diagonal = row[0]
            row[0] += 1
            for j in range(len(own)):
                changed, diagonal = diagonal + (own[j] != others[i]), row[j + 1]
                row[j + 1] = min(changed, diagonal + 1, row[j] + 1)
        distances[c] = row[-1]
    return distances
