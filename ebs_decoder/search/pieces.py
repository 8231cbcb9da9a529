"""From the trellis's arcs, which take a frame each, to a lattice's, which take a piece each."""

import numpy as np

from .._base.jit import kernel
from ..errors import OptionError
from ..graphs import dag
from ..graphs.dag import END, START, record
from ..graphs.phone_graph import NONE
from ..lattice import Lattice
from ..lattice.path import Symbols
from ..lattice.tables import LATTICE_ARC
from .graph import Graph
from .window import Harvest

MAX_LATTICE_ARCS = 1 << 23
#: The best way from the node where a piece began to a later one inside it. At a junction, the piece has
#: only jumps so far, and no state.
OPEN = record(origin="i4", state="i4", regret="f8", acoustic="f8", graph="f8")
#: A node's range of open pieces, its own place as an origin, and its number in the lattice.
PLACE = record(first="i8", stop="i8", slot="i8", number="i4", final="f4")


def build_lattice(graph: Graph, found: Harvest, beam: float, frame_step: float, first_frame: int) -> Lattice:
    """Every piece that lies on a path within ``beam`` of the best, with its best alignment to states."""
    slack = dag.slack(found.arcs, found.nodes)
    capacity = 1 << min(len(found.arcs).bit_length() + 2, MAX_LATTICE_ARCS.bit_length() - 1)
    while True:
        arcs, frames = np.empty(capacity, LATTICE_ARC), np.empty(found.nodes + 1, np.int64)
        places, ring = np.zeros(found.nodes, PLACE), np.empty(capacity // 2, OPEN)
        count, nodes = _join(found.arcs, slack, graph.names, places, ring, arcs, frames, beam)
        if count >= 0:
            symbols = Symbols(graph.phones, graph.words, graph.tags)
            return Lattice(frames[:nodes] + first_frame, arcs[:count], symbols, frame_step)
        if capacity == MAX_LATTICE_ARCS:
            raise OptionError(f"the lattice would pass {MAX_LATTICE_ARCS:,} arcs; narrow lattice_beam")
        capacity = min(4 * capacity, MAX_LATTICE_ARCS)


@kernel(_nrt=False)
def _join(
    steps: np.ndarray, slack: np.ndarray, names: np.ndarray, places: np.ndarray, ring: np.ndarray,
    arcs: np.ndarray, frames: np.ndarray, beam: float,
) -> tuple[int, int]:  # fmt: skip
    """Carry the open pieces forward in time. Returns the numbers of arcs (-1 if too many) and nodes.

    Open pieces are needed for only a frame, so they live in a ring. Jumps join the piece after them.
    The junctions where paths end become one node, and their final weights go on the arcs into it.
    """
    mask = len(ring) - 1
    count, nodes, frames[START] = 0, 1, 0
    places[START].stop = opened = _open(places, ring, 0, 0, START, NONE, 0.0, 0.0, 0.0)
    stop = len(steps)
    while stop:
        head, first = steps[stop - 1].head, stop - 1
        while first and steps[first - 1].head == head:
            first -= 1
        here, room = places[head], beam - slack[head].slack
        here.first = opened
        for s in range(first, stop):
            step, tail = steps[s], places[steps[s].tail]
            if not step.regret <= room or slack[head].slack == np.inf or tail.stop == tail.first:
                continue
            if opened + (tail.stop - tail.first) >= tail.first + len(ring):
                return -1, 0
            if ring[tail.first & mask].state == NONE or (step.state != NONE and step.label == NONE):
                for p in range(tail.first, tail.stop):
                    piece = ring[p & mask]
                    if piece.regret + step.regret <= room:
                        opened = _open(
                            places, ring, here.first, opened, piece.origin, step.state,
                            piece.regret + step.regret, piece.acoustic + step.acoustic,
                            piece.graph + step.graph,
                        )  # fmt: skip
                continue

            node = head if step.state == NONE else step.tail  # the tail's pieces end here, and new ones begin
            if places[node].number == 0:
                places[node].number, frames[nodes] = nodes, step.frame
                nodes += 1
            for p in range(tail.first, tail.stop):
                piece = ring[p & mask]
                if piece.regret + step.regret <= room:
                    if count + 1 == len(arcs):
                        return -1, 0
                    arc, name = arcs[count], names[piece.state]
                    arc.source, arc.target = places[piece.origin].number, node
                    arc.label, arc.phone, arc.pause, arc.first = (
                        name.label,
                        name.phone,
                        name.pause,
                        name.first,
                    )
                    arc.word, arc.tag = step.word, NONE if step.word == NONE else name.tag
                    arc.acoustic, arc.graph = piece.acoustic, piece.graph
                    count += 1
            opened = _open(
                places, ring, here.first, opened, node, step.state,
                np.float64(step.regret), np.float64(step.acoustic), np.float64(step.graph),
            )  # fmt: skip
        here.stop, stop = opened, first

    frames[nodes] = steps[0].frame
    _finish(places, ring, arcs[:count], arcs[-1:], nodes)
    return count, nodes + 1


@kernel(_nrt=False, no_cpython_wrapper=True)
def _finish(places: np.ndarray, ring: np.ndarray, arcs: np.ndarray, spare: np.ndarray, end: int) -> None:
    """Number the arcs' targets. The best path's last arc leads those into ``end``, so that it wins ties."""
    mask = len(ring) - 1
    for p in range(places[END].first, places[END].stop):
        origin = places[ring[p & mask].origin]
        origin.number, origin.final = end, ring[p & mask].graph
    winner, lead = ring[places[END].first & mask].origin, NONE
    for a in range(len(arcs)):
        wins, target = arcs[a].target == winner, places[arcs[a].target]
        arcs[a].target, arcs[a].graph = target.number, arcs[a].graph + target.final
        if lead == NONE and target.number == end:
            lead = a
        if wins:
            spare[0] = arcs[a]
            arcs[a] = arcs[lead]
            arcs[lead], winner = spare[0], NONE


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _open(
    places: np.ndarray, ring: np.ndarray, first: int, stop: int,
    origin: int, state: int, regret: float, acoustic: float, graph: float,
) -> int:  # fmt: skip
    """Add a piece to the ring's ``first:stop``, unless a better one has its origin. Returns the new stop."""
    mask, place = len(ring) - 1, places[origin]
    if not (first <= place.slot < stop and ring[place.slot & mask].origin == origin):
        place.slot, stop = stop, stop + 1
    elif regret >= ring[place.slot & mask].regret:
        return stop
    new = ring[place.slot & mask]
    new.origin, new.state, new.regret, new.acoustic, new.graph = origin, state, regret, acoustic, graph
    return stop
