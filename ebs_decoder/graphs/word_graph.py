"""A grammar's sentences, without their pronunciations."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class WordGraph:
    """An epsilon-free weighted acceptor of words with start state 0. It need not be deterministic.

    Weights are natural logs, higher is better. A sentence weighs what its best path does.
    """

    words: tuple[str, ...]
    source: NDArray[np.int32]  # (arcs,), ascending
    target: NDArray[np.int32]  # (arcs,)
    word: NDArray[np.int32]  # (arcs,) index into words
    weight: NDArray[np.float32]  # (arcs,)
    final: NDArray[np.float32]  # (states,) -inf where not final

    def sentence_weight(self, sentence: Iterable[str]) -> float | None:
        """None if the sentence is not accepted."""
        scores = np.full(len(self.final), -np.inf)
        scores[0] = 0.0
        for word in sentence:
            if word not in self.words:
                return None
            arcs = np.flatnonzero(self.word == self.words.index(word))
            before, scores = scores, np.full_like(scores, -np.inf)
            np.maximum.at(scores, self.target[arcs], before[self.source[arcs]] + self.weight[arcs])
        best = float((scores + self.final).max())
        return best if best > -math.inf else None
