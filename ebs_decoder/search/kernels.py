"""The beam search's inner loops.

A path's score is the sum of its frames' scores and its graph weights: entries, loops and the final weight.
``advance`` runs Viterbi forwards and stores only the scores of the states that survive. ``harvest`` walks
back through them, working the links out again from the graph, and lists those near the best path as arcs.

Scratch arrays are never cleared, so that time follows the active states: an index read from ``slots`` counts
only if it lies in the range in use and the record there points back.
"""

import numpy as np

from .._base.jit import kernel
from ..graphs.dag import END, START
from ..graphs.phone_graph import NONE
from .records import BLOCK, IMPOSSIBLE

Array = np.ndarray
BINS = 128  # of the histogram that enforces max_active
LANES = np.uint64(BLOCK)
#: Where ``harvest`` begins: at the ends of complete paths, at the best state, or at every live state.
FROM_FINALS, FROM_BEST, FROM_ALL = range(3)
#: Which ways to the end of a path's first word it lists. They all say the same, so words need few or none.
EVERY_OPENING, BEST_OPENING, NO_OPENING = range(3)


@kernel(_nrt=False)
def advance(
    states: Array, exit_start: Array, exits: Array, junctions: Array, entries: Array, margins: Array,
    alpha: Array, rows: Array, frames: Array, slots: Array, arrivals: Array,
    scores: Array, filled: int, fresh: bool, row_limit: int, beam: float, max_active: int,
) -> tuple[int, bool]:  # fmt: skip
    """Add frames after ``frames[filled]`` until the scores end or the window is full.

    Returns how many were added, or -1 for a score that is NaN or +inf, and whether any state was pruned.
    """
    blocks = len(exit_start) - 1
    histogram = slots[len(slots) - BINS :]
    pruned = False
    for t in range(len(scores)):
        f = filled + t
        begin, stop = frames[f - 1].stop if f else 0, frames[f].stop
        if f + 1 == len(frames) or (f and stop > row_limit):
            return t, pruned
        heard = scores[t]
        valid = True
        for unit in range(len(heard)):
            valid &= heard[np.uint64(unit)] < np.inf
        if not valid:
            return -1, pruned

        arrived = 0
        if fresh and f == 0:
            arrivals[0].junction, arrivals[0].score, arrived = 0, 0, 1
        top = stop
        for row in range(begin, stop):
            block = rows[np.uint64(row)].block
            rows[np.uint64(top)].block, slots[block] = block, top
            here, there, base = np.uint64(row) * LANES, np.uint64(top) * LANES, block * LANES
            top += 1
            before = IMPOSSIBLE
            for k in range(BLOCK):
                lane = np.uint64(k)
                state, score = states[base + lane], alpha[here + lane]
                alpha[there + lane] = _larger(score + state.loop, before + state.advance)
                before = score
            for e in range(exit_start[block], exit_start[block + np.uint64(1)]):
                way_out = exits[np.uint64(e)]
                score = alpha[here + way_out.lane]
                if score > IMPOSSIBLE:
                    key = np.uint64(blocks) + way_out.junction
                    i = slots[key]
                    if i < arrived and arrivals[i].junction == way_out.junction:
                        arrivals[i].score = _larger(arrivals[i].score, score)
                    else:
                        new = arrivals[np.uint64(arrived)]
                        new.junction, new.score, slots[key] = way_out.junction, score, arrived
                        arrived += 1

        for row in range(begin, stop):  # chains that run on into the next block
            score = alpha[np.uint64(row * BLOCK + BLOCK - 1)]
            following = rows[np.uint64(row)].block + np.uint64(1)
            if score > IMPOSSIBLE and following < blocks and states[following * LANES].advance == 0:
                top = _offer(alpha, rows, slots, stop, top, following * LANES, score)
        leader = arrivals[0]
        for a in range(arrived if len(margins) else 0):
            leader = arrivals[np.uint64(a)] if arrivals[np.uint64(a)].score > leader.score else leader
        for a in range(arrived):
            junction, score = arrivals[np.uint64(a)].junction, arrivals[np.uint64(a)].score
            if len(margins) and leader.score - score > margins[leader.junction, junction]:
                continue
            for e in range(junctions[junction].first, junctions[junction + np.uint64(1)].first):
                entry = entries[np.uint64(e)]
                top = _offer(alpha, rows, slots, stop, top, np.uint64(entry.to), score + entry.weight)

        best = IMPOSSIBLE
        for row in range(stop, top):
            here, base, peak = np.uint64(row) * LANES, rows[np.uint64(row)].block * LANES, IMPOSSIBLE
            for k in range(BLOCK):
                lane = np.uint64(k)
                score = alpha[here + lane] + heard[states[base + lane].unit]
                alpha[here + lane] = score
                peak = _larger(peak, score)
            rows[np.uint64(row)].peak = peak
            best = _larger(best, peak)
        if best == IMPOSSIBLE:
            top = stop

        live = alpha[stop * BLOCK : top * BLOCK]
        floor = np.float32(-beam)
        if len(live) > max_active:
            floor = _floor(live, best, floor, max_active, histogram)
        for k in range(len(live)):
            score = live[np.uint64(k)] - best
            pruned |= (score < floor) & (score > IMPOSSIBLE)
            live[np.uint64(k)] = score if score >= floor else IMPOSSIBLE
        kept = stop
        for row in range(stop, top):
            peak = rows[np.uint64(row)].peak
            if peak > IMPOSSIBLE and peak - best >= floor:
                if kept < row:
                    rows[np.uint64(kept)].block = rows[np.uint64(row)].block
                    for k in range(BLOCK):
                        alpha[np.uint64(kept * BLOCK + k)] = alpha[np.uint64(row * BLOCK + k)]
                kept += 1
        frames[f + 1].stop, frames[f + 1].best = kept, frames[f].best + best
    return len(scores), pruned


