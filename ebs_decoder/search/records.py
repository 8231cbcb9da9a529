"""The record types of the arrays that the search's kernels read and write, and their bundles."""

from typing import NamedTuple

import numpy as np

from ..graphs.dag import record

#: States are woken, stored and put to sleep this many at a time, so that the inner loops have no branches.
#: The kernels' cache does not see a change here.
BLOCK = 8

# The graph. Weights are natural logs, and -inf where a move is impossible.
STATE = record(
    unit="u4",
    loop="f4",  # weight of staying
    advance="f4",  # weight of arriving from the state before
    begins="i4",  # the class of the piece that begins here, or NONE
)
PIECE_NAMES = record(
    label="i4",  # index into CLASSES
    phone="i4",
    word="i4",
    tag="i4",
    junction="i4",  # where a chain's last state leads; NONE for other states
    pause="?",
    first="?",  # in the first piece of its phone
)
EXIT = record(
    state="u4",  # a chain's last
    junction="u4",
    word="i4",
    opens="?",  # no word can come before this chain
)
JUNCTION = record(
    first="u4",  # its first entry
    first_jump="u4",
    depth="i4",  # the most jumps that lead here in a row, so every jump goes deeper
    final="f4",  # weight of ending here
)
ENTRY = record(to="u4", weight="f4", unit="u4")  # to a chain's first state, which reads ``unit``
LINK = record(to="u4", weight="f4")
SOURCES = record(first="u4", stop="u4")

# A window of the trellis. A row holds the scores of one block at one frame, relative to that frame's best.
FRAME = record(
    stop="i8",  # where its rows end
    best="f8",  # its best score since the audio began
    floor="f4",  # lower scores were pruned
    traced="i4",  # the state of the latest partial result, or NONE
)

# Scratch. A key is a state, or the number of states plus a junction.
ARRIVAL = record(
    junction="u4",
    score="f4",
    last="i4",  # heads a list of MOVEs, linked by ``before``
    precedence="i4",  # that of its best move
)
MOVE = record(
    key="i4",  # where it comes from
    score="f4",
    weight="f4",
    word="i4",
    precedence="i4",  # the word that has just ended, or NONE; the lower wins a tie
    before="i4",
    opens="?",
)
WANTED = record(key="i4", node="i4", score="f4", slack="f4")
#: How much of each list a harvest has filled.
TALLY = record(arcs="i8", nodes="i8", tails="i8", tail_stop="i8", junction_stop="i8", queued="i8")
BINS = 128  # of the histogram that enforces max_active

IMPOSSIBLE = np.float32(-np.inf)


class Wiring(NamedTuple):
    """The arrays of a ``Graph`` that the search walks."""

    states: np.ndarray
    exit_start: np.ndarray
    exits: np.ndarray
    junctions: np.ndarray
    entries: np.ndarray
    jumps: np.ndarray
    source_range: np.ndarray
    sources: np.ndarray
    margins: np.ndarray


class Store(NamedTuple):
    """The scores of a window's live blocks. ``frames[0]`` is the frame before the window."""

    alpha: np.ndarray  # float32, BLOCK for each row
    rows: np.ndarray  # uint32, the block of each
    frames: np.ndarray  # FRAME


class Scratch(NamedTuple):
    """Never cleared, so that time follows the active states and not the graph.

    An index from an ``_of`` array counts only if it lies in the range in use, and its record points back.
    """

    row_of: np.ndarray  # by block
    arrival_of: np.ndarray  # by junction
    wanted_of: np.ndarray  # by key
    arrivals: np.ndarray  # ARRIVAL
    chosen: np.ndarray  # LINK to the state of each entry that is taken, with its score
    moves: np.ndarray  # MOVE: those into junctions, and after room for them, those into one other head
    wanted: np.ndarray  # WANTED in three parts: states at even frames, states at odd frames, and junctions
    queue: np.ndarray  # a heap of junctions by depth
    histogram: np.ndarray
    tally: np.ndarray  # one TALLY

    @staticmethod
    def of(graph: Wiring) -> "Scratch":
        states, junctions = len(graph.states), len(graph.junctions)
        return Scratch(
            row_of=np.empty(len(graph.exit_start), np.uint32),
            arrival_of=np.empty(junctions, np.uint32),
            wanted_of=np.empty(states + junctions, np.uint32),
            arrivals=np.empty(junctions, ARRIVAL),
            chosen=np.empty(len(graph.entries) + 1, LINK),
            moves=np.empty(len(graph.exits) + len(graph.jumps) + len(graph.entries) + junctions + 2, MOVE),
            wanted=np.empty(2 * states + junctions + 2, WANTED),
            queue=np.empty(junctions, np.int64),
            histogram=np.empty(BINS + BLOCK, np.uint32),
            tally=np.empty(1, TALLY),
        )


class Request(NamedTuple):
    """What to harvest from a window."""

    origin: int  # FROM_FINALS, FROM_BEST or FROM_ALL
    beam: float  # negative for one best path
    openings: int  # EVERY_OPENING, BEST_OPENING or NO_OPENING
    filled: int  # frames in the window
    elapsed: int  # frames before it
    carried: int  # the nodes of the frame before it are numbered from here, by their place in ``alpha``
    nodes: int  # the first free node


#: Where a harvest begins: at the ends of complete paths, at the best state, or at every live state.
FROM_FINALS, FROM_BEST, FROM_ALL = range(3)
#: Which ways to the end of a path's first word it lists. They all say the same, so words need few or none.
EVERY_OPENING, BEST_OPENING, NO_OPENING = range(3)
