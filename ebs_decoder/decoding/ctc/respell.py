"""From a graph of phones to the graph of the frame labels that CTC collapses to its sentences."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ...graphs.phone_graph import NONE, PhoneGraph
from ...phonetics import GARBAGE, GARBAGE_WORD, SILENCE
from .alphabet import DELIMITER, Alphabet, held, released

#: What may come next, where it is not "any label but this column's": any label, or none before a delimiter.
_ANY, _DELIMITER_DUE = -1, -2


class _Arc(NamedTuple):
    source: int
    target: int
    symbol: str | None  # None takes no time
    word: int = NONE
    tag: int = NONE
    pause: bool = False
    weight: float = 0.0


def in_letters(graph: PhoneGraph, alphabet: Alphabet) -> PhoneGraph:
    """The same words, tags and weights, with a tree of spellings where pronunciations were."""
    outgoing, arcs, states = _outgoing(graph), [], len(graph.final)
    spellings: dict[int, list[str]] = {}
    roots, seen = [0], {0}
    for root in roots:
        between = [arc for arc in outgoing[root] if arc.pause or arc.symbol is None]
        words = sorted(_words_from(root, outgoing), key=attrgetter("weight"), reverse=True)
        arcs += between
        branches: dict[tuple[int, str], tuple[int, float]] = {}
        for arc in words:  # best first, so that a branch carries the weight of the best word beyond it
            if arc.word not in spellings:
                word = graph.words[arc.word]
                spellings[arc.word] = [GARBAGE] if word == GARBAGE_WORD else alphabet.letters(word)
            state, paid = root, 0.0
            for letter in spellings[arc.word][:-1]:
                if (state, letter) not in branches:
                    branches[state, letter] = states, arc.weight
                    arcs.append(_Arc(state, states, letter, weight=arc.weight - paid))
                    states += 1
                state, paid = branches[state, letter]
            arcs.append(arc._replace(source=state, symbol=spellings[arc.word][-1], weight=arc.weight - paid))
        new = {arc.target for arc in (*between, *words)} - seen
        roots += sorted(new)
        seen |= new
    return _graph(graph, arcs, np.pad(graph.final, (0, states - len(graph.final)), constant_values=-np.inf))


def _words_from(root: int, outgoing: list[list[_Arc]]) -> Iterator[_Arc]:
    """The last arc of each word that begins at ``root``, with the weight of its best pronunciation."""
    queue, passed = [(0.0, root)], set()
    best: dict[tuple[int, int, int], _Arc] = {}
    while queue:
        cost, state = heapq.heappop(queue)
        for arc in () if state in passed else outgoing[state]:
            if arc.word != NONE:
                key, whole = (arc.word, arc.tag, arc.target), arc._replace(weight=arc.weight - cost)
                best[key] = max(best.get(key, whole), whole, key=attrgetter("weight"))
            elif not arc.pause and (arc.symbol is not None or state != root):
                heapq.heappush(queue, (cost - arc.weight, arc.target))
        passed.add(state)
    return iter(best.values())


def with_blanks(graph: PhoneGraph, alphabet: Alphabet) -> PhoneGraph:
    """Blanks may follow any label, and must part two equal ones. Any delimiter must part two words.

    So a state of the result is a state of ``graph`` and what may come next. Blanks within a word belong to
    the label before them, and those between words are a pause.
    """
    outgoing = _outgoing(graph)
    between_words = {0, *graph.target[(graph.word != NONE) | graph.pause].tolist()}
    following = [
        {column for arc in arcs for column in alphabet.columns.get(arc.symbol or "", ())} for arcs in outgoing
    ]
    jumping = set(graph.source[graph.symbol == NONE].tolist())
    states, numbers, arcs = [(0, _ANY)], {(0, _ANY): 0}, []
    for source, (state, due) in enumerate(states):
        own = outgoing[state]
        if state in between_words:
            gaps = (SILENCE, DELIMITER) if alphabet.delimiters else (SILENCE,)
            own = [*own, *(_Arc(state, state, symbol, pause=True) for symbol in gaps)]
        for arc in own:
            for symbol, then in _steps(arc, due, alphabet):
                is_free = then >= 0 and then not in following[arc.target] and arc.target not in jumping
                key = arc.target, _ANY if is_free else then
                if key not in numbers:
                    numbers[key] = len(states)
                    states.append(key)
                arcs.append(_Arc(source, numbers[key], symbol, *arc[3:]))
    return _graph(graph, arcs, graph.final[[state for state, _ in states]])


def _steps(arc: _Arc, due: int, alphabet: Alphabet) -> Iterator[tuple[str | None, int]]:
    """The ways to take an arc: a symbol of the alphabet's topology, and what may come after it."""
    if arc.symbol is None:
        yield None, due
    elif arc.symbol == SILENCE:
        yield SILENCE, due if due == _DELIMITER_DUE else _ANY
    elif arc.symbol == DELIMITER and not arc.pause:  # within a word such as new_york
        yield from ((symbol, _ANY) for symbol in (DELIMITER, *map(released, alphabet.delimiters)))
    elif arc.symbol == GARBAGE and alphabet.delimiters:  # whole words, so that "someone" holds no "one"
        yield from () if due == _DELIMITER_DUE else [(GARBAGE, _DELIMITER_DUE)]
    elif arc.symbol not in alphabet.columns:  # the filler, a delimiter, or a phone that is refused later
        yield arc.symbol, _ANY
    elif due != _DELIMITER_DUE:
        for column in alphabet.columns[arc.symbol]:
            if column != due:
                yield held(column), _DELIMITER_DUE if arc.word != NONE and alphabet.delimiters else column
                if arc.word == NONE:
                    yield released(column), _ANY


def _outgoing(graph: PhoneGraph) -> list[list[_Arc]]:
    symbols = [None if number == NONE else graph.symbols[number] for number in graph.symbol.tolist()]
    columns = [getattr(graph, name).tolist() if name != "symbol" else symbols for name in _Arc._fields]
    outgoing: list[list[_Arc]] = [[] for _ in graph.final]
    for arc in map(_Arc._make, zip(*columns, strict=True)):
        outgoing[arc.source].append(arc)
    return outgoing


def _graph(like: PhoneGraph, arcs: list[_Arc], final: np.ndarray) -> PhoneGraph:
    columns = dict(zip(_Arc._fields, zip(*sorted(arcs, key=attrgetter("source")), strict=True), strict=True))
    symbols = tuple(symbol for symbol in dict.fromkeys(columns["symbol"]) if symbol is not None)
    numbers = {None: NONE} | {symbol: number for number, symbol in enumerate(symbols)}
    columns["symbol"] = tuple(map(numbers.__getitem__, columns["symbol"]))
    arrays: dict[str, Any] = {
        name: np.array(values, getattr(like, name).dtype) for name, values in columns.items()
    }
    return replace(like, symbols=symbols, final=final, **arrays)
