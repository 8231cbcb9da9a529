"""One forward pass, held in bounded memory: recent frames in full, earlier ones as a few arcs."""

from typing import NamedTuple

import numpy as np

from .._base.jit import kernel
from ..errors import ModelError, OptionError
from ..graphs.dag import ARC, END, START
from ..graphs.phone_graph import NONE
from . import kernels
from .graph import Graph
from .records import ARRIVAL, BLOCK, FRAME, MOVE, ROW, WANTED

WINDOW_ROWS = 1 << 19
WINDOW_FRAMES = 1 << 13
#: A short recording that is searched again gets a larger window: at wide beams, sliding would keep even more.
RETRY_ROOM = 8
SWEEP_ARCS = 1 << 18
MAX_ARCS = 1 << 24
#: A longer recording keeps only best paths: searching again is cheaper than holding what is seldom wanted.
SHORT_FRAMES = 3000
ONE_PATH = -1.0


class Harvest(NamedTuple):
    """A graph in the form of ``lattice.dag``, and its best path's score: -inf if it has none."""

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

        blocks = len(graph.exit_start) - 1
        frames = min(length or WINDOW_FRAMES, WINDOW_FRAMES)
        self.row_limit = WINDOW_ROWS * (RETRY_ROOM if roomy else 1)
        rows = min(frames * blocks, self.row_limit) + 2 * blocks
        self.alpha, self.rows = np.empty(rows * BLOCK, np.float32), np.empty(rows, ROW)
        self.frames = np.empty(frames + 1, FRAME)
        self.frames[0] = 0, 0.0

    @property
    def length(self) -> int:
        """Frames so far."""
        return self.elapsed + self.filled

    def advance(self, scores: np.ndarray) -> None:
        """Take a block of scores that ``as_scores`` has passed."""
        graph, (slots, arrivals) = self.graph, self._scratch()
        while True:
            added, pruned = kernels.advance(
                graph.states, graph.exit_start, graph.exits, graph.junctions, graph.entries, graph.margins,
                self.alpha, self.rows, self.frames, slots, arrivals,
                scores, self.filled, self.elapsed == 0, self.row_limit, self.beam, self.max_active,
            )  # fmt: skip
            if added < 0:
                raise ModelError("the scores contain NaN or +infinity")
            self.filled += added
            self.pruned |= pruned
            if added == len(scores):
                return
            scores = scores[added:]
            self._slide()

    def harvest(
        self, beam: float, origin: int = kernels.FROM_FINALS, openings: int = kernels.EVERY_OPENING
    ) -> Harvest:
        """The arcs of all paths within ``beam`` of the best, and perhaps more."""
        recent = self._harvest(beam, origin, openings)
        if not self.earlier:
            return recent
        return recent._replace(arcs=np.concatenate([recent.arcs, *reversed(self.earlier)], dtype=ARC))

    def _harvest(self, beam: float, origin: int, openings: int) -> Harvest:
        graph, (slots, arrivals) = self.graph, self._scratch()
        moves = np.empty(len(graph.exits) + len(graph.entries) + len(graph.junctions) + 2, MOVE)
        wanted = np.empty(2 * len(graph.states) + len(graph.junctions) + 2, WANTED)
        capacity = 2 * self.filled + 2 if beam < 0 else 64 * self.filled + 1024
        while True:
            arcs = np.empty(capacity, ARC)
            count, nodes, score = kernels.harvest(
                graph.states, graph.exit_start, graph.exits, graph.junctions, graph.source_range,
                graph.sources, self.alpha, self.rows, self.frames, slots, arrivals, moves, wanted,
                arcs, self.filled, self.elapsed, origin, beam, openings, self.carried, self.nodes,
            )  # fmt: skip
            if count >= 0:
                return Harvest(arcs[:count], nodes, score)
            capacity *= 4

    def _scratch(self) -> tuple[np.ndarray, np.ndarray]:
        """New for each call, so that threads can share a finished window. Untouched memory costs nothing."""
        graph, junctions = self.graph, len(self.graph.junctions)
        slots = len(graph.exit_start) + 2 * junctions + len(graph.states) + kernels.BINS
        return np.empty(slots, np.uint32), np.empty(junctions, ARRIVAL)

    def _slide(self) -> None:
        """Turn the window into arcs, and start the next one from its last frame."""
        keep = self.keep if self.firm or self.length <= SHORT_FRAMES else ONE_PATH
        self.kept = min(self.kept, keep)
        arcs, nodes, _ = self._harvest(keep, kernels.FROM_ALL, kernels.EVERY_OPENING)
        self.earlier.append(arcs.copy())
        self.carried, self.nodes = self.nodes, nodes
        begin, stop = self.frames["stop"][self.filled - 1 : self.filled + 1].tolist()
        if sum(map(len, self.earlier)) > self.sweep_at:
            self._sweep((stop - begin) * BLOCK)
        self.alpha[: (stop - begin) * BLOCK] = self.alpha[begin * BLOCK : stop * BLOCK]
        self.rows[: stop - begin] = self.rows[begin:stop]
        self.frames[0] = stop - begin, self.frames["best"][self.filled]
        self.elapsed, self.filled = self.length, 0

    def _sweep(self, frontier: int) -> None:
        """Drop the earlier arcs whose paths have since died, and number the nodes afresh."""
        number = np.full(self.nodes, NONE, np.int32)
        first = END + 1
        number[START], number[self.carried : self.carried + frontier] = START, range(first, first + frontier)
        self.carried, self.nodes = first, first + frontier
        for place in reversed(range(len(self.earlier))):
            count, self.nodes = _keep_reached(self.earlier[place], number, self.nodes)
            self.earlier[place] = self.earlier[place][:count].copy()
        held = sum(map(len, self.earlier))
        self.sweep_at = held + max(held // 4, SWEEP_ARCS)
        if held > MAX_ARCS:
            raise OptionError(
                f"the search would keep more than {MAX_ARCS:,} arcs; narrow the beams, ask for fewer "
                "hypotheses or split the recording"
            )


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
