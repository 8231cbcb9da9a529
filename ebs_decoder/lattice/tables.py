"""A lattice's arrays, the checks that make them safe for kernels, and forward-backward over them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.jit import kernel
from ..errors import LatticeError
from ..graphs.dag import record
from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES
from .path import Symbols

MAX_ARCS = 1 << 24
#: Long lattices are checked, written and read so many arcs at a time.
BLOCK_ARCS = 1 << 15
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

    def rows(self) -> Iterator[tuple]:
        return (row for block in self.blocks() for row in block.tolist())

    def blocks(self) -> Iterator[np.ndarray]:
        return (self.arcs[first : first + BLOCK_ARCS] for first in range(0, len(self.arcs), BLOCK_ARCS))


def check_version(version: int, newest: int) -> None:
    if version > newest:
        raise LatticeError(
            f"lattice format {version} is newer than this release reads ({newest}); upgrade ebs-decoder"
        )


def check_size(arcs: int) -> None:
    if arcs > MAX_ARCS:
        raise LatticeError(f"a lattice may have {MAX_ARCS:,} arcs, not {arcs:,}")


def checked(tables: Tables, copy: bool) -> Tables:
    """Valid and read-only, without the arcs, nodes and symbols that no complete path uses."""
    frames, arcs, symbols, frame_step = tables
    frames, arcs = np.asarray(frames, np.int64), (np.array if copy else np.asarray)(arcs, LATTICE_ARC)
    check_size(len(arcs))
    _require(1e-6 <= frame_step <= 1e3, f"the frame step is {frame_step}")
    _require(len(arcs) and len(frames), "no path is left")
    _require(frames[0] >= 0 and frames[-1] < 2**31, "a time is out of range")
    _require((frames[1:] >= frames[:-1]).all(), "the nodes are not in time order")
    ranges = [(0, len(frames)), (0, len(frames)), (0, len(CLASSES)), *((NONE, len(s)) for s in symbols)]
    for block in Tables(frames, arcs, symbols, frame_step).blocks():
        for field, (low, stop) in zip(LATTICE_ARC.names or (), ranges, strict=False):
            _require(
                low <= block[field].min() and block[field].max() < stop, f"an arc's {field} is out of range"
            )
        _require(
            (frames[block["source"]] < frames[block["target"]]).all(), "an arc does not go forward in time"
        )
        sizes = np.abs(block["acoustic"]), np.abs(block["graph"])
        _require(np.maximum(*sizes).max() < MAX_SCORE, "a score is NaN or too large")

    if (arcs["target"][1:] < arcs["target"][:-1]).any():
        arcs = arcs.take(np.argsort(arcs["target"], kind="stable"))
    number = np.zeros(len(frames), np.int32)
    arcs = arcs[: _trim(arcs, number)]
    _require(len(arcs), "no path is left")
    used = [
        _renumber(arcs[field], names) for field, names in zip(("phone", "word", "tag"), symbols, strict=True)
    ]
    frames = frames[number != NONE]
    frames.flags.writeable = arcs.flags.writeable = False
    return Tables(frames, arcs, Symbols(*used), float(frame_step))


@kernel(_nrt=False)
def _trim(arcs: np.ndarray, number: np.ndarray) -> int:
    """Move the arcs of complete paths to the front, and ``number`` their nodes. Returns how many they are."""
    reached, on_a_path = 1, 2
    number[0] = reached
    for a in range(len(arcs)):
        number[arcs[a].target] |= number[arcs[a].source]
    number[-1] *= on_a_path
    for a in range(len(arcs) - 1, -1, -1):
        if number[arcs[a].target] == on_a_path and number[arcs[a].source]:
            number[arcs[a].source] = on_a_path
    nodes = count = 0
    for node in range(len(number)):
        is_kept = number[node] == on_a_path
        number[node], nodes = nodes if is_kept else NONE, nodes + is_kept
    for a in range(len(arcs)):
        source, target = number[arcs[a].source], number[arcs[a].target]
        if source != NONE and target != NONE:
            arcs[count] = arcs[a]
            arcs[count].source, arcs[count].target = source, target
            count += 1
    return count


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise LatticeError(f"not a valid lattice: {problem}")


def _renumber(indices: np.ndarray, names: tuple) -> tuple:
    """Make ``indices`` point into the names in use, which are returned."""
    used = np.zeros(len(names) + 1, bool)
    used[indices] = True
    number = np.cumsum(used, dtype=np.int32) - 1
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
