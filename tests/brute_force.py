"""Small random search problems, and a decoder that tries every path: the oracle for the beam search."""

import itertools
from typing import NamedTuple

import numpy as np

from ebs_decoder.graphs.phone_graph import NONE, PhoneGraph
from ebs_decoder.graphs.topology import Piece, Realisation, State
from ebs_decoder.phonetics import CLASSES

UNITS = 6


def phone_graph(arcs, finals, words=(), tags=()):
    """``arcs`` are (source, target, symbol[, weight[, word[, tag]]]); ``finals`` maps states to weights.

    An arc whose symbol is None takes no time.
    """
    arcs = sorted(((*arc, *(0.0, None, NONE)[len(arc) - 3 :]) for arc in arcs), key=lambda arc: arc[0])
    source, target, symbol, weight, word, tag = zip(*arcs, strict=True)
    symbols = tuple(dict.fromkeys(filter(None, symbol)))
    words = tuple(words or dict.fromkeys(filter(None, word)))
    final = np.full(max(*source, *target, *finals) + 1, -np.inf, np.float32)
    final[list(finals)] = list(finals.values())
    return PhoneGraph(
        symbols=symbols,
        words=words,
        tags=tuple(tags),
        source=np.int32(source),
        target=np.int32(target),
        symbol=np.int32([symbols.index(s) if s else NONE for s in symbol]),
        word=np.int32([words.index(w) if w else NONE for w in word]),
        tag=np.int32(tag),
        pause=np.array([s == "SIL" and not w for s, w in zip(symbol, word, strict=True)]),
        weight=np.float32(weight),
        final=final,
    )


def word_list(pronunciations, loop=False):
    """Words such as ``{"we": "SC V"}``, with optional silence around them."""
    arcs, free = [(0, 0, "SIL"), (1, 1, "SIL")], itertools.count(2)
    for word, spelling in pronunciations.items():
        *body, last = spelling.split()
        path = [0, *(next(free) for _ in body)]
        arcs += zip(path, path[1:], body, strict=False)
        arcs.append((path[-1], 0 if loop else 1, last, 0.0, word))
    return phone_graph(arcs, {0 if loop else 1: 0.0})


#: One looping state for each class, scored by the column of the same number.
CLASS_TOPOLOGY = {
    label: (Realisation((Piece(label, (State(unit),)),), phone=label),) for unit, label in enumerate(CLASSES)
}


def class_scores(labels, margin=4.0):
    """Scores for ``CLASS_TOPOLOGY`` that favour one class a frame, such as ``"SIL V V"``."""
    return np.float32([[0 if c == label else -margin for c in CLASSES] for label in labels.split()])


def random_problem(seed, frames=(3, 10)):
    """A phone graph, a topology and scores. Every third seed has whole numbers only, which makes ties.

    Odd seeds have arcs that take no time, some with weights above 0, as back-off arcs may have.
    """
    rng = np.random.default_rng(seed)

    def weight():
        return -float(rng.integers(2) if seed % 3 == 0 else rng.random())

    def some(make, most):
        return tuple(make() for _ in range(rng.integers(1, most + 1)))

    def state():
        return State(int(rng.integers(UNITS)), weight() if rng.random() < 0.7 else None)

    def piece():
        return Piece(CLASSES[rng.integers(3)], some(state, 2))

    topology = {
        symbol: some(lambda s=symbol: Realisation(some(piece, 2), weight(), s if s != "C" else None), 2)
        for symbol in ("SIL", "A", "B", "C")
    }
    states = int(rng.integers(1, 5))
    arcs = []
    for source in [0, *rng.integers(states, size=rng.integers(3, 9))]:
        word = rng.choice(["", "", "x", "y", "z"])
        tag = rng.integers(-1, 2) if word else NONE
        arcs.append((source, rng.integers(states), rng.choice(list(topology)), weight(), str(word), tag))
    if seed % 2:
        states += 2
        order = rng.permutation(states)
        for _ in range(rng.integers(2, 7)):
            early, late = np.sort(rng.choice(states, 2, replace=False))
            arcs.append((order[early], order[late], None, weight() - weight()))
        arcs += [(order[0], arcs[0][1], "A", weight(), "x"), (0, order[0], "B", weight(), "y")]
    finals = {state: weight() for state in {arcs[0][1], rng.integers(states)}}
    scores = 2 * rng.normal(size=(rng.integers(*frames), UNITS))
    graph = phone_graph(arcs, finals, ("x", "y", "z"), [("t",), ("u", "v")])
    return graph, topology, np.float32(scores.round() if seed % 3 == 0 else scores)


class Walk(NamedTuple):
    score: float
    words: tuple
    pieces: tuple  # (class, start frame)
    units: tuple

    def string(self, distinct):
        if distinct == "words":
            return self.words
        merged = [next(run) for _, run in itertools.groupby(self.pieces, key=lambda piece: piece[0])]
        return tuple(merged if distinct == "boundaries" else (label for label, _ in merged))


class TooManyPathsError(Exception):
    pass


def solved_problem(seed):
    """A random problem and all its paths, with as many of its frames as can be enumerated quickly."""
    graph, topology, scores = random_problem(seed)
    while True:
        try:
            return graph, topology, scores, every_path(graph, topology, scores)
        except TooManyPathsError:
            scores = scores[:-1]


def every_path(graph, topology, scores, budget=400):
    """Each way to spend the frames in the graph, one by one."""
    visits = itertools.count()

    def from_junction(junction, walk):
        if next(visits) > budget:
            raise TooManyPathsError
        if 0 < len(walk.units) == len(scores) and graph.final[junction] > -np.inf:
            yield walk._replace(score=walk.score + float(graph.final[junction]))
        for arc in np.flatnonzero(graph.source == junction):
            if graph.symbol[arc] == NONE:
                score = walk.score + float(graph.weight[arc])
                yield from from_junction(graph.target[arc], walk._replace(score=score))
                continue
            words = walk.words + ((graph.words[graph.word[arc]],) if graph.word[arc] != NONE else ())
            for way in topology[graph.symbols[graph.symbol[arc]]]:
                steps = [(s, None if i else p.label) for p in way.pieces for i, s in enumerate(p.states)]
                score = walk.score + float(graph.weight[arc]) + way.weight
                yield from through(steps, graph.target[arc], walk._replace(score=score, words=words))

    def through(steps, target, walk):
        if not steps:
            yield from from_junction(target, walk)
            return
        (state, label), start = steps[0], len(walk.units)
        pieces = (*walk.pieces, (label, start)) if label else walk.pieces
        for length in range(1, len(scores) - start + 1)[: 1 if state.loop is None else None]:
            score = float(scores[start : start + length, state.unit].sum()) + (length - 1) * (state.loop or 0)
            units = walk.units + (state.unit,) * length
            yield from through(steps[1:], target, Walk(walk.score + score, walk.words, pieces, units))

    return list(from_junction(0, Walk(0.0, (), (), ())))


def best_by_string(walks, distinct):
    best = {}
    for walk in sorted(walks, key=lambda walk: -walk.score):
        best.setdefault(walk.string(distinct), walk.score)
    return best


def string_of(path, distinct):
    if distinct == "boundaries":
        return tuple((span.label, span.start) for span in path.class_spans())
    return getattr(path, distinct)


def lattice_paths(lattice, arcs=None):
    """Every path of a lattice, as a tuple of arcs."""
    paths = {0: [()]}
    for arc in arcs or lattice:
        paths.setdefault(arc.target, []).extend((*path, arc) for path in paths[arc.source])
    return paths[len(lattice.frames) - 1]
