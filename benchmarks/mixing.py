"""Mixing recordings as Picovoice's benchmarks do: by the loudest frame of each."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from common import Clip

from ebs_decoder.audio import load_audio

FRAME = 512


def load_noises(dev: Path) -> list[np.ndarray]:
    return [load_audio(path).samples for path in sorted((dev / "noise").glob("*.opus"))]


def at_level(samples: np.ndarray, reference: np.ndarray, decibels: float = 0.0) -> np.ndarray:
    return samples * np.float32(10 ** (decibels / 20) * _peak(reference) / _peak(samples))


def in_noise(
    clip: Clip, noises: Sequence[np.ndarray], snr_db: float, random: np.random.Generator
) -> np.ndarray:
    """16 kHz samples with a random stretch of a random noise."""
    samples, noise = load_audio(clip.samples, clip.rate).samples, noises[random.integers(len(noises))]
    start = random.integers(max(len(noise) - len(samples), 1))
    mixed = samples + at_level(np.resize(noise[start : start + len(samples)], len(samples)), samples, -snr_db)
    return mixed / max(np.abs(mixed).max(), 1)


def loudest_frame(samples: np.ndarray, frame: int = FRAME) -> float:
    """Its mean power."""
    return float(np.square(samples[: len(samples) // frame * frame]).reshape(-1, frame).mean(axis=1).max())


def _peak(samples: np.ndarray) -> float:
    return loudest_frame(samples) ** 0.5 + 1e-9
