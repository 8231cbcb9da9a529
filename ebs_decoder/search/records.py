"""The record types of the arrays that the search's kernels read and write."""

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
    lane="u4",  # a chain's last state, counted within its block
    junction="u4",
    word="i4",
    opens="?",  # no word can come before this chain
)
JUNCTION = record(first="u4", final="f4")  # its first entry, and the weight of ending here
LINK = record(to="u4", weight="f4")
SOURCES = record(first="u4", stop="u4")

# A window of the trellis. A row holds the scores of one block at one frame, relative to that frame's best.
ROW = record(block="u4", peak="f4")  # the peak is scratch
FRAME = record(stop="i8", best="f8")  # where its rows end, and its best score since the audio began

# Scratch.
ARRIVAL = record(junction="u4", score="f4", last="i4")  # ``last`` heads a list of MOVEs, linked by ``before``
MOVE = record(key="i4", score="f4", weight="f4", word="i4", before="i4", opens="?")
WANTED = record(key="i4", node="i4", score="f4", slack="f4")

IMPOSSIBLE = np.float32(-np.inf)
