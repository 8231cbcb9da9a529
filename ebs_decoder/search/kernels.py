"""The beam search's inner loops.

A path's score is the sum of its frames' scores and its graph weights: entries, loops, jumps and the final
weight. ``advance`` runs Viterbi forwards and stores only the scores of the states that survive. ``harvest``
walks back through them, working the links out again from the graph, and lists those near the best path as
arcs. Both need ``_arrive``, so they share a file: numba's cache misses edits to a callee elsewhere.
The terms are defined in docs/architecture.md.
"""

from typing import Any

import numpy as np

from .._base.jit import kernel
from ..graphs.dag import END, START
from ..graphs.phone_graph import NONE
from .records import (
    BEST_OPENING,
    BINS,
    BLOCK,
    EVERY_OPENING,
    FROM_ALL,
    FROM_BEST,
    FROM_FINALS,
    IMPOSSIBLE,
    NO_OPENING,
    Request,
    Scratch,
    Store,
    Wiring,
)

Array = np.ndarray
Score = np.float32
Record = Any
U = np.uint64  # an unsigned index needs no test for wrapping around
LANES = U(BLOCK)
DEAD_PAIR = np.full(2, IMPOSSIBLE).view(np.uint64)[0]  # two scores are compared at once, as bits
LOW_HALF = (1 << 32) - 1  # of a queue's item is an index; the high half is the depth
WIDE = -64.0  # a floor that is too low to be the histogram's end
inline = kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)


@kernel(_nrt=False)
def advance(
    graph: Wiring, store: Store, scratch: Scratch, scores: Array,
    filled: int, fresh: bool, row_limit: int, beam: float, max_active: int,
) -> tuple[int, bool]:  # fmt: skip
    """Add frames after ``frames[filled]`` until the scores end or the store is full.

    Returns how many were added, or -1 for a score that is NaN or +inf, and whether anything was pruned.
    """
    frames, pruned = store.frames, False
    for t in range(len(scores)):
        f = filled + t
        begin, stop = frames[f - 1].stop if f else 0, frames[f].stop
        if f + 1 == len(frames) or (f and stop > row_limit):
            return t, pruned
        heard, valid = scores[t], True
        for unit in range(len(heard)):
            valid &= heard[U(unit)] < np.inf
        if not valid:
            return -1, pruned

        floor = np.float32(-beam)
        arrived, cut = _arrive(graph, store, scratch, begin, stop, fresh and f == 0, frames[f].floor, False)
        top, best = _continue(graph, store, scratch, heard, begin, stop)
        top, best, left_out = _enter(graph, store, scratch, heard, arrived, stop, top, best, floor)
        if best == IMPOSSIBLE:
            top = stop
        if (top - stop) * BLOCK > max_active:
            live = store.alpha[stop * BLOCK : top * BLOCK]
            floor = _floor(live, best, floor, max_active, scratch.histogram)
        top, dropped = _prune(store, stop, top, best, floor)
        pruned |= cut | left_out | dropped
        frame = frames[f + 1]
        frame.stop, frame.best, frame.floor, frame.traced = top, frames[f].best + best, floor, NONE
    return len(scores), pruned


@inline
def _arrive(
    graph: Wiring, store: Store, scratch: Scratch, begin: int, stop: int,
    at_start: bool, floor: Score, listing: bool,
) -> tuple[int, bool]:  # fmt: skip
    """Find the junctions that rows ``begin:stop`` lead to, and if ``listing``, the moves into each.

    Returns their number, and whether a jump was left out for ending below ``floor``.
    """
    junctions, arrivals = graph.junctions, scratch.arrivals
    arrived, listed = 0, NONE
    if at_start:
        arrived = _reach(scratch, arrived, np.uint32(0), np.float32(0), NONE, NONE)
    for row in range(begin, stop):
        block = store.rows[U(row)]
        for e in range(graph.exit_start[block], graph.exit_start[block + U(1)]):
            way_out = graph.exits[U(e)]
            score, word = store.alpha[U(row) * LANES + way_out.state % LANES], way_out.word
            if score > IMPOSSIBLE:
                if listing:
                    listed += 1
                    _set(scratch.moves[U(listed)], way_out.state, score, 0, word, word, way_out.opens, NONE)
                arrived = _reach(scratch, arrived, way_out.junction, score, word, listed)

    # Junctions jump in order of depth, so each has its best score before it passes that on.
    seen = queued = 0
    pruned = False
    while len(graph.jumps):
        for a in range(seen, arrived):
            junction = arrivals[U(a)].junction
            if junctions[junction].first_jump < junctions[junction + U(1)].first_jump:
                queued = _push(scratch.queue, queued, np.int64(junctions[junction].depth) << 32 | a)
        if not queued:
            break
        source, seen, queued = arrivals[_pop(scratch.queue, queued) & LOW_HALF], arrived, queued - 1
        for j in range(junctions[source.junction].first_jump, junctions[source.junction + U(1)].first_jump):
            jump = graph.jumps[U(j)]
            if source.score + jump.weight < floor:
                pruned = True
                continue
            if listing:
                listed += 1
                move, key = scratch.moves[U(listed)], len(graph.states) + source.junction
                _set(move, key, source.score, jump.weight, NONE, source.precedence, False, NONE)
            arrived = _reach(scratch, arrived, jump.to, source.score + jump.weight, source.precedence, listed)
    return arrived, pruned


