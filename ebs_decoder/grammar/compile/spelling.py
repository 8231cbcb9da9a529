"""Spelling out an acceptor of words in sounds, and letting pauses stand between the words."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...graphs.openfst import Fst
from ...graphs.phone_graph import NONE, PhoneGraph
from ...graphs.ranges import ranges
from ...phonetics import SILENCE, SYMBOLS
from ..lexicon import Pronunciation
from ..limits import most_phones, too_large
from .optimize import optimize_sounds

SYMBOL_NUMBERS = {symbol: number for number, symbol in enumerate(SYMBOLS)}
_STRIDE = len(SYMBOLS) + 1


def spell(words: Fst, spoken: Sequence[Sequence[Pronunciation]], name: str, optimize: bool) -> Fst:
    """A transducer from symbols, counted from 1, to the labels of ``words``, each on its word's last symbol.

    ``spoken[label - 1]`` are a label's pronunciations. Arcs with one label and one target share their chains.
    """
    ways = [way for options in spoken for way in options]
    # Label 0 has one way too, which takes no time.
    symbols = np.array([0, *[SYMBOL_NUMBERS[symbol] + 1 for way in ways for symbol in way.symbols]])
    length = np.array([1, *[len(way.symbols) for way in ways]])
    way_cost = np.array([0, *[-way.weight for way in ways]])
    way_count = np.array([1, *map(len, spoken)])
    first_way, states = _starts(way_count), len(words.final)
    if np.add.reduceat(length, first_way)[words.input].sum() > most_phones():
        raise too_large(name, most_phones(), "phones with every word's every use written out")

    endings, arc_ending = np.unique(words.input.astype(np.int64) * states + words.target, return_inverse=True)
    ending_label, ending_target = np.divmod(endings, states)
    chain_count = way_count[ending_label]
    chain_ending, chain_way = ranges(first_way[ending_label], chain_count)
    chain_length = length[chain_way]
    step_chain, step_symbol = ranges(_starts(length)[chain_way], chain_length)
    first_step = _starts(chain_length)
    last_step = first_step + chain_length - 1
    # A state follows each step of a chain but its last.
    step_target = states + np.arange(len(step_chain)) - step_chain
    step_target[last_step] = ending_target[chain_ending]
    step_label = symbols[step_symbol]
    step_label[last_step] += _STRIDE * (chain_ending + 1)

    entry_arc, entry_chain = ranges(_starts(chain_count)[arc_ending], chain_count[arc_ending])
    inner = np.flatnonzero(step_target >= states) + 1
    steps = np.concatenate([first_step[entry_chain], inner])
    labels = step_label[steps]
    sounds = Fst(
        source=np.concatenate([words.source[entry_arc], step_target[inner - 1]]),
        target=step_target[steps],
        input=labels,
        output=labels,
        cost=np.concatenate([words.cost[entry_arc] + way_cost[chain_way[entry_chain]], np.zeros(len(inner))]),
        final=np.concatenate([words.final, np.full(len(inner), np.inf)]),
    )
    if optimize:
        sounds = optimize_sounds(sounds)
    ending, symbol = np.divmod(sounds.input, _STRIDE)
    return sounds._replace(input=symbol, output=np.concatenate([[0], ending_label])[ending])


def _starts(lengths: NDArray[np.intp]) -> NDArray[np.intp]:
    return lengths.cumsum() - lengths


def add_pauses(graph: PhoneGraph, pause_follows: NDArray[np.bool_]) -> PhoneGraph:
    """Allow one pause at the start and after each of the marked arcs.

    A pause leads from a state to a twin of it, which has no pause. Unmarked arcs go to the twin as well.
    """
    states = len(graph.final)
    may_pause = np.zeros(states, bool)
    may_pause[0] = may_pause[graph.target[pause_follows]] = True
    paused = np.flatnonzero(may_pause)
    twin = np.arange(states, dtype=np.int32)
    twin[paused] = states + np.arange(len(paused))
    copied = np.flatnonzero(may_pause[graph.source])
    source = np.concatenate([paused, graph.source, twin[graph.source[copied]]]).astype(np.int32)
    order = source.argsort(kind="stable")
    rows = np.concatenate([np.zeros_like(paused), np.arange(len(graph.source)), copied])[order]
    pause = order < len(paused)

    def column(values: np.ndarray, on_pauses: object) -> np.ndarray:
        values = values[rows]
        values[pause] = on_pauses
        return values

    return replace(
        graph,
        source=source[order],
        target=column(np.where(pause_follows, graph.target, twin[graph.target]), twin[paused]),
        symbol=column(graph.symbol, SYMBOL_NUMBERS[SILENCE]),
        word=column(graph.word, NONE),
        tag=column(graph.tag, NONE),
        pause=pause,
        weight=column(graph.weight, 0),
        final=np.concatenate([graph.final, graph.final[paused]]),
    )
