"""CMUdict as examples: for each letter of a word, the none, one or two phones that it stands for."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..._base.jit import kernel
from ...grammar.lexicon import cmu
from ...grammar.lexicon.letter_to_sound import LETTERS
from ...phonetics import PHONES

_ROUNDS = 6
_RAREST = 8  # an entry with a rarer sound is an abbreviation or a slip
_BASE = len(PHONES)  # phone 0, silence, is in no entry, so 0 can stand for no phone


class Example(NamedTuple):
    word: str
    sounds: tuple[str, ...]  # one for each letter, such as "", "AE1" or "K S"


def split_words() -> tuple[list[str], list[str]]:
    """CMUdict's words of letters and apostrophes: nine tenths to train on, and a tenth to measure on."""
    words = [word for word in cmu.index() if re.fullmatch(f"[{LETTERS}]+", word)]
    held_out = [word for word in words if zlib.crc32(word.encode()) % 10 == 0]
    return sorted(set(words) - set(held_out)), held_out


def aligned_examples(words: Iterable[str]) -> list[Example]:
    """Align by expectation maximisation over pairs of a letter and its phones."""
    entries = [(word, entry.split()) for word in words for entry in cmu.entries(word)]
    entries = [(word, phones) for word, phones in entries if len(phones) <= 2 * len(word)]
    numbers = {phone: number for number, phone in enumerate(PHONES)}
    letters = np.array([LETTERS.index(letter) for word, _ in entries for letter in word])
    phones = np.array([numbers[phone[:2]] for _, entry in entries for phone in entry])
    starts = np.cumsum([(0, 0), *((len(word), len(entry)) for word, entry in entries)], axis=0)
    chances = np.full((len(LETTERS), _BASE * _BASE), 0.01)
    chances[:, :_BASE] = 1  # most letters are one phone or none
    widths = np.empty_like(letters)
    for _ in range(_ROUNDS):
        counts = _align(letters, phones, starts, chances, widths) + 1e-6
        chances = counts / counts.sum(axis=1, keepdims=True)
    ends = np.cumsum(widths).tolist()
    marked = [phone for _, entry in entries for phone in entry]
    sounds = [" ".join(marked[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
    rare = {sound for sound, count in Counter(sounds).items() if count < _RAREST}
    examples = (
        Example(word, tuple(sounds[start : start + len(word)]))
        for (word, _), start in zip(entries, starts[:-1, 0].tolist(), strict=True)
    )
    return [example for example in examples if rare.isdisjoint(example.sounds)]


@kernel()
def _align(
    letters: np.ndarray, phones: np.ndarray, starts: np.ndarray, chances: np.ndarray, widths: np.ndarray
) -> np.ndarray:
    """The expected count of each pair. ``widths`` gets each letter's number of phones on the best path."""
    counts = np.zeros_like(chances)
    for entry in range(len(starts) - 1):
        first, word = starts[entry, 0], letters[starts[entry, 0] : starts[entry + 1, 0]]
        said = phones[starts[entry, 1] : starts[entry + 1, 1]]
        forward = np.zeros((len(word) + 1, len(said) + 1))
        backward, best = forward.copy(), forward.copy()
        choice = np.zeros(forward.shape, np.int64)
        forward[0, 0] = backward[-1, -1] = best[-1, -1] = 1
        for i in range(len(word)):
            for j in range(len(said) + 1):
                for width in range(min(2, len(said) - j) + 1):
                    forward[i + 1, j + width] += forward[i, j] * chances[word[i], _sound(said, j, width)]
        for i in range(len(word) - 1, -1, -1):
            for j in range(len(said) + 1):
                for width in range(min(2, len(said) - j) + 1):
                    sound = _sound(said, j, width)
                    onward = chances[word[i], sound] * backward[i + 1, j + width]
                    backward[i, j] += onward
                    counts[word[i], sound] += forward[i, j] * onward / forward[-1, -1]
                    # The margin settles ties, as in "ll", the same way in every word.
                    path = chances[word[i], sound] * best[i + 1, j + width]
                    if path > 0 and path >= best[i, j] * (1 - 1e-9):
                        best[i, j], choice[i, j] = path, width
        j = 0
        for i in range(len(word)):
            widths[first + i] = choice[i, j]
            j += choice[i, j]
    return counts


@kernel()
def _sound(phones: np.ndarray, start: int, width: int) -> int:
    number = 0
    for at in range(start, start + width):
        number = number * _BASE + phones[at]
    return number
