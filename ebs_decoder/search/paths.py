"""Paths through the trellis, which know the state of every frame."""

from collections.abc import Callable
from functools import cached_property, lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from .._base.jit import kernel
from ..graphs.dag import Ranking
from ..graphs.phone_graph import NONE
from ..lattice.path import PIECE, Path
from .graph import Graph

Arrays = tuple[np.ndarray, NDArray[np.intp], NDArray[np.float32]]
#: A list holds the arrays of only the paths read last, up to so many frames in all.
_HELD_FRAMES = 100_000


class StatePath(Path):
    """A path whose arrays are worked out when first read. It pickles without its graph."""

    def __init__(self, score: float, graph: Graph, arrays: Callable[[], Arrays]) -> None:
        self.score, self.symbols, self._trace = score, graph.symbols, arrays

    def __reduce__(self) -> tuple[object, ...]:
        state = {"score": self.score, "symbols": self.symbols, "_arrays": self._arrays}
        return object.__new__, (StatePath,), state

    @cached_property
    def _arrays(self) -> Arrays:
        return self._trace()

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


class _ListedPath(StatePath):
    @property
    def _arrays(self) -> Arrays:  # type: ignore[override]
        return self._trace()


def listed_paths(graph: Graph, ranking: Ranking, scores: dict[int, float], frames: int) -> list[StatePath]:
    """The paths at some places of a ranking. However many are read, they take little memory."""

    @lru_cache(max(_HELD_FRAMES // frames, 2))
    def arrays(place: int) -> Arrays:
        return path_arrays(graph, ranking.path(place))

    return [_ListedPath(score, graph, partial(arrays, place)) for place, score in scores.items()]


def path_arrays(graph: Graph, arcs: np.ndarray) -> Arrays:
    """The pieces, units and frame scores of one path's arcs, which come latest first."""
    pieces = np.empty(np.count_nonzero(arcs["label"] != NONE), PIECE)
    units, heard = np.empty(len(arcs), np.intp), np.empty(len(arcs), np.float32)
    frames = _cut(arcs, graph.states, graph.names, pieces, units, heard)
    return pieces, units[:frames], heard[:frames]


@kernel(_nrt=False)
def _cut(
    arcs: np.ndarray, states: np.ndarray, names: np.ndarray,
    pieces: np.ndarray, units: np.ndarray, heard: np.ndarray,
) -> int:  # fmt: skip
    """Add up the arcs into pieces. Returns the number of frames."""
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
    return frames
