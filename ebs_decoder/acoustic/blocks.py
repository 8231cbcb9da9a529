"""Scoring audio that arrives in pieces, with the result that scoring it whole would give."""

import numpy as np

from .._base.arrays import Floats
from .model import Model


class BlockScorer:
    """Keeps just the samples that frames still to be scored depend on."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._chunks: list[Floats] = []
        self._scored = 0  # frames at the head of the chunks that are only context
        self.waiting = 0  # samples added since the last call of ``take``

    def add(self, samples: Floats) -> None:
        self._chunks.append(samples)
        self.waiting += len(samples)

    def take(self) -> tuple[Floats, Floats, int]:
        """Log posteriors and loudness of the unsettled frames, and how many of them are now settled.

        The rest are scored as if the audio ended here, and come again next time.
        """
        samples = self._chunks[0] if len(self._chunks) == 1 else np.concatenate(self._chunks)
        hop, (before, after) = self._model.svms.hop, self._model.svms.context
        log_posteriors = self._model.log_posteriors(samples)[self._scored :]
        loudness = _loudness(samples, hop)[self._scored :]
        settled = max(len(log_posteriors) - after, 0)
        dropped = max(self._scored + settled - before, 0) // 2 * 2  # models may stride by two frames
        self._chunks, self.waiting = [samples[dropped * hop :]], 0
        self._scored += settled - dropped
        return log_posteriors, loudness, settled


def _loudness(samples: Floats, hop: int) -> Floats:
    """Energy after a comb filter that peaks at 1 kHz, among the formants, and removes DC."""
    frames = samples[: len(samples) // hop * hop].reshape(-1, hop)
    combed = frames[:, 8:] - frames[:, :-8]
    return np.einsum("ij,ij->i", combed, combed)
