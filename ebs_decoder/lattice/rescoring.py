"""Intersecting a lattice with a grammar's sentences."""

import math
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from ..errors import LatticeError
from ..graphs.phone_graph import NONE
from .tables import Tables

if TYPE_CHECKING:
    from ..graphs.word_graph import WordGraph

MAX_ARCS = 5_000_000
#: The grammar states that some words lead to, each with how far it is behind the best of them.
Subset = tuple[tuple[int, float], ...]


def intersect(tables: Tables, grammar: "WordGraph") -> Tables:
    """Split each node by the grammar's state. Subsets keep an ambiguous grammar from doubling any path."""
    if not tables.symbols.words:
        raise LatticeError("this lattice has no words for a grammar to score")
    spoken = [word.lower() for word in tables.symbols.words]

    @cache
    def moves(state: int) -> dict[str, list[tuple[int, float]]]:
        found: dict[str, list[tuple[int, float]]] = {}
        for arc in range(*np.searchsorted(grammar.source, [state, state + 1])):
            if grammar.word[arc] == NONE:
                continue
            move = int(grammar.target[arc]), float(grammar.weight[arc])
            found.setdefault(grammar.words[grammar.word[arc]].lower(), []).append(move)
        return found

    @cache
    def follow(subset: Subset, word: int, ends: bool) -> tuple[Subset, float]:
        reached = dict(subset) if word == NONE else {}
        for state, behind in subset if word != NONE else ():
            for target, weight in moves(state).get(spoken[word], ()):
                reached[target] = max(reached.get(target, -math.inf), behind + weight)
        reached = reached if word == NONE else grammar.closure(reached)
        if ends:
            return (), max((w + float(grammar.final[s]) for s, w in reached.items()), default=-math.inf)
        best = max(reached.values(), default=-math.inf)
        return tuple(sorted((state, round(weight - best, 6)) for state, weight in reached.items())), best

    # Arcs come by target, so the copies of the nodes are numbered in time order too.
    end = len(tables.frames) - 1
    copies: list[dict[Subset, int]] = [
        {tuple(grammar.closure({0: 0.0}).items()): 0},
        *({} for _ in range(end)),
    ]
    originals, rows = [0], []
    for row, (source, target, word) in enumerate(tables.arcs[["source", "target", "word"]].tolist()):
        for subset, copy in copies[source].items():
            following, weight = follow(subset, word, target == end)
            if weight > -math.inf:
                if following not in copies[target]:
                    copies[target][following] = len(originals)
                    originals.append(target)
                rows.append((row, copy, copies[target][following], weight))
        if len(rows) > MAX_ARCS:
            raise LatticeError(f"the rescored lattice would pass {MAX_ARCS:,} arcs; prune it first")
    if not copies[end]:
        raise LatticeError("the grammar accepts no sentence of the lattice")
    kept, sources, targets, weights = zip(*rows, strict=True)
    arcs = tables.arcs.take(kept)
    arcs["source"], arcs["target"] = sources, targets
    arcs["graph"] += weights
    return tables._replace(frames=tables.frames[originals], arcs=arcs)