@inline
def _reach(
    scratch: Scratch, arrived: int, junction: np.uint32, score: Score, precedence: int, move: int
) -> int:
    """Raise a junction to ``score``, and link any ``move`` into its list. Returns the number of arrivals."""
    a = scratch.arrival_of[junction]
    if a < arrived and scratch.arrivals[a].junction == junction:
        old = scratch.arrivals[a]
        if move != NONE:
            scratch.moves[U(move)].before, old.last = old.last, move
            if score > old.score or (score == old.score and precedence < old.precedence):
                old.precedence = precedence
        old.score = _larger(old.score, score)
        return arrived
    new, scratch.arrival_of[junction] = scratch.arrivals[U(arrived)], arrived
    new.junction, new.score, new.last, new.precedence = junction, score, move, precedence
    return arrived + 1


@inline
def _continue(
    graph: Wiring, store: Store, scratch: Scratch, heard: Array, begin: int, stop: int
) -> tuple[int, Score]:
    """Move rows ``begin:stop`` along their chains, into new rows. Returns the top row and the best score."""
    alpha, rows, states = store.alpha, store.rows, graph.states
    top, best = stop, IMPOSSIBLE
    for row in range(begin, stop):
        block = rows[U(row)]
        here, there, base = U(row) * LANES, U(top) * LANES, block * LANES
        before = peak = IMPOSSIBLE
        for k in range(BLOCK):
            state, old = states[base + U(k)], alpha[here + U(k)]
            score = _larger(old + state.loop, before + state.advance) + heard[state.unit]
            alpha[there + U(k)], before, peak = score, old, _larger(peak, score)
        rows[U(top)], scratch.row_of[block] = block, top
        top, best = top + 1, _larger(best, peak)
    for row in range(begin, stop):  # chains that run on into the next block
        score, following = alpha[U(row * BLOCK + BLOCK - 1)], (rows[U(row)] + U(1)) * LANES
        if score > IMPOSSIBLE and following < U(len(states)) and states[following].advance == 0:
            score += heard[states[following].unit]
            top, best = _offer(store, scratch, stop, top, following, score), _larger(best, score)
    return top, best


@inline
def _enter(
    graph: Wiring, store: Store, scratch: Scratch, heard: Array,
    arrived: int, begin: int, top: int, best: Score, floor: Score,
) -> tuple[int, Score, bool]:  # fmt: skip
    """Enter the chains that leave the arrivals, in the frame of rows ``begin:top``.

    An entry that is already below ``floor`` wakes nothing. Returns the top, the best, and whether any was.
    """
    arrivals, margins, chosen = scratch.arrivals, graph.margins, scratch.chosen
    lowest = best + floor - np.float32(1e-3)  # a little lower, so that rounding decides nothing here
    count = possible = 0  # which entries are chosen is hard to predict, so no branch asks
    leader = arrivals[0]
    for a in range(arrived if len(margins) else 0):
        leader = arrivals[U(a)] if arrivals[U(a)].score > leader.score else leader
    for a in range(arrived):
        junction, before = arrivals[U(a)].junction, arrivals[U(a)].score
        if len(margins) and leader.score - before > margins[leader.junction, junction]:
            continue
        for e in range(graph.junctions[junction].first, graph.junctions[junction + U(1)].first):
            entry = graph.entries[U(e)]
            score = before + entry.weight + heard[entry.unit]
            chosen[U(count)].to, chosen[U(count)].weight = entry.to, score
            count, possible = count + (score > lowest), possible + (score > IMPOSSIBLE)
    for k in range(count):
        state, score = U(chosen[U(k)].to), chosen[U(k)].weight
        top, best = _offer(store, scratch, begin, top, state, score), _larger(best, score)
    return top, best, count < possible


