"""Acyclic graphs as one array of arcs, and their best paths. Trellises and lattices share this form.

Arcs are grouped by head, latest head first. An arc's regret is how much worse it is than the best way into
its head. That best arc comes first in its group, so ties fall the same way whatever is asked for.
"""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from .._base.jit import kernel
from ..errors import OptionError
from .phone_graph import NONE

Array = np.ndarray
Distinct = Literal["words", "classes", "boundaries"]
KINDS = get_args(Distinct)
WORDS, CLASS_STRINGS, BOUNDARIES = range(3)
START, END = 0, 1
MAX_N = 10_000
MAX_PREFIXES = 1 << 24


def record(**fields: str) -> np.dtype:
    """A C-like record type."""
    return np.dtype(list(fields.items()), align=True)


ARC = record(
    head="i4",
    tail="i4",
    state="i4",  # the owner's name for what takes the time; NONE for an arc that takes none
    frame="i4",  # where it starts
    word="i4",  # the word that ends here, or NONE
    label="i4",  # the class of the piece that starts here, or NONE
    regret="f4",
    graph="f4",
    acoustic="f4",
)
#: The best way to a node with one string. ``string`` is a 64-bit hash, and ``label`` its last class.
PREFIX = record(string="u8", regret="f8", label="i4", arc="i4", before="i4")
NODE = record(first="i4", stop="i4", arc="i4")  # its range of prefixes, and its best arc
CURSOR = record(regret="f8", arc="i4", prefix="i4")
SEEN = record(string="u8", node="i8")
CLASS_SLOTS = 8


def check_request(n: int, distinct: str) -> None:
    """Refuse an N-best request that is out of range."""
    if not isinstance(n, int | np.integer) or not 1 <= n <= MAX_N:
        raise OptionError(f"the number of hypotheses must be a whole number from 1 to {MAX_N:,}, not {n}")
    if distinct not in KINDS:
        raise OptionError(f"distinct must be one of {', '.join(KINDS)}, not {distinct!r}")


@dataclass(frozen=True, eq=False)
class Ranking:
    """Paths with distinct strings, best first."""

    arcs: Array
    nodes: Array
    prefixes: Array
    first: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.first

    @property
    def regrets(self) -> list[float]:
        """How far each path scores below the best."""
        return self.prefixes["regret"][self.first : self.stop].tolist()

    @property
    def strings(self) -> list[int]:
        """A hash of each path's string, comparable between rankings of one kind."""
        return self.prefixes["string"][self.first : self.stop].tolist()

    def path(self, rank: int) -> Array:
        """The arcs of one path, latest first."""
        taken = np.empty(len(self.nodes), np.int64)
        return self.arcs.take(taken[: _trace(self.arcs, self.nodes, self.prefixes, self.first + rank, taken)])


def rank(arcs: Array, node_count: int, n: int, distinct: Distinct, beam: float) -> Ranking:
    """The best ``n`` distinct strings among the paths within ``beam`` of the best, exactly."""
    kind = KINDS.index(distinct)
    behind = slack([arcs], node_count)
    nodes, cursors = np.zeros(node_count, NODE), np.empty(len(arcs), CURSOR)
    seen = np.empty(4 << int(n if kind == WORDS else 5 * n).bit_length(), SEEN)
    capacity = min(MAX_PREFIXES, 1024 + len(arcs) * min(n, 32))
    while True:
        prefixes = np.empty(capacity, PREFIX)
        tally = np.empty(CLASS_SLOTS, np.int64)
        first, stop = _rank(arcs, behind, nodes, prefixes, cursors, seen, tally, int(n), kind, float(beam))
        if first >= 0:
            return Ranking(arcs, nodes, prefixes, first, min(stop, first + n))
        if capacity == MAX_PREFIXES:
            raise OptionError(f"{n:,} hypotheses are too many for a recording this long; ask for fewer")
        capacity = min(MAX_PREFIXES, capacity * 4)


def widen(beam: float, found: int, n: int) -> float:
    """The next beam to try, after ``beam`` held only ``found`` of ``n`` strings."""
    if beam > 100:
        return math.inf
    # Where strings are many, their number grows about exponentially with the beam.
    return beam * min(2.5, 1.1 * math.log(n + 1) / math.log(found + 1))


def slack(parts: list[Array], node_count: int) -> Array:
    """How far the best path through each node is behind the best of all. ``parts`` hold the arcs in order."""
    nodes = np.full(node_count, np.inf)
    nodes[END] = 0
    for arcs in parts:
        _slack(arcs, nodes)
    return nodes


@kernel(_nrt=False)
def _slack(arcs: Array, slack: Array) -> None:
    for a in range(len(arcs)):
        behind = slack[arcs[a].head] + arcs[a].regret
        if behind < slack[arcs[a].tail]:
            slack[arcs[a].tail] = behind


