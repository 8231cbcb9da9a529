"""A grammar's sentences, without their pronunciations."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .phone_graph import NONE


@dataclass(frozen=True, eq=False)
class WordGraph:
    """A weighted acceptor of words with start state 0. It need not be deterministic.

    Weights are natural logs, higher is better. A sentence weighs what its best path does.
    """

    words: tuple[str, ...]
    source: NDArray[np.int32]  # (arcs,), ascending
    target: NDArray[np.int32]  # (arcs,)
    word: NDArray[np.int32]  # (arcs,) index into words, or NONE; the arcs with no word form no cycle
    weight: NDArray[np.float32]  # (arcs,)
    final: NDArray[np.float32]  # (states,) -inf where not final

    def sentence_weight(self, sentence: Iterable[str]) -> float | None:
        """None if the sentence is not accepted."""
        reached = self.closure({0: 0.0})
        for word in sentence:
            if word not in self.words:
                return None
            reached = self.closure(self._follow(reached, self.words.index(word)))
        best = max((weight + float(self.final[s]) for s, weight in reached.items()), default=-math.inf)
        return best if best > -math.inf else None

    def closure(self, states: Mapping[int, float]) -> dict[int, float]:
        """``states`` and all that they lead to without a word, each with its best weight."""
        best, gained = dict(states), states
        while gained:
            gained = {s: w for s, w in self._follow(gained, NONE).items() if w > best.get(s, -math.inf)}
            best |= gained
        return best

    def _follow(self, states: Mapping[int, float], word: int) -> dict[int, float]:
        reached: dict[int, float] = {}
        for state, weight in states.items():
            first, stop = self._first_arc[state : state + 2]
            for arc in first + np.flatnonzero(self.word[first:stop] == word):
                target = int(self.target[arc])
                reached[target] = max(weight + float(self.weight[arc]), reached.get(target, -math.inf))
        return reached

    @cached_property
    def _first_arc(self) -> NDArray[np.intp]:
        return np.searchsorted(self.source, np.arange(len(self.final) + 1))