@inline
def _offer(store: Store, scratch: Scratch, begin: int, top: int, state: np.uint64, score: Score) -> int:
    """Raise ``state`` to ``score`` in the frame of rows ``begin:top``, waking its block. Returns the top."""
    alpha, rows, block = store.alpha, store.rows, state // LANES
    row = scratch.row_of[block]
    if not (begin <= row < top and rows[row] == block):
        row = np.uint32(top)
        rows[row], scratch.row_of[block] = block, row
        top += 1
        for k in range(BLOCK):
            alpha[row * LANES + U(k)] = IMPOSSIBLE
    place = row * LANES + state % LANES
    alpha[place] = _larger(alpha[place], score)
    return top


@kernel(_nrt=False, no_cpython_wrapper=True)
def _floor(live: Array, best: Score, floor: Score, max_active: int, histogram: Array) -> Score:
    """Raise ``floor`` until at most ``max_active`` states are above it, or only the best bin is."""
    count, lowest = 0, np.float32(0)
    for k in range(len(live)):
        score = live[U(k)] - best
        count += (score >= floor) & (score > IMPOSSIBLE)
    if count <= max_active:
        return floor
    for k in range(len(live) if floor < WIDE else 0):
        score = live[U(k)] - best
        lowest = score if (score >= floor) & (score > IMPOSSIBLE) & (score < lowest) else lowest
    width = (lowest if floor < WIDE else floor) / BINS - 1e-6
    scale = np.float32(1 / width)
    for k in range(len(histogram)):
        histogram[k] = 0
    for k in range(len(live)):  # states past the last bin go to spare ones, as a branch would be slower
        histogram[np.uint32(min((live[U(k)] - best) * scale, np.float32(BINS + k % BLOCK)))] += 1
    kept, count = 1, histogram[0]
    while kept < BINS and count + histogram[kept] <= max_active:
        count += histogram[kept]
        kept += 1
    return _larger(floor, np.float32(kept * width))