@kernel(_nrt=False)
def _rank(
    arcs: Array, slack: Array, nodes: Array, prefixes: Array, cursors: Array, seen: Array, tally: Array,
    n: int, kind: int, beam: float,
) -> tuple[int, int]:  # fmt: skip
    """Give each node its best distinct prefixes, by merging those of its tails. Returns the end's range.

    Prefixes that end in the same class stay distinct whatever follows. So a node needs ``n`` for each class,
    and once it has them, no worse path can be among the best ``n``: the beam closes.
    """
    for i in range(len(seen)):
        seen[i].node = NONE
    mask = np.uint64(len(seen) - 1)
    empty = prefixes[0]
    empty.string, empty.regret, empty.label, empty.arc, empty.before = 0, 0, NONE, NONE, NONE
    nodes[START].stop = count = 1

    a = len(arcs) - 1
    while a >= 0:
        head = arcs[a].head
        node = nodes[head]
        room, waiting = beam - slack[head], 0
        while a >= 0 and arcs[a].head == head:
            tail = nodes[arcs[a].tail]
            if slack[head] < np.inf and tail.stop > tail.first and arcs[a].regret <= room:
                cursor = cursors[waiting]
                cursor.regret, cursor.arc, cursor.prefix = arcs[a].regret, a, tail.first
                waiting += 1
            a -= 1
        node.arc = a + 1
        lead = nodes[arcs[node.arc].tail]
        node.first, node.stop = lead.first, lead.stop  # shared, unless the merge gives something new
        plain = True
        for i in range(waiting):
            arc = arcs[cursors[i].arc]
            plain &= cursors[i].prefix == lead.first and (arc.word if kind == WORDS else arc.label) == NONE
        if plain:
            continue

        for i in range(waiting // 2 - 1, -1, -1):
            _sift(cursors, i, waiting)
        for i in range(CLASS_SLOTS):
            tally[i] = 0
        first, fresh = count, (arcs[node.arc].word if kind == WORDS else arcs[node.arc].label) != NONE
        in_order = True  # most prefixes are repeats, which a cursor passes over without minding the heap
        while waiting and (cursors[0].regret <= room or not in_order):
            cursor = cursors[0]
            arc, before = arcs[cursor.arc], prefixes[cursor.prefix]
            string, label = before.string, before.label
            if kind == WORDS:
                if arc.word != NONE:
                    string = _extend(string, arc.word + 1)
            elif arc.label != NONE and arc.label != label:
                label = arc.label
                string = _extend(string, label + 1 + CLASS_SLOTS * arc.frame * (kind == BOUNDARIES))
            slot = string & mask
            while seen[slot].node == head and seen[slot].string != string:
                slot = (slot + np.uint64(1)) & mask
            if seen[slot].node != head and tally[label + 1] < n:
                if not in_order:
                    _sift(cursors, 0, waiting)
                    in_order = True
                    continue
                if count == len(prefixes):
                    return -1, -1
                seen[slot].node, seen[slot].string = head, string
                new = prefixes[count]
                new.string, new.regret, new.label = string, cursor.regret, label
                new.arc, new.before = cursor.arc, cursor.prefix
                fresh |= cursor.arc != node.arc
                count += 1
                tally[label + 1] += 1
                if tally[label + 1] == n:
                    room = cursor.regret
                    if slack[head] + room + 1e-9 < beam:
                        beam = slack[head] + room + 1e-9
            cursor.prefix += 1
            in_order = cursor.prefix == nodes[arc.tail].stop or cursor.regret > room
            if in_order:
                waiting -= 1
                cursors[0] = cursors[waiting]
                _sift(cursors, 0, waiting)
            else:
                cursor.regret = prefixes[cursor.prefix].regret + arc.regret
        if fresh:
            node.first, node.stop = first, count
        else:
            count = first
    return nodes[END].first, nodes[END].stop


@kernel(_nrt=False, no_cpython_wrapper=True)
def _extend(string: np.uint64, symbol: int) -> np.uint64:
    """SplitMix64's mixing step."""
    x = string + np.uint64(symbol) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _sift(heap: Array, place: int, size: int) -> None:
    """Restore a heap ordered by regret and then arc."""
    regret, arc, prefix = heap[place].regret, heap[place].arc, heap[place].prefix
    while 2 * place + 1 < size:
        child = 2 * place + 1
        left, right = heap[child], heap[min(child + 1, size - 1)]
        if right.regret < left.regret or (right.regret == left.regret and right.arc < left.arc):
            child += 1
        if regret < heap[child].regret or (regret == heap[child].regret and arc < heap[child].arc):
            break
        heap[place] = heap[child]
        place = child
    heap[place].regret, heap[place].arc, heap[place].prefix = regret, arc, prefix


@kernel(_nrt=False)
def _trace(arcs: Array, nodes: Array, prefixes: Array, prefix: int, taken: Array) -> int:
    """Walk back from the end. A node that shares its tail's prefixes was reached by its best arc."""
    node, count = END, 0
    while node != START:
        arc = prefixes[prefix].arc
        if arc != NONE and arcs[arc].head == node:
            prefix = prefixes[prefix].before
        else:
            arc = nodes[node].arc
        taken[count] = arc
        node, count = arcs[arc].tail, count + 1
    return count
