"""Audio for calibration: words and phrases cut from sentences, heard through made-up lines and noises."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
import soxr

from .._base.arrays import Floats
from ..acoustic.model import Model
from ..acoustic.scorer import Scorer
from ..audio import SAMPLE_RATE
from ..decoding.inventory import Inventory
from ..results.evidence import Evidence

Item = TypeVar("Item")
_LEVEL_FRAME = 512
_FADE = np.linspace(0, 1, 80, dtype=np.float32)


class Spoken(NamedTuple):
    word: str
    start: float  # seconds
    end: float


class Speech(NamedTuple):
    samples: Floats
    words: Sequence[Spoken]

    def cut(self, first: int, stop: int) -> "Speech":
        """Some of the words, with a little of any pause beside them."""
        words = self.words[first:stop]
        start = max(words[0].start - 0.1, self.words[first - 1].end if first else 0)
        end = min(words[-1].end + 0.1, self.words[stop].start if stop < len(self.words) else np.inf)
        samples = self.samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)].copy()
        if len(samples) > 2 * len(_FADE):
            samples[: len(_FADE)] *= _FADE
            samples[-len(_FADE) :] *= _FADE[::-1]
        return Speech(samples, moved(words, -start))


class Heard(NamedTuple):
    evidence: Evidence
    words: Sequence[Spoken]

    def without_pauses(self) -> "Heard":
        evidence, start = self.evidence, max(self.words[0].start, 0)
        frames = slice(
            round(start / evidence.frame_step), round(self.words[-1].end / evidence.frame_step) + 1
        )
        assert evidence.loudness is not None
        rest = replace(evidence, scores=evidence.scores[frames], loudness=evidence.loudness[frames])
        return Heard(rest, moved(self.words, -start))


def joined(clips: Sequence[Heard]) -> Heard:
    parts = [clip.evidence for clip in clips]
    starts = np.cumsum([0, *(len(part.scores) for part in parts)]) * parts[0].frame_step
    scores = np.concatenate([part.scores for part in parts])
    loudness = np.concatenate([part.loudness for part in parts if part.loudness is not None])
    words = [word for clip, start in zip(clips, starts, strict=False) for word in moved(clip.words, start)]
    return Heard(replace(parts[0], scores=scores, loudness=loudness), words)


def text_of(clip: Speech | Heard) -> list[str]:
    return [spoken.word for spoken in clip.words]


def pick(random: np.random.Generator, items: Sequence[Item]) -> Item:
    return items[int(random.integers(len(items)))]


def moved(words: Sequence[Spoken], shift: float, stretch: float = 1.0) -> list[Spoken]:
    return [Spoken(word, start * stretch + shift, end * stretch + shift) for word, start, end in words]


class Studio:
    """Each call draws a new voice, line and background."""

    def __init__(
        self, model: Model, talk: Sequence[Floats], noises: Sequence[Floats], random: np.random.Generator
    ) -> None:
        self._model, self._inventory, self._random = model, Inventory.of_model(model), random
        self._talk, self._hiss = talk, random.standard_normal(10 * SAMPLE_RATE, np.float32)
        self._noises = [noise for noise in noises if len(noise) >= _LEVEL_FRAME] or [self._hiss]

    def alone(self, speech: Speech) -> Heard:
        """As an answer to a prompt: between pauses or trimmed, and often slower than running speech."""
        random = self._random
        before, after = random.uniform(0.1, 0.45, 2) * (random.random() < 0.8)
        samples = np.pad(speech.samples, (round(before * SAMPLE_RATE), round(after * SAMPLE_RATE)))
        words = moved(speech.words, before)
        if not before and words:  # a trimmer takes the weak edges too
            start = words[0].start + min(random.uniform(0, 0.1), (words[0].end - words[0].start) / 4)
            samples = samples[
                round(start * SAMPLE_RATE) : round((words[-1].end - random.uniform(0, 0.05)) * SAMPLE_RATE)
            ]
            words = moved(words, -start)
        return self.hear(Speech(samples, words), slower=max(random.uniform(0.6, 1.5), 1))

    def background(self) -> Heard:
        """A second with no speech: recorded noise, or a made-up tone or burst."""
        random = self._random
        if random.random() < (0.3 if self._noises[0] is self._hiss else 0.8):
            return self.hear(Speech(self._stretch_of(self._noises, SAMPLE_RATE), ()))
        time = np.arange(SAMPLE_RATE) / SAMPLE_RATE
        if random.random() < 0.5:
            sound = np.sin(2 * np.pi * np.outer(random.uniform(80, 2000, random.integers(1, 4)), time)).sum(
                axis=0
            )
        else:
            sound = np.convolve(
                self._stretch_of([self._hiss], len(time)), np.hanning(random.integers(3, 40)), "same"
            )
        since, length = time - random.uniform(-0.1, 0.5), random.uniform(0.1, 1.2)
        envelope = (since >= 0) * (since < length if random.random() < 0.5 else np.exp(-8 * since / length))
        return self.hear(Speech((sound * envelope).astype(np.float32), ()))

    def hear(self, speech: Speech, slower: float = 1.0) -> Heard:
        random = self._random
        samples = np.pad(speech.samples, (0, max(_LEVEL_FRAME - len(speech.samples), 0)))
        speed = random.uniform(0.88, 1.12) if random.random() < 0.4 else 1.0
        if speed != 1:
            samples = soxr.resample(samples, round(100 * speed), 100, "QQ")
            speed = round(100 * speed) / 100
        samples[1:] += np.float32(random.uniform(-0.8, 0.8)) * samples[:-1]  # a microphone's tilt
        samples = samples / _peak(samples)
        samples += self._at(self._stretch_of([self._hiss], len(samples)), -65, -40)
        if random.random() < 0.5:
            samples += self._at(self._stretch_of(self._noises, len(samples)), -30, -5)
        if random.random() < 0.17:
            samples += self._at(self._stretch_of(self._talk, len(samples)), -28, -15)
        if random.random() < 0.3:
            samples = soxr.resample(soxr.resample(samples, 2, 1, "LQ"), 1, 2, "LQ")
        log_posteriors, loudness = Scorer(self._model).finish(
            samples * np.float32(10 ** random.uniform(-2, -0.7))
        )
        rows = (np.arange(int(len(loudness) * slower)) / slower).astype(np.intp)
        evidence = self._inventory.evidence(log_posteriors[rows], loudness[rows], 0.0, constrained=True)
        self._inventory.allow_cut_edges(evidence.scores)
        return Heard(evidence, moved(speech.words, 0, slower / speed))

    def _stretch_of(self, sounds: Sequence[Floats], length: int) -> Floats:
        sound = pick(self._random, sounds)
        start = self._random.integers(max(len(sound) - length, 1))
        return np.resize(sound[start : start + length], length)

    def _at(self, sound: Floats, lowest_db: float, highest_db: float) -> Floats:
        return sound * np.float32(10 ** (self._random.uniform(lowest_db, highest_db) / 20) / _peak(sound))


def _peak(samples: Floats) -> np.float32:
    """The amplitude of the loudest frame."""
    frames = samples[: len(samples) // _LEVEL_FRAME * _LEVEL_FRAME].reshape(-1, _LEVEL_FRAME)
    return np.float32(np.sqrt(np.einsum("ij,ij->i", frames, frames).max(initial=0) / _LEVEL_FRAME) + 1e-9)
