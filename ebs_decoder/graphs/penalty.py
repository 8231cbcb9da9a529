"""The cost of a word that may follow itself.

A search inserts words where it is free to say one more, as in a string of digits. Elsewhere a cost on each
word would only favour short phrases over long ones. So the cost falls on the words that the language lets
repeat, however its graph is drawn, and only as far as the grammar's own weights do not charge it already.
"""

from dataclasses import replace

import numpy as np

from .phone_graph import NONE, PhoneGraph
from .ranges import ranges
from .word_graph import WordGraph

_MOST_ROUTES = 5_000_000  # past this many, repeats across yet more empty arcs are not looked for


def with_repeat_penalty(graph: PhoneGraph, words: WordGraph, penalty: float) -> PhoneGraph:
    """``graph``, in which saying a word again costs at least ``penalty``. ``words`` is the same language."""
    if not penalty:
        return graph
    owed = dict(
        zip(words.words, np.clip(penalty + _repeat_weights(words, -penalty), 0, penalty), strict=True)
    )
    costs = np.array([*(owed.get(word, 0) for word in graph.words), 0], np.float32)  # NONE is the last
    return replace(graph, weight=graph.weight - costs[graph.word])


def _repeat_weights(graph: WordGraph, lowest: float) -> np.ndarray:
    """For each word, its best weight straight after itself; -inf if it has none above ``lowest``."""
    best, states = np.full(len(graph.words), -np.inf), len(graph.final)
    spoken = graph.word != NONE
    word, empty = graph.word[spoken].astype(np.int64), np.flatnonzero(~spoken)
    leaving = word * states + graph.source[spoken]
    order = np.argsort(leaving)
    leaving, leaving_weight = leaving[order], graph.weight[spoken][order]
    # A route is a word, a state that empty arcs lead to after it, and their weight.
    routes, weights, seen = word * states + graph.target[spoken], np.zeros(len(word)), 0
    while len(routes) and (seen := seen + len(routes)) < _MOST_ROUTES:
        order = np.argsort(-weights, kind="stable")
        routes, first = np.unique(routes[order], return_index=True)
        weights = weights[order[first]]
        route, arc = _matches(routes, leaving)
        np.maximum.at(best, routes[route] // states, weights[route] + leaving_weight[arc])
        route, arc = _matches(routes % states, graph.source[empty])
        weights = weights[route] + graph.weight[empty[arc]]
        routes = (routes[route] // states * states + graph.target[empty[arc]])[weights > lowest]
        weights = weights[weights > lowest]
    return best


def _matches(keys: np.ndarray, ascending: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices of every pair of equal values."""
    first, stop = ascending.searchsorted(keys), ascending.searchsorted(keys, "right")
    return ranges(first, stop - first)
