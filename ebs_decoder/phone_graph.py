"""A language as flat arc arrays over phones or classes: what grammars compile to, whatever the model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

NONE = -1


@dataclass(frozen=True, eq=False)
class PhoneGraph:
    """An epsilon-free weighted transducer with start state 0. Weights are natural logs, higher is better.

    A word's label sits on the arc of its last symbol. The word began where the previous word or pause ended.
    """

    symbols: tuple[str, ...]
    words: tuple[str, ...]
    tags: tuple[tuple[str, ...], ...]
    source: NDArray[np.int32]  # (arcs,), ascending
    target: NDArray[np.int32]  # (arcs,)
    symbol: NDArray[np.int32]  # (arcs,) index into symbols
    word: NDArray[np.int32]  # (arcs,) index into words, or NONE
    tag: NDArray[np.int32]  # (arcs,) index into tags, or NONE; only on arcs with a word
    pause: NDArray[np.bool_]  # (arcs,) true for silence that belongs to no word
    weight: NDArray[np.float32]  # (arcs,)
    final: NDArray[np.float32]  # (states,) -inf where not final
