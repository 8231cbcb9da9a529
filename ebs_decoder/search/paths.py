"""Paths through the trellis, which know the state of every frame."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._base.jit import kernel
from ..graphs.phone_graph import NONE
from ..lattice.path import PIECE, Path, Symbols
from .graph import Graph


class StatePath(Path):
    """A path whose arrays are worked out when first read. It pickles without its graph."""

    def __init__(self, score: float, graph: Graph, arcs: Callable[[], np.ndarray]) -> None:
        self.score, self.symbols = score, Symbols(graph.phones, graph.words, graph.tags)
        self._graph, self._arcs = graph, arcs

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("score", "symbols", "_arrays")}

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, NDArray[np.intp], NDArray[np.float32]]:
        arcs, graph = self._arcs(), self._graph
        pieces = np.empty(len(arcs), PIECE)
        units, heard = np.empty(len(arcs), np.intp), np.empty(len(arcs), np.float32)
        count, frames = _cut(arcs, graph.states, graph.names, pieces, units, heard)
        return pieces[:count], units[:frames], heard[:frames]

    @property
    def pieces(self) -> np.ndarray:  # type: ignore[override]
        return self._arrays[0]

    @property
    def units(self) -> NDArray[np.intp]:
        """(frames,): the column of the score matrix that each frame took."""
        return self._arrays[1]

    @property
    def frame_scores(self) -> NDArray[np.float32]:
        """(frames,): the score in that column."""
        return self._arrays[2]


@kernel(_nrt=False)
def _cut(
    arcs: np.ndarray, states: np.ndarray, names: np.ndarray,
    pieces: np.ndarray, units: np.ndarray, heard: np.ndarray,
) -> tuple[int, int]:  # fmt: skip
    """Add up one path's arcs, latest first, into pieces. Returns the numbers of pieces and frames."""
    count = frames = tag = 0
    owed = 0.0  # the weight of jumps goes on the piece after them, as in a lattice
    for a in range(len(arcs) - 1, -1, -1):
        arc = arcs[a]
        if arc.label != NONE:
            piece, name = pieces[count], names[arc.state]
            piece.start, piece.label, piece.phone = frames, name.label, name.phone
            piece.word, piece.tag, piece.pause, piece.first = NONE, NONE, name.pause, name.first
            piece.acoustic, piece.graph, tag = 0, 0, name.tag
            count += 1
        piece = pieces[count - 1]
        owed += arc.graph
        if arc.state != NONE:
            units[frames], heard[frames] = states[arc.state].unit, arc.acoustic
            frames += 1
            piece.end, piece.acoustic, piece.graph = frames, piece.acoustic + arc.acoustic, piece.graph + owed
            owed = 0.0
        if arc.word != NONE:
            piece.word, piece.tag = arc.word, tag
    pieces[count - 1].graph += owed
    return count, frames
