"""A language as flat arc arrays over phones or classes: what grammars compile to, whatever the model."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..phonetics import SILENCE, class_symbol

NONE = -1


@dataclass(frozen=True, eq=False)
class PhoneGraph:
    """A weighted transducer with start state 0. Weights are natural logs, higher is better.

    A word's label sits on the arc of its last symbol. The word began where the previous word or pause ended.
    An arc whose symbol is NONE takes no time. It has only a weight, and such arcs form no cycle.
    """

    symbols: tuple[str, ...]
    words: tuple[str, ...]
    tags: tuple[tuple[str, ...], ...]
    source: NDArray[np.int32]  # (arcs,), ascending
    target: NDArray[np.int32]  # (arcs,)
    symbol: NDArray[np.int32]  # (arcs,) index into symbols, or NONE
    word: NDArray[np.int32]  # (arcs,) index into words, or NONE
    tag: NDArray[np.int32]  # (arcs,) index into tags, or NONE; only on arcs with a word
    pause: NDArray[np.bool_]  # (arcs,) true for silence that belongs to no word
    weight: NDArray[np.float32]  # (arcs,)
    final: NDArray[np.float32]  # (states,) -inf where not final

    def select(self, arcs: np.ndarray) -> "PhoneGraph":
        """The same states with only some arcs, given by a mask or by indices."""
        columns = ("source", "target", "symbol", "word", "tag", "pause", "weight")
        return replace(self, **{name: getattr(self, name)[arcs] for name in columns})


def free_loop(
    symbols: tuple[str, ...], penalty: float, bigram: NDArray[np.float32] | None = None
) -> PhoneGraph:
    """Any sequence of ``symbols``, each costing ``penalty``, and weighted by ``bigram[previous, next]``."""
    count = len(symbols)
    weights = np.zeros((1, count)) if bigram is None else np.vstack([np.zeros(count), bigram])
    source, symbol = np.indices(weights.shape).reshape(2, -1)
    target = source if bigram is None else symbol + 1  # with a bigram, state i + 1 follows symbol i
    none = np.full(len(symbol), NONE, np.int32)
    return PhoneGraph(
        symbols=symbols,
        words=(),
        tags=(),
        source=source.astype(np.int32),
        target=target.astype(np.int32),
        symbol=symbol.astype(np.int32),
        word=none,
        tag=none,
        pause=np.isin(symbols, (SILENCE, class_symbol(SILENCE)))[symbol],
        weight=(weights.ravel() - penalty).astype(np.float32),
        final=np.zeros(len(weights), np.float32),
    )