@inline
def _prune(store: Store, begin: int, top: int, best: Score, floor: Score) -> tuple[int, bool]:
    """Make scores relative to ``best``, and drop those below ``floor``. Returns the top, and if any was."""
    alpha, rows, pruned = store.alpha, store.rows, False
    live = alpha[begin * BLOCK : top * BLOCK]
    for k in range(len(live)):
        score = live[U(k)] - best
        pruned |= (score < floor) & (score > IMPOSSIBLE)
        live[U(k)] = score if score >= floor else IMPOSSIBLE
    if floor == IMPOSSIBLE:
        return top, False
    kept, pairs = begin, live.view(np.uint64)
    for row in range(begin, top):
        alive = U(0)
        for k in range(BLOCK // 2):
            pair = pairs[U((row - begin) * (BLOCK // 2) + k)]
            pairs[U((kept - begin) * (BLOCK // 2) + k)], alive = pair, alive | (pair ^ DEAD_PAIR)
        rows[U(kept)], kept = rows[U(row)], kept + (alive != 0)
    return kept, pruned


@kernel(_nrt=False)
def harvest(
    graph: Wiring, store: Store, scratch: Scratch, request: Request, arcs: Array
) -> tuple[int, int, float]:
    """List, latest first, the window's arcs that lie on a path within the request's beam of the best.

    From the best state, it stops where it meets the states that are marked as ``traced``.
    Returns the number of arcs (-1 if they do not fit), the next free node and the best score.
    """
    size, frames, wanted, tally = len(graph.states), store.frames, scratch.wanted, scratch.tally[0]
    f, total = _seed(store, scratch, request), -np.inf
    while f and tally.tail_stop > tally.tails:
        w, head_stop = tally.tails, tally.tail_stop
        if request.origin == FROM_BEST and f <= request.filled and frames[f].traced == wanted[w].key:
            break
        tally.tails = tally.tail_stop = size - w
        tally.junction_stop, tally.queued = 2 * size, 0
        begin, stop = frames[f - 2].stop if f > 1 else 0, frames[f - 1].stop
        for row in range(begin, stop):
            scratch.row_of[store.rows[U(row)]] = row
        arrived = NONE
        while w < head_stop or tally.queued:  # the states, then the junctions before them, deepest first
            if w < head_stop:
                head, w = wanted[w], w + 1
            else:
                head = wanted[_pop(scratch.queue, tally.queued) & LOW_HALF]
                tally.queued -= 1
            is_end = head.key == NONE
            if arrived == NONE and (is_end or graph.source_range[head.key].stop):
                at_start, floor = request.elapsed + f == 1, IMPOSSIBLE if is_end else frames[f - 1].floor
                top = begin if is_end and request.origin == FROM_BEST else stop  # that needs no junction
                arrived, _ = _arrive(graph, store, scratch, begin, top, at_start, floor, True)
            if is_end:
                last = _moves_to_end(graph, store, scratch, request.origin, arrived, begin, stop)
            elif head.key < size:
                last = _moves_to_state(graph, store, scratch, head.key, arrived, begin, stop)
            else:
                last = scratch.arrivals[scratch.arrival_of[head.key - size]].last
            best = _keep_moves(graph, store, scratch, request, arcs, head, last, f)
            if tally.arcs > len(arcs):
                return -1, 0, total
            if is_end:
                total = frames[request.filled].best + best
        f -= 1
    for a in range(tally.arcs if request.origin == FROM_BEST else 0):
        if arcs[a].state != NONE:
            frames[arcs[a].frame - request.elapsed + 1].traced = arcs[a].state
    return tally.arcs, tally.nodes, total


@inline
def _seed(store: Store, scratch: Scratch, request: Request) -> int:
    """Want the end, or every live state. Returns the frame of what is wanted."""
    tally, f = scratch.tally[0], request.filled
    tally.arcs, tally.nodes, tally.tails, tally.tail_stop = 0, request.nodes, 0, 0
    if request.origin != FROM_ALL:
        end, tally.tail_stop = scratch.wanted[0], 1
        end.key, end.node, end.slack = NONE, END, 0
        return f + 1
    for place in range(store.frames[f - 1].stop * BLOCK, store.frames[f].stop * BLOCK):
        if store.alpha[place] > IMPOSSIBLE:
            head = scratch.wanted[tally.tail_stop]
            head.key, head.node = store.rows[place // BLOCK] * BLOCK + place % BLOCK, tally.nodes
            head.score, head.slack = store.alpha[place], 0
            tally.tail_stop += 1
        tally.nodes += 1
    return f


@inline
def _moves_to_end(
    graph: Wiring, store: Store, scratch: Scratch, origin: int, arrived: int, begin: int, stop: int
) -> int:
    """List the moves from final junctions, or one from the best state. Returns the list's last move."""
    last = NONE
    if origin == FROM_FINALS:
        for a in range(arrived):
            arrival = scratch.arrivals[a]
            key, weight = len(graph.states) + arrival.junction, graph.junctions[arrival.junction].final
            last = _list(graph, scratch, last, key, arrival.score, weight, arrival.precedence)
        return last
    for place in range(begin * BLOCK, stop * BLOCK):
        if store.alpha[place] == 0:
            state = store.rows[place // BLOCK] * BLOCK + place % BLOCK
            return _list(graph, scratch, last, state, np.float32(0), np.float32(0), NONE)
    return last


@inline
def _moves_to_state(
    graph: Wiring, store: Store, scratch: Scratch, state: int, arrived: int, begin: int, stop: int
) -> int:
    """List the moves from junctions, from the state before and from itself. Returns the list's last move."""
    last = NONE
    for s in range(graph.source_range[state].first, graph.source_range[state].stop):
        source = graph.sources[U(s)]
        a = scratch.arrival_of[source.to]
        if a < arrived and scratch.arrivals[a].junction == source.to:
            arrival, key = scratch.arrivals[a], len(graph.states) + source.to
            last = _list(graph, scratch, last, key, arrival.score, source.weight, arrival.precedence)
    for back in range(1, -1, -1):
        weight = graph.states[state].advance if back else graph.states[state].loop
        if weight > IMPOSSIBLE:
            tail = U(state - back)
            row = scratch.row_of[tail // LANES]
            if begin <= row < stop and store.rows[row] == tail // LANES:
                score = store.alpha[row * LANES + tail % LANES]
                last = _list(graph, scratch, last, state - back, score, weight, NONE)
    return last


@inline
def _list(
    graph: Wiring, scratch: Scratch, last: int, key: int, score: Score, weight: Score, precedence: int
) -> int:
    """Append a move to the list that ends at ``last``. Returns the new end."""
    place = len(graph.exits) + len(graph.jumps) if last == NONE else last + 1
    _set(scratch.moves[U(place)], key, score, weight, NONE, precedence, False, last)
    return place


@inline
def _set(
    move: Record,
    key: int,
    score: Score,
    weight: Score | int,
    word: int,
    precedence: int,
    opens: bool,
    before: int,
) -> None:
    move.key, move.score, move.weight, move.word = key, score, weight, word
    move.precedence, move.opens, move.before = precedence, opens, before


@inline
def _keep_moves(
    graph: Wiring, store: Store, scratch: Scratch, request: Request, arcs: Array,
    head: Record, last: int, f: int,
) -> Score:  # fmt: skip
    """Make arcs of the moves into ``head`` that are in the beam, the best first. Returns the best score."""
    moves, tally = scratch.moves, scratch.tally[0]
    best, winner, m = IMPOSSIBLE, NONE, last
    while m != NONE:
        score, precedence = moves[U(m)].score + moves[U(m)].weight, moves[U(m)].precedence
        if score > best or (score == best and winner != NONE and precedence < moves[winner].precedence):
            best, winner = score, m
        m = moves[U(m)].before

    m, following = winner, last if request.beam >= 0 else NONE
    while m != NONE:
        move = moves[U(m)]
        regret = best - (move.score + move.weight)
        if m == winner or (head.slack + regret <= request.beam and regret < np.inf):
            tally.arcs += 1
            if tally.arcs > len(arcs):
                break
            arc = arcs[U(tally.arcs - 1)]
            arc.head, arc.tail = head.node, _want(graph, scratch, request, move, head.slack + regret, f)
            arc.frame, arc.word, arc.regret = request.elapsed + f - 1, move.word, regret
            arc.graph = move.weight + (move.score if arc.frame == 0 else 0)  # with any jumps from the start
            arc.state, arc.label, arc.acoustic = NONE, NONE, 0
            if 0 <= head.key < len(graph.states):
                arc.state = head.key
                arc.label = NONE if move.key == head.key else graph.states[head.key].begins
                arc.acoustic = store.frames[f].best - store.frames[f - 1].best + head.score - best
        m = moves[U(winner)].before if following == winner else following
        if m != NONE:
            following = moves[U(m)].before
    return best


@inline
def _want(graph: Wiring, scratch: Scratch, request: Request, move: Record, slack: Score, f: int) -> int:
    """The node that a kept move leaves from. A new one is wanted: the ways into it will be listed in turn."""
    size, key, tally = len(graph.states), move.key, scratch.tally[0]
    opening = request.openings if move.opens and move.word != NONE else EVERY_OPENING
    if request.elapsed + f == 1 or opening == NO_OPENING:
        return START
    if f == 1 and key < size:
        return request.carried + scratch.row_of[key // BLOCK] * BLOCK + key % BLOCK
    if opening == BEST_OPENING:
        slack = np.float32(np.inf)
    low, high = (tally.tails, tally.tail_stop) if key < size else (2 * size, tally.junction_stop)
    w = np.int64(scratch.wanted_of[U(key)])
    if low <= w < high and scratch.wanted[U(w)].key == key:
        tail = scratch.wanted[U(w)]
        tail.slack = slack if slack < tail.slack else tail.slack
        return tail.node
    tail, scratch.wanted_of[U(key)] = scratch.wanted[U(high)], high
    tail.key, tail.node, tail.score, tail.slack = key, tally.nodes, move.score, slack
    tally.nodes += 1
    if key < size:
        tally.tail_stop += 1
    else:
        tally.junction_stop += 1
        depth = np.int64(graph.junctions[key - size].depth)
        tally.queued = _push(scratch.queue, tally.queued, -depth << 32 | high)
    return tail.node


@inline
def _larger(a: Score, b: Score) -> Score:
    return a if a > b else b


@inline
def _push(heap: Array, size: int, item: np.int64) -> int:
    """Add to a heap of ``size`` items, least first. Returns the new size."""
    place = size
    while place and item < heap[U((place - 1) >> 1)]:
        heap[U(place)], place = heap[U((place - 1) >> 1)], (place - 1) >> 1
    heap[U(place)] = item
    return size + 1


@inline
def _pop(heap: Array, size: int) -> int:
    """Take the least of a heap's ``size`` items."""
    least, item, place, child = heap[0], heap[U(size - 1)], 0, 1
    while child < size - 1:
        child += heap[U(child + 1)] < heap[U(child)]
        if item <= heap[U(child)]:
            break
        heap[U(place)], place, child = heap[U(child)], child, 2 * child + 1
    heap[U(place)] = item
    return least
