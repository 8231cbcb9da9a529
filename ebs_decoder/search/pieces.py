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
#: The best way from the node where a piece began to a later one inside it.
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

    Open pieces are needed for only a frame, so they live in a ring. The junctions where paths end become one
    node, and their final weights go on the arcs into it.
    """
    mask = len(ring) - 1
    count = opened = ends = 0
    while steps[ends].head == END:
        places[steps[ends].tail].number, places[steps[ends].tail].final = NONE, steps[ends].graph
        ends += 1
    frames[START], nodes = 0, 1
    stop = len(steps)
    while stop > ends:
        head, first = steps[stop - 1].head, stop - 1
        while steps[first - 1].head == head:
            first -= 1
        here, room = places[head], beam - slack[head].slack
        here.first = opened
        for s in range(first, stop):
            step = steps[s]
            if not step.regret <= room or slack[head].slack == np.inf:
                continue
            tail = places[step.tail]
            if tail.stop > tail.first and opened + (tail.stop - tail.first) >= tail.first + len(ring):
                return -1, 0
            if tail.stop > tail.first and (step.state == NONE or step.label != NONE):  # a piece has ended
                node = here if step.state == NONE else tail
                if node.number == 0:
                    node.number, frames[nodes] = nodes, step.frame
                    nodes += 1
                for p in range(tail.first, tail.stop):
                    piece = ring[p & mask]
                    if piece.regret + step.regret <= room:
                        if count == len(arcs):
                            return -1, 0
                        arc, name = arcs[count], names[piece.state]
                        arc.source, arc.target = places[piece.origin].number, node.number
                        arc.label, arc.phone, arc.pause, arc.first = (
                            name.label,
                            name.phone,
                            name.pause,
                            name.first,
                        )
                        arc.word, arc.tag = step.word, NONE if step.word == NONE else name.tag
                        arc.acoustic, arc.graph = piece.acoustic, piece.graph + node.final
                        count += 1
            if step.label != NONE:
                if step.tail == START or tail.number:
                    new = ring[opened & mask]
                    new.origin, new.state, new.regret = step.tail, step.state, step.regret
                    new.acoustic, new.graph = step.acoustic, step.graph
                    opened += 1
            elif step.state != NONE:
                for p in range(tail.first, tail.stop):
                    piece = ring[p & mask]
                    regret, origin = piece.regret + step.regret, places[piece.origin]
                    if regret > room:
                        continue
                    if not (
                        here.first <= origin.slot < opened and ring[origin.slot & mask].origin == piece.origin
                    ):
                        origin.slot = opened
                        opened += 1
                    elif regret >= ring[origin.slot & mask].regret:
                        continue
                    new = ring[origin.slot & mask]
                    new.origin, new.state, new.regret = piece.origin, step.state, regret
                    new.acoustic, new.graph = piece.acoustic + step.acoustic, piece.graph + step.graph
        here.stop, stop = opened, first
    frames[nodes] = steps[0].frame
    for a in range(count):
        if arcs[a].target == NONE:
            arcs[a].target = nodes
    return count, nodes + 1
