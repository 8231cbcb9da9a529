"""From the trellis's arcs, which take a frame each, to a lattice's, which take a piece each."""

from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np

from .._base.jit import kernel
from ..errors import OptionError
from ..graphs import dag
from ..graphs.dag import END, START, record
from ..graphs.phone_graph import NONE
from ..lattice import Lattice
from ..lattice.tables import LATTICE_ARC, MAX_ARCS
from .graph import Graph

#: The best way from the node where a piece began to a later one inside it. At a junction, the piece has
#: only jumps so far, and no state.
OPEN = record(origin="i4", state="i4", regret="f8", acoustic="f8", graph="f8")
#: A trellis node's range of open pieces, its own place as an origin, and its number in the lattice.
PLACE = record(first="u4", stop="u4", slot="u4", number="i4")
PROGRESS = record(
    arcs="i8",
    nodes="i8",
    opened="i8",  # pieces
    left="i8",  # steps of this part
    frame="i8",
    this_frame="i8",  # its first open piece
    last_frame="i8",  # that of the frame before, and so the oldest still needed
)
FIRST_RING = 1 << 10
DONE, RING_IS_FULL, ARCS_ARE_FULL = range(3)


class _Work(NamedTuple):
    slack: np.ndarray  # by trellis node
    places: np.ndarray  # PLACE, by trellis node
    ring: np.ndarray  # OPEN; they are needed for only a frame
    arcs: np.ndarray  # LATTICE_ARC
    frames: np.ndarray  # by lattice node
    progress: np.ndarray  # one PROGRESS


def build_lattice(
    graph: Graph, parts: list[np.ndarray], nodes: int, beam: float, frame_step: float, first_frame: int
) -> Lattice:
    """Every piece that lies on a path within ``beam`` of the best, with its best alignment to states.

    ``parts`` is emptied as the lattice grows, so that a long recording is never held in both forms.
    """
    last_frame, capacity = parts[0]["frame"][0], min(4 * sum(map(len, parts)) + 1024, MAX_ARCS)
    work = _Work(
        dag.slack(parts, nodes), np.zeros(nodes, PLACE), np.empty(FIRST_RING, OPEN),
        np.empty(capacity, LATTICE_ARC), np.empty(nodes + 1, np.int64), np.zeros(1, PROGRESS),
    )  # fmt: skip
    work.ring[0], work.places[START], work.frames[0] = (START, NONE, 0, 0, 0), (0, 1, 0, 0), 0
    work.progress["nodes"] = work.progress["opened"] = 1
    while parts:
        steps = parts.pop()
        work.progress["left"] = len(steps)
        while (outcome := _join(steps, graph.names, work, beam)) != DONE:
            work = _enlarged(work, outcome)
    count, end = _finish(work, int(last_frame))
    frames, arcs = work.frames[: end + 1] + first_frame, work.arcs[:count]
    del work
    return Lattice(frames, arcs, graph.symbols, frame_step, copy=False)


def _enlarged(work: _Work, outcome: int) -> _Work:
    if outcome == RING_IS_FULL:
        return work._replace(ring=np.tile(work.ring, 2))
    if len(work.arcs) == MAX_ARCS:
        raise OptionError(f"the lattice would pass {MAX_ARCS:,} arcs; narrow lattice_beam")
    arcs = np.empty(min(4 * len(work.arcs), MAX_ARCS), LATTICE_ARC)
    arcs[: len(work.arcs)] = work.arcs
    return work._replace(arcs=arcs)


