"""One forward pass, held in bounded memory: recent frames in full, earlier ones as a few arcs."""

import mmap
from typing import NamedTuple

import numpy as np

from .._base.jit import kernel
from ..errors import ModelError, OptionError
from ..graphs.dag import ARC, END, START, rank
from ..graphs.phone_graph import NONE
from . import kernels
from .graph import Graph
from .records import BLOCK, EVERY_OPENING, FRAME, FROM_ALL, FROM_BEST, FROM_FINALS, Request, Store

WINDOW_ROWS = 1 << 19
WINDOW_FRAMES = 1 << 13
#: A window of unknown length starts with room for so many, and grows.
FIRST_ROWS, FIRST_FRAMES = 1 << 11, 1 << 8
#: A short recording that is searched again gets a larger window: at wide beams, sliding would keep even more.
RETRY_ROOM = 8
SWEEP_ARCS = 1 << 18
MAX_ARCS = 1 << 24
#: A longer recording keeps only best paths: searching again is cheaper than holding what is seldom wanted.
SHORT_FRAMES = 3000
ONE_PATH = -1.0


class Harvest(NamedTuple):
    """A graph in the form of ``graphs.dag``, and its best path's score: -inf if it has none."""

    arcs: np.ndarray
    nodes: int
    score: float


class Window:
    """``keep`` is the beam of arcs that outlive the window. Unless ``firm``, only a short one's."""

    def __init__(
        self,
        graph: Graph,
        beam: float,
        max_active: int,
        keep: float,
        firm: bool,
        length: int | None = None,
        roomy: bool = False,
    ) -> None:
        self.graph, self.beam, self.max_active, self.keep, self.firm = graph, beam, max_active, keep, firm
        self.kept = np.inf  # the widest beam that ``harvest`` can honour
        self.pruned = False
        self.filled = self.elapsed = self.carried = 0
        self.nodes, self.sweep_at = END + 1, SWEEP_ARCS
        self.earlier: list[np.ndarray] = []

        self.row_limit = WINDOW_ROWS * (RETRY_ROOM if roomy else 1)
        frames = min(length or FIRST_FRAMES, WINDOW_FRAMES)
        self._allocate(frames, frames * min(graph.blocks, max_active) if length else FIRST_ROWS)
        self.store.frames[0] = 0, 0.0, -beam, NONE

    @property
    def length(self) -> int:
        """Frames so far."""
        return self.elapsed + self.filled

    def advance(self, scores: np.ndarray) -> None:
        """Take a block of scores that ``as_scores`` has passed."""
        graph = self.graph
        while True:
            added, pruned = kernels.advance(
                graph.wiring, self.store, graph.scratch(), scores,
                self.filled, self.elapsed == 0, self._row_room, self.beam, self.max_active,
            )  # fmt: skip
            if added < 0:
                raise ModelError("the scores contain NaN or +infinity")
            self.filled += added
            self.pruned |= pruned
            if added == len(scores):
                return
            scores = scores[added:]
            rows = int(self.store.frames["stop"][self.filled])
            if self.filled == WINDOW_FRAMES or rows > self.row_limit:
                self._slide()
            else:
                self._grow(rows)

    def harvest(self, beam: float, openings: int = EVERY_OPENING) -> Harvest:
        """The arcs of all complete paths within ``beam`` of the best, and perhaps more."""
        return self._with_earlier(self._harvest(beam, FROM_FINALS, openings))

    def harvest_parts(self, beam: float) -> tuple[list[np.ndarray], int]:
        """The same arcs in an array for each window, latest first, and the number of nodes."""
        recent = self._harvest(beam, FROM_FINALS)
        return [recent.arcs, *reversed(self.earlier)], recent.nodes

    def trace(self) -> tuple[np.ndarray, float]:
        """The arcs to the best state, latest first, back to where they meet the last trace; and its score."""
        found = self._harvest(ONE_PATH, FROM_BEST)
        if self.earlier and len(found.arcs) and found.arcs["frame"][-1] == self.elapsed:
            return self.best_arcs(self._with_earlier(found)), found.score
        return found.arcs.copy(), found.score

    def best_arcs(self, found: Harvest) -> np.ndarray:
        """The best path of a harvest for ``ONE_PATH``, which may hold other paths through earlier windows."""
        return rank(found.arcs, found.nodes, 1, "words", 0.0).path(0) if self.earlier else found.arcs

    def _with_earlier(self, recent: Harvest) -> Harvest:
        if not self.earlier:
            return recent
        return recent._replace(arcs=np.concatenate([recent.arcs, *reversed(self.earlier)], dtype=ARC))

    def _harvest(self, beam: float, origin: int, openings: int = EVERY_OPENING) -> Harvest:
        graph = self.graph
        request = Request(origin, float(beam), openings, self.filled, self.elapsed, self.carried, self.nodes)
        capacity = 256 if origin == FROM_BEST else (2 if beam < 0 else 64) * (self.filled + 16)
        while True:
            arcs = np.empty(capacity, ARC)
            count, nodes, score = kernels.harvest(graph.wiring, self.store, graph.scratch(), request, arcs)
            if count >= 0:
                return Harvest(arcs[:count], nodes, score)
            capacity *= 4

    def _allocate(self, frames: int, rows: int) -> None:
        self._row_room = min(rows, self.row_limit)
        rows = self._row_room + 2 * self.graph.blocks  # a frame is begun whenever the one before it fits
        self.store = Store(
            np.empty(rows * BLOCK, np.float32), np.empty(rows, np.uint32), np.empty(frames + 1, FRAME)
        )

    def _grow(self, rows: int) -> None:
        """Make room for at least twice the frames and rows in use."""
        old, frames = self.store, max(2 * self.filled, len(self.store.frames) - 1)
        self._allocate(min(frames, WINDOW_FRAMES), max(2 * rows, self._row_room))
        for new, held, used in zip(self.store, old, (rows * BLOCK, rows, self.filled + 1), strict=True):
            new[:used] = held[:used]

    def _slide(self) -> None:
        """Turn the window into arcs, and start the next one from its last frame."""
        keep = self.keep if self.firm or self.length <= SHORT_FRAMES else ONE_PATH
        self.kept = min(self.kept, keep)
        arcs, nodes, _ = self._harvest(keep, FROM_ALL)
        self.earlier.append(_kept(arcs))
        self.carried, self.nodes = self.nodes, nodes
        alpha, rows, frames = self.store
        begin, stop = frames["stop"][self.filled - 1 : self.filled + 1].tolist()
        if sum(map(len, self.earlier)) > self.sweep_at:
            self._sweep((stop - begin) * BLOCK)
        alpha[: (stop - begin) * BLOCK] = alpha[begin * BLOCK : stop * BLOCK]
        rows[: stop - begin] = rows[begin:stop]
        frames[0] = frames[self.filled]
        frames["stop"][0] = stop - begin
        self.elapsed, self.filled = self.length, 0

    def _sweep(self, frontier: int) -> None:
        """Drop the earlier arcs whose paths have since died, and number the nodes afresh."""
        number = np.full(self.nodes, NONE, np.int32)
        first = END + 1
        number[START], number[self.carried : self.carried + frontier] = START, range(first, first + frontier)
        self.carried, self.nodes = first, first + frontier
        for place in reversed(range(len(self.earlier))):
            count, self.nodes = _keep_reached(self.earlier[place], number, self.nodes)
            self.earlier[place] = _kept(self.earlier[place][:count])
        held = sum(map(len, self.earlier))
        self.sweep_at = held + max(held // 4, SWEEP_ARCS)
        if held > MAX_ARCS:
            raise OptionError(
                f"the search would keep more than {MAX_ARCS:,} arcs; narrow the beams, ask for fewer "
                "hypotheses or split the recording"
            )


def _kept(arcs: np.ndarray) -> np.ndarray:
    """A copy. A large one has its own pages, which go back to the system as a lattice takes its place."""
    if arcs.nbytes < 1 << 20:
        return arcs.copy()
    kept = np.frombuffer(mmap.mmap(-1, arcs.nbytes, access=mmap.ACCESS_COPY), ARC)
    kept[:] = arcs
    return kept


@kernel(_nrt=False)
def _keep_reached(arcs: np.ndarray, number: np.ndarray, nodes: int) -> tuple[int, int]:
    """Keep, in front, the arcs whose heads have a ``number``. Returns their count and the next number."""
    count = 0
    for a in range(len(arcs)):
        head, tail = arcs[a].head, arcs[a].tail
        if number[head] != NONE:
            if number[tail] == NONE:
                number[tail] = nodes
                nodes += 1
            arcs[count] = arcs[a]
            arcs[count].head, arcs[count].tail = number[head], number[tail]
            count += 1
    return count, nodes


def as_scores(graph: Graph, scores: np.ndarray) -> np.ndarray:
    """Check a (frames, units) matrix, and give it the one array type that the kernels are compiled for."""
    scores = np.asarray(scores, np.float32)
    if scores.ndim != 2 or scores.shape[1] < graph.columns:
        raise ModelError(f"the scores have shape {scores.shape}; the graph needs (frames, {graph.columns})")
    return scores if scores.flags.carray else scores.copy()
