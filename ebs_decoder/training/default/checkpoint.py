"""A training run's progress on disk."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..._base.files import atomic_path
from ...errors import OptionError
from ..recordings import Recording
from .aligned import Aligned
from .learning import Learner


class Checkpoint:
    """It belongs to one run: these recordings and ``settings``. With no path, nothing is kept."""

    def __init__(self, path: Path | None, recordings: Sequence[Recording], settings: object) -> None:
        self._path, self._recordings = path, recordings
        rows = [(each.utterance.speaker, each.utterance.text, each.audio.length) for each in recordings]
        self._run = hashlib.sha256(repr((rows, settings)).encode()).hexdigest()

    def save(self, learner: Learner, done: int, speech: Sequence[Aligned]) -> None:
        if self._path is None:
            return
        number = {id(each): i for i, each in enumerate(self._recordings)}
        labels = json.dumps([(number[id(item.recording)], len(item.units), item.words) for item in speech])
        units = torch.from_numpy(np.concatenate([item.units for item in speech]))
        with atomic_path(self._path) as temporary:
            torch.save(
                {
                    "run": self._run,
                    "done": done,
                    "learner": learner.state(),
                    "labels": labels,
                    "units": units,
                },
                temporary,
            )

    def restore(self, learner: Learner) -> tuple[int, list[Aligned]]:
        """The steps done, and the labels that they were learning from."""
        if self._path is None or not self._path.exists():
            return 0, []
        try:
            saved: dict[str, Any] = torch.load(self._path, weights_only=True)
            run = saved["run"]
        except Exception as cause:  # zipfile and pickle fail in many ways
            raise OptionError(
                f"{self._path}: damaged, or not a checkpoint; remove it to start again"
            ) from cause
        if run != self._run:
            raise OptionError(
                f"{self._path}: a checkpoint of other data or settings; remove it to start again"
            )
        learner.restore(saved["learner"])
        numbers, lengths, words = zip(*json.loads(saved["labels"]), strict=True)
        units = np.split(saved["units"].numpy(), np.cumsum(lengths)[:-1])
        return saved["done"], list(map(Aligned, (self._recordings[i] for i in numbers), units, words))