@kernel(_nrt=False)
def _join(steps: np.ndarray, names: np.ndarray, work: _Work, beam: float) -> int:
    """Carry the open pieces forward in time, a head at a time. It can resume after it has run out of room."""
    places, ring, progress, mask = work.places, work.ring, work.progress[0], len(work.ring) - 1
    while progress.left:
        stop = progress.left
        head, first, most = steps[stop - 1].head, stop, np.int64(0)
        while first and steps[first - 1].head == head:
            first -= 1
            most += np.int64(places[steps[first].tail].stop - places[steps[first].tail].first)
        if steps[first].frame != progress.frame:
            progress.frame, progress.last_frame = steps[first].frame, progress.this_frame
            progress.this_frame = progress.opened
        if progress.opened + most > progress.last_frame + len(ring):
            return RING_IS_FULL
        if progress.arcs + most >= len(work.arcs):
            return ARCS_ARE_FULL

        here, room = places[head], beam - work.slack[head]
        here.first = here.stop = progress.opened
        for s in range(first, stop if work.slack[head] < np.inf else first):
            step, tail = steps[s], places[steps[s].tail]
            if not step.regret <= room or tail.stop == tail.first:
                continue
            if ring[tail.first & mask].state == NONE or (step.state != NONE and step.label == NONE):
                for p in range(tail.first, tail.stop):  # jumps join the piece after them
                    piece = ring[p & mask]
                    if piece.regret + step.regret <= room:
                        _open(work, step, piece.origin, piece.regret, piece.acoustic, piece.graph)
            else:
                node = head if step.state == NONE else step.tail
                _close(work, names, step, node, room)
                _open(work, step, node, 0.0, 0.0, 0.0)
        progress.opened, progress.left = here.stop, first
    return DONE


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _open(work: _Work, step: Any, origin: int, regret: float, acoustic: float, graph: float) -> None:
    """Take a piece along ``step``, unless a better one from its origin is there already."""
    ring, mask, here, place = work.ring, len(work.ring) - 1, work.places[step.head], work.places[origin]
    regret += step.regret
    if not (here.first <= place.slot < here.stop and ring[place.slot & mask].origin == origin):
        place.slot = here.stop
        here.stop += 1
    elif regret >= ring[place.slot & mask].regret:
        return
    new = ring[place.slot & mask]
    new.origin, new.state, new.regret = origin, step.state, regret
    new.acoustic, new.graph = acoustic + step.acoustic, graph + step.graph


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _close(work: _Work, names: np.ndarray, step: Any, node: int, room: float) -> None:
    """Make arcs to ``node`` of the pieces that end where ``step`` begins."""
    progress, target, tail = work.progress[0], work.places[node], work.places[step.tail]
    if target.number == 0:
        target.number, work.frames[progress.nodes] = progress.nodes, step.frame
        progress.nodes += 1
    for p in range(tail.first, tail.stop):
        piece = work.ring[p & (len(work.ring) - 1)]
        if piece.regret + step.regret <= room:
            arc, name = work.arcs[progress.arcs], names[piece.state]
            arc.source, arc.target = work.places[piece.origin].number, target.number
            arc.label, arc.phone, arc.pause, arc.first = name.label, name.phone, name.pause, name.first
            arc.word, arc.tag = step.word, NONE if step.word == NONE else name.tag
            arc.acoustic, arc.graph = piece.acoustic, piece.graph
            progress.arcs += 1


def _finish(work: _Work, last_frame: int) -> tuple[int, int]:
    """Make one node of the junctions where paths end. Returns the number of arcs, and that node.

    The final weights go on the arcs into it. The best path's arc leads them, so that it wins ties.
    """
    count, nodes, *_ = work.progress.item(0)
    end = int(work.frames[:nodes].searchsorted(last_frame))
    kept = bisect_left(work.arcs["target"], end, hi=count)
    last = work.arcs[kept:count].copy()
    return _gather(work, last, last["target"].searchsorted(np.arange(end, nodes + 1)), kept, end), end


@kernel(_nrt=False)
def _gather(work: _Work, last: np.ndarray, first_into: np.ndarray, count: int, end: int) -> int:
    for p in range(work.places[END].first, work.places[END].stop):
        ending = work.ring[p & (len(work.ring) - 1)]
        node = work.places[ending.origin].number - end
        for a in range(first_into[node], first_into[node + 1]):
            work.arcs[count] = last[a]
            work.arcs[count].target, work.arcs[count].graph = end, last[a].graph + ending.graph
            count += 1
    return count
