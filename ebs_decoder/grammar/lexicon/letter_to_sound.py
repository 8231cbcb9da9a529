"""A small recurrent network that gives each letter of a word its none, one or two phones.

A two-layer bidirectional LSTM reads the letters. Another LSTM speaks them from left to right, knowing the
sounds that it has chosen so far, and a beam follows its likeliest choices. It runs in NumPy, so that a first
guess waits for no compiler.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from ..._base.archive import read_archive, write_archive
from ..._base.files import StrPath, bundled
from ...errors import ModelError
from ..limits import check_time
from .cmu import without_stress

LETTERS = "abcdefghijklmnopqrstuvwxyz'"
#: Phones with stress marks, and their probability.
Ways = list[tuple[str, float]]

_KIND, _VERSION = "letter-to-sound", 1
_BEAM_WIDTH = 6
_BEAM = 4.0  # nats
_BATCH_WORDS = 96  # so that a step's arrays stay in the cache


class LetterToSound:
    """``weights`` have the names and shapes that PyTorch gives them."""

    def __init__(self, sounds: Sequence[str], weights: Mapping[str, np.ndarray]) -> None:
        self._sounds = list(sounds)
        self._weights = {name: array.astype(np.float32) for name, array in weights.items()}

    @classmethod
    def load(cls, path: StrPath) -> "LetterToSound":
        with read_archive(path, _KIND, _VERSION, ModelError) as (header, arrays):
            return cls(header["sounds"], arrays)

    def save(self, path: StrPath) -> None:
        halves = {name: array.astype(np.float16) for name, array in self._weights.items()}
        write_archive(path, _KIND, _VERSION, {"sounds": self._sounds}, halves)

    def pronounce(self, words: Sequence[str]) -> dict[str, Ways]:
        """The ways to say words of `LETTERS`, likeliest first. Those that differ only in stress are one."""
        found: dict[str, Ways] = {}
        for _, group in groupby(sorted(set(words), key=lambda word: (len(word), word)), key=len):
            alike = list(group)
            for start in range(0, len(alike), _BATCH_WORDS):
                check_time("guessing pronunciations")
                batch = alike[start : start + _BATCH_WORDS]
                letters = np.array([[LETTERS.index(letter) for letter in word] for word in batch]).T
                found |= zip(batch, self._speak(self._read(letters)), strict=True)
        return found

    def _read(self, letters: np.ndarray) -> np.ndarray:
        """From (letters, words) to the context of each letter, (letters, words, features)."""
        values = self._weights["letter.weight"][letters]
        for layer in ("l0", "l1"):
            backward = self._sweep(values[::-1], f"{layer}_reverse")[::-1]
            values = np.concatenate([self._sweep(values, layer), backward], axis=2)
        return values

    def _sweep(self, values: np.ndarray, layer: str) -> np.ndarray:
        inward, recurrent, bias = self._lstm("reader", layer)
        drives = (values.reshape(-1, len(inward)) @ inward + bias).reshape(*values.shape[:2], -1)
        outputs = np.empty((*values.shape[:2], len(recurrent)), np.float32)
        state = memory = np.zeros_like(outputs[0])
        for at, drive in enumerate(drives):
            state, memory = _step(drive + state @ recurrent, memory)
            outputs[at] = state
        return outputs

    def _speak(self, context: np.ndarray) -> list[Ways]:
        """Each row of the search is one hypothesis of the word ``owner``; a word's rows are best first."""
        inward, recurrent, bias = self._lstm("speaker", "l0")
        words, features = context.shape[1:]
        after_sound = self._weights["sound.weight"] @ inward[features:] + bias
        owner, score = np.arange(words), np.zeros(words, np.float32)
        said = np.full((words, 1), len(self._sounds))
        state = memory = np.zeros((words, len(recurrent)), np.float32)
        for letter in context:
            gates = state @ recurrent
            gates += (letter @ inward[:features])[owner]
            gates += after_sound[said[:, -1]]
            state, memory = _step(gates, memory)
            logits = state @ self._weights["output.weight"].T + self._weights["output.bias"]
            scores = logits + (score - np.log(np.exp(logits).sum(axis=1)))[:, None]
            row, sound = _survivors(scores, owner)
            owner, score, state, memory = owner[row], scores[row, sound], state[row], memory[row]
            said = np.column_stack([said[row], sound])
        ways: list[Ways] = [[] for _ in range(words)]
        for word, sounds, chance in zip(owner, said[:, 1:].tolist(), np.exp(score).tolist(), strict=True):
            ways[word].append((" ".join(filter(None, (self._sounds[sound] for sound in sounds))), chance))
        return [merge_stresses(each) for each in ways]

    def _lstm(self, name: str, layer: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        inward, recurrent, *biases = (
            self._weights[f"{name}.{part}_{layer}"]
            for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        return inward.T, recurrent.T, np.add(*biases)


def merge_stresses(ways: Ways) -> Ways:
    """Add up the ways that have the same phones, under the stress marks of the first."""
    merged: dict[tuple[str, ...], tuple[str, float]] = {}
    for phones, chance in ways:
        if plain := without_stress(phones):
            first, total = merged.get(plain, (phones, 0.0))
            merged[plain] = first, total + chance
    return sorted(merged.values(), key=lambda way: -way[1])


def bundled_path() -> Path:
    return bundled("models") / "letter-to-sound.npz"


@cache
def bundled_model() -> LetterToSound:
    return LetterToSound.load(bundled_path())


def _step(gates: np.ndarray, memory: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One step of an LSTM, overwriting ``gates``. A sigmoid is written as a tanh, which cannot overflow."""
    news = np.tanh(np.hsplit(gates, 4)[2])
    gates *= 0.5
    np.tanh(gates, out=gates)
    gates *= 0.5
    gates += 0.5
    admit, keep, _, show = np.hsplit(gates, 4)
    memory = keep * memory + admit * news
    return show * np.tanh(memory), memory


def _survivors(scores: np.ndarray, owner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of each word's best scores, by word and then best first."""
    best = np.full(owner[-1] + 1, -np.inf, np.float32)
    np.maximum.at(best, owner, scores.max(axis=1))
    row, sound = np.nonzero(scores > best[owner, None] - _BEAM)
    order = np.lexsort((-scores[row, sound], owner[row]))
    row, sound = row[order], sound[order]
    kept = np.arange(len(row)) - np.searchsorted(owner[row], owner[row]) < _BEAM_WIDTH
    return row[kept], sound[kept]