@kernel(_nrt=False, no_cpython_wrapper=True)
def _larger(a: np.float32, b: np.float32) -> np.float32:
    return a if a > b else b


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _offer(
    alpha: Array, rows: Array, slots: Array, begin: int, top: int, state: np.uint64, score: np.float32
) -> int:
    """Raise ``state`` to ``score`` in the frame of rows ``begin:top``, waking its block. Returns the top."""
    block = state // LANES
    row = slots[block]
    if not (begin <= row < top and rows[row].block == block):
        row = np.uint32(top)
        rows[row].block, slots[block] = block, row
        top += 1
        for k in range(BLOCK):
            alpha[row * LANES + np.uint64(k)] = IMPOSSIBLE
    place = row * LANES + state % LANES
    alpha[place] = _larger(alpha[place], score)
    return top


@kernel(_nrt=False, no_cpython_wrapper=True)
def _floor(live: Array, best: np.float32, floor: np.float32, max_active: int, histogram: Array) -> np.float32:
    """Raise ``floor`` until at most ``max_active`` states are above it, or only the best bin is."""
    count, lowest = 0, np.float32(0)
    for k in range(len(live)):
        score = live[np.uint64(k)] - best
        count += (score >= floor) & (score > IMPOSSIBLE)
    if count <= max_active:
        return floor
    for k in range(len(live)):
        score = live[np.uint64(k)] - best
        lowest = score if (score >= floor) & (score > IMPOSSIBLE) & (score < lowest) else lowest
    width = lowest / BINS - 1e-6
    for k in range(BINS):
        histogram[k] = 0
    for k in range(len(live)):
        score = live[np.uint64(k)] - best
        if score >= lowest:
            histogram[np.uint64(score / width) % np.uint64(BINS)] += 1
    kept, count = 1, histogram[0]
    while kept < BINS and count + histogram[kept] <= max_active:
        count += histogram[kept]
        kept += 1
    return _larger(floor, np.float32(kept * width))


