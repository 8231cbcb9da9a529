"""The filler: any sound, which may stand wherever a grammar allows a pause.

It is one looping state that scores as each frame's best sound less a cost, so it takes only what the
grammar's words fit badly.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..graphs.phone_graph import NONE, PhoneGraph
from ..graphs.topology import Piece, Realisation, State
from ..phonetics import GARBAGE, SILENCE


class FillerCosts(NamedTuple):
    """On the scale of the scores."""

    frame: float
    entry: float

    @property
    def word(self) -> float:
        """What a word costs in a loop that has no grammar's penalty."""
        return 0.6 * self.entry


def any_sound(unit: int, cost: float = 0.0) -> Realisation:
    """A stretch of one column, at ``cost`` a frame. It has no class of its own, and counts as silence."""
    return Realisation((Piece(SILENCE, (State(unit, -cost),)),), -cost, GARBAGE)


def with_filler(graph: PhoneGraph, entry: float) -> PhoneGraph:
    """The same sentences, with any run of pauses and fillers in place of each pause."""
    pauses = np.flatnonzero(graph.pause)
    before, after = graph.source[pauses], graph.target[pauses]
    # The way back from a pause is safe only where no other pause leads to the same state.
    back = (np.bincount(after)[after] == 1) & (before != after)
    return with_arcs(
        graph,
        GARBAGE,
        np.concatenate([before, after[back]]),
        np.concatenate([before, before[back]]),
        np.concatenate([np.zeros(len(before)), -graph.weight[pauses][back]]) - entry,
    )


def with_arcs(
    graph: PhoneGraph, symbol: str | None, source: np.ndarray, target: np.ndarray, weight: np.ndarray
) -> PhoneGraph:
    """Add pauses that consume ``symbol``, or with None arcs that take no time."""
    symbols = graph.symbols if symbol is None or symbol in graph.symbols else (*graph.symbols, symbol)
    added: dict[str, Any] = {
        "source": source, "target": target, "weight": weight,
        "symbol": NONE if symbol is None else symbols.index(symbol),
        "word": NONE, "tag": NONE, "pause": symbol is not None,
    }  # fmt: skip
    for name, new in added.items():
        old = getattr(graph, name)
        added[name] = np.append(old, np.broadcast_to(new, len(source))).astype(old.dtype)
    return replace(graph, symbols=symbols, **added).select(np.argsort(added["source"], kind="stable"))
