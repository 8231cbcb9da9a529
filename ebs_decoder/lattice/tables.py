"""A lattice's arrays, the checks that make them safe for kernels, and forward-backward over them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.jit import kernel
from ..errors import LatticeError
from ..graphs.dag import record
from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES
from .path import Symbols

FORMAT_VERSION = 1
MAX_SCORE = 1e15
Scores = NDArray[np.float64]

#: Two nodes, and then the fields of ``path.PIECE`` that are not times.
LATTICE_ARC = record(
    source="i4", target="i4", label="i4", phone="i4", word="i4", tag="i4",
    pause="?", first="?", acoustic="f8", graph="f8",
)  # fmt: skip


class Tables(NamedTuple):
    """See ``Lattice``."""

    frames: np.ndarray
    arcs: np.ndarray
    symbols: Symbols
    frame_step: float

    @property
    def times(self) -> Scores:
        return np.round(self.frames * self.frame_step, 9)

    @property
    def scores(self) -> Scores:
        return self.arcs["acoustic"] + self.arcs["graph"]


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise LatticeError(
            f"lattice format {version} is newer than this release reads ({FORMAT_VERSION}); "
            "upgrade ebs-decoder"
        )


def checked(tables: Tables) -> Tables:
    """A valid, read-only copy, without the arcs, nodes and symbols that no complete path uses."""
    frames, arcs, symbols, frame_step = tables
    frames, arcs = np.asarray(frames, np.int64), np.asarray(arcs, LATTICE_ARC)
    _require(1e-6 <= frame_step <= 1e3, f"the frame step is {frame_step}")
    _require(len(arcs) and len(frames), "no path is left")
    _require(frames[0] >= 0 and frames[-1] < 2**31, "a time is out of range")
    _require((frames[1:] >= frames[:-1]).all(), "the nodes are not in time order")
    ranges = [(0, len(frames)), (0, len(frames)), (0, len(CLASSES)), *((NONE, len(s)) for s in symbols)]
    for field, (low, stop) in zip(LATTICE_ARC.names or (), ranges, strict=False):
        _require(low <= arcs[field].min() and arcs[field].max() < stop, f"an arc's {field} is out of range")
    _require((frames[arcs["source"]] < frames[arcs["target"]]).all(), "an arc does not go forward in time")
    sizes = np.abs(arcs["acoustic"]), np.abs(arcs["graph"])
    _require(np.maximum(*sizes).max() < MAX_SCORE, "a score is NaN or too large")

    arcs = arcs.take(np.argsort(arcs["target"], kind="stable"))
    alive = best_scores(Tables(frames, arcs, symbols, frame_step))[0] > -np.inf
    _require(alive.any(), "no path is left")
    arcs = arcs if alive.all() else arcs.compress(alive)
    nodes = np.zeros(len(frames), bool)
    nodes[0] = nodes[arcs["target"]] = True
    number = np.cumsum(nodes) - 1
    frames, arcs["source"], arcs["target"] = frames[nodes], number[arcs["source"]], number[arcs["target"]]
    used = [
        _renumber(arcs[field], names) for field, names in zip(("phone", "word", "tag"), symbols, strict=True)
    ]
    frames.flags.writeable = arcs.flags.writeable = False
    return Tables(frames, arcs, Symbols(*used), float(frame_step))


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise LatticeError(f"not a valid lattice: {problem}")


def _renumber(indices: np.ndarray, names: tuple) -> tuple:
    """Make ``indices`` point into the names in use, which are returned."""
    used = np.zeros(len(names) + 1, bool)
    used[indices] = True
    number = np.cumsum(used) - 1
    number[NONE] = NONE
    indices[:] = number[indices]
    return tuple([names[i] for i in np.flatnonzero(used[:-1]).tolist()])


def best_scores(tables: Tables) -> tuple[Scores, Scores]:
    """The score of the best complete path through each arc, and of the best way to each node."""
    return _forward_backward(tables, tables.scores, False)


def total_scores(tables: Tables, scale: float) -> tuple[Scores, float]:
    """The log sum over the complete paths through each arc, and over all of them."""
    through, before = _forward_backward(tables, scale * tables.scores, True)
    return through, before[-1]


def _forward_backward(tables: Tables, scores: Scores, add: bool) -> tuple[Scores, Scores]:
    source, target = tables.arcs["source"].astype(np.intp), tables.arcs["target"].astype(np.intp)
    before, after = np.full((2, len(tables.frames)), -np.inf)
    before[0] = after[-1] = 0
    _sweep(source, target, scores, before, add)
    _sweep(target[::-1].copy(), source[::-1].copy(), scores[::-1].copy(), after, add)
    return before[source] + scores + after[target], before


@kernel(_nrt=False)
def _sweep(source: np.ndarray, target: np.ndarray, scores: Scores, reached: Scores, add: bool) -> None:
    for a in range(len(scores)):
        old, new = reached[target[a]], reached[source[a]] + scores[a]
        high, low = (old, new) if old > new else (new, old)
        reached[target[a]] = high + math.log1p(math.exp(low - high)) if add and low > -np.inf else high