@kernel(_nrt=False)
def harvest(
    states: Array, exit_start: Array, exits: Array, junctions: Array, source_range: Array, sources: Array,
    alpha: Array, rows: Array, frames: Array, slots: Array, arrivals: Array, moves: Array, wanted: Array,
    arcs: Array, filled: int, elapsed: int, origin: int, beam: float, openings: int,
    carried: int, nodes: int,
) -> tuple[int, int, float]:  # fmt: skip
    """List, latest first, the window's arcs that lie on a path within ``beam`` of the best.

    A negative beam keeps one best path.
    ``elapsed`` frames came before the window; the nodes of the last of them are numbered from ``carried`` by
    their place in ``alpha``. New nodes are numbered from ``nodes``.
    Returns the number of arcs (-1 if they do not fit), the next free node and the best score.

    A key is a state, or ``len(states)`` plus a junction. ``wanted`` has three parts: the states that kept
    arcs leave from at even frames, those at odd frames, and the junctions.
    """
    size, blocks = len(states), len(exit_start) - 1
    wanted_slots = slots[blocks + len(junctions) :]
    count, total = 0, -np.inf
    f = filled + 1
    heads = head_stop = size * (f & 1)
    if origin == FROM_ALL:
        f -= 1
        heads = head_stop = size * (f & 1)
        begin = frames[f - 1].stop * BLOCK
        for place in range(begin, frames[f].stop * BLOCK):
            if alpha[place] > IMPOSSIBLE:
                head = wanted[head_stop]
                head.key, head.node = (
                    rows[place // BLOCK].block * BLOCK + place % BLOCK,
                    nodes + place - begin,
                )
                head.score, head.slack = alpha[place], 0
                head_stop += 1
        nodes += frames[f].stop * BLOCK - begin
    else:
        wanted[heads].key, wanted[heads].node, wanted[heads].slack = NONE, END, 0
        head_stop += 1

    while f and head_stop > heads:
        begin, stop = frames[f - 2].stop if f > 1 else 0, frames[f - 1].stop
        for row in range(begin, stop):
            slots[rows[np.uint64(row)].block] = row
        tails = tail_stop = size - heads
        junction_stop = 2 * size
        at_start = f == 1 and elapsed == 0
        arrived, listed = -1, len(exits)
        w = heads
        while w < junction_stop:
            head = wanted[w]
            key = head.key
            w += 1
            if w == head_stop and key < size:
                w = 2 * size
            is_state = 0 <= key < size
            if arrived < 0 and (key == NONE or source_range[key].stop):
                arrived = _arrive(exit_start, exits, alpha, rows, slots, arrivals, moves, begin, stop)
                if at_start:
                    arrivals[0].junction, arrivals[0].score, slots[blocks], arrived = 0, 0, 0, 1

            # The moves into this head, as a linked list. Those into a junction are listed already.
            last = NONE
            if is_state:
                for s in range(source_range[key].first, source_range[key].stop):
                    i = slots[blocks + sources[s].to]
                    if i < arrived and arrivals[i].junction == sources[s].to:
                        last = _list(moves, listed, last, size + sources[s].to, arrivals[i].score,
                                     sources[s].weight)  # fmt: skip
                for back in range(1, -1, -1):
                    weight = states[key].advance if back else states[key].loop
                    if weight > IMPOSSIBLE:
                        block = (key - back) // BLOCK
                        row = slots[block]
                        if begin <= row < stop and rows[row].block == block:
                            score = alpha[row * BLOCK + (key - back) % BLOCK]
                            last = _list(moves, listed, last, key - back, score, weight)
            elif key != NONE:
                last = NONE if at_start else arrivals[slots[blocks + key - size]].last
            elif origin == FROM_FINALS:
                for a in range(arrived):
                    junction = arrivals[a].junction
                    last = _list(moves, listed, last, size + junction, arrivals[a].score,
                                 junctions[junction].final)  # fmt: skip
            else:
                for place in range(begin * BLOCK, stop * BLOCK):
                    if alpha[place] == 0 and last == NONE:
                        state = rows[place // BLOCK].block * BLOCK + place % BLOCK
                        last = _list(moves, listed, last, state, alpha[place], np.float32(0))

            # The best move goes first. Between equals, the word that the grammar lists first wins.
            best, winner, m = IMPOSSIBLE, NONE, last
            while m != NONE:
                score = moves[m].score + moves[m].weight
                if score > best or (score == best and winner != NONE and moves[m].word < moves[winner].word):
                    best, winner = score, m
                m = moves[m].before
            if key == NONE:
                total = frames[filled].best + best
            m, following = winner, last if beam >= 0 else NONE
            while m != NONE:
                move = moves[m]
                regret = best - (move.score + move.weight)
                slack = head.slack + regret
                if m == winner or (slack <= beam and regret < np.inf):
                    if count == len(arcs):
                        return -1, nodes, total
                    opening = openings if move.opens and move.word != NONE else EVERY_OPENING
                    slack = np.inf if opening == BEST_OPENING else slack
                    if at_start or opening == NO_OPENING:
                        node = START
                    elif f == 1 and move.key < size:
                        node = carried + slots[move.key // BLOCK] * BLOCK + move.key % BLOCK
                    else:
                        low, high = (tails, tail_stop) if move.key < size else (2 * size, junction_stop)
                        i = np.int64(wanted_slots[move.key])
                        if not (low <= i < high and wanted[i].key == move.key):
                            i = wanted_slots[move.key] = high
                            tail = wanted[i]
                            tail.key, tail.node, tail.score, tail.slack = move.key, nodes, move.score, slack
                            nodes += 1
                            tail_stop += move.key < size
                            junction_stop += move.key >= size
                        elif slack < wanted[i].slack:
                            wanted[i].slack = slack
                        node = wanted[i].node
                    arc = arcs[count]
                    count += 1
                    arc.head, arc.tail, arc.frame, arc.word = head.node, node, elapsed + f - 1, move.word
                    arc.regret, arc.graph = regret, move.weight
                    arc.state, arc.label, arc.acoustic = NONE, NONE, 0
                    if is_state:
                        arc.state, arc.label = key, NONE if move.key == key else states[key].begins
                        arc.acoustic = frames[f].best - frames[f - 1].best + head.score - best
                if following == winner:
                    following = moves[winner].before
                m = following
                if m != NONE:
                    following = moves[m].before
        heads, head_stop = tails, tail_stop
        f -= 1
    return count, nodes, total


@kernel(_nrt=False, no_cpython_wrapper=True)
def _arrive(
    exit_start: Array, exits: Array, alpha: Array, rows: Array, slots: Array, arrivals: Array, moves: Array,
    begin: int, stop: int,
) -> int:  # fmt: skip
    """List the junctions that rows ``begin:stop`` lead to, each with its moves. Returns their number."""
    blocks, arrived, listed = len(exit_start) - 1, 0, 0
    for row in range(begin, stop):
        block = rows[row].block
        for e in range(exit_start[block], exit_start[block + 1]):
            way_out = exits[np.uint64(e)]
            score = alpha[np.uint64(row) * LANES + way_out.lane]
            if score > IMPOSSIBLE:
                key = np.uint64(blocks) + way_out.junction
                i = slots[key]
                if not (i < arrived and arrivals[i].junction == way_out.junction):
                    i = slots[key] = np.uint32(arrived)
                    arrivals[i].junction, arrivals[i].score, arrivals[i].last = way_out.junction, score, NONE
                    arrived += 1
                arrival, move = arrivals[i], moves[np.uint64(listed)]
                move.key, move.score, move.weight = block * BLOCK + way_out.lane, score, 0
                move.word, move.opens, move.before = way_out.word, way_out.opens, arrival.last
                arrival.score, arrival.last = _larger(arrival.score, score), listed
                listed += 1
    return arrived


@kernel(_nrt=False, no_cpython_wrapper=True)
def _list(moves: Array, first: int, last: int, key: int, score: np.float32, weight: np.float32) -> int:
    """Append a move to the list that starts at ``first`` and ends at ``last``. Returns the new end."""
    place = first if last == NONE else last + 1
    move = moves[place]
    move.key, move.score, move.weight, move.before = key, score, weight, last
    move.word, move.opens = NONE, False
    return place
