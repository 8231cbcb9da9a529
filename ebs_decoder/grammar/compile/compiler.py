"""The steps from an automaton of tokens to flat arrays of phones."""

from collections import Counter
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import GrammarError
from ...graphs.phone_graph import NONE, PhoneGraph
from ...graphs.word_graph import WordGraph
from ...phonetics import SILENCE, SYMBOLS
from ..automaton import Automaton, Transition
from ..lexicon import Lexicon
from ..lexicon.tokens import resolve_tokens
from ..limits import MAX_PHONE_ARCS, MAX_PHONES, too_large
from .epsilon import Tagged, Tags, remove_epsilons
from .openfst import minimize

Graphs = tuple[PhoneGraph, WordGraph]
_SYMBOL_NUMBERS = {symbol: number for number, symbol in enumerate(SYMBOLS)}


class Sound(NamedTuple):
    """The label of a phone-level arc."""

    symbol: str
    word: str | None = None  # on a word's last symbol
    tags: Tags = ()
    pause: bool = False


def compile_tokens(tokens: Automaton, lexicon: Lexicon, *, transcript: bool = False) -> Graphs:
    """A transcript is one chain of words, with little to share, so it is compiled without pynini."""
    words = word_automaton(resolve_tokens(tokens, lexicon, prose=transcript))
    if not transcript:
        words = minimize(words)
    sounds = _pronounce(words, lexicon)
    add_pauses(sounds, range(words.states))
    return flatten(sounds if transcript else minimize(sounds), words)


def word_automaton(automaton: Automaton) -> Automaton:
    words = remove_epsilons(automaton)
    if not words.final:
        raise GrammarError(f"{automaton.name}: the grammar accepts nothing: no sentence can be completed")
    if not words.arcs:
        raise GrammarError(f"{automaton.name}: there are no words to listen for")
    return words


def _pronounce(words: Automaton, lexicon: Lexicon) -> Automaton:
    """Grow a tree of pronunciations from each state, which keeps its number.

    An arc carries as much weight as the best word beyond it, so that the beam sees weights early.
    """
    uses = Counter(arc.label.label for arc in words.arcs)
    spoken = {word: lexicon.pronunciations(word) for word in uses}
    if sum(uses[word] * len(symbols) for word in uses for symbols, _ in spoken[word]) > MAX_PHONES:
        raise too_large(words.name, MAX_PHONES, "phones with every word's every use written out")
    sounds = Automaton(words.name, MAX_PHONE_ARCS, words.states, final=dict(words.final))
    for root, arcs in enumerate(words.outgoing()):
        paths = [
            (arc.weight + weight, symbols, arc) for arc in arcs for symbols, weight in spoken[arc.label.label]
        ]
        branches: dict[tuple[int, str], tuple[int, float]] = {}
        # Best first, so the word that makes a branch is the best that will use it.
        for weight, symbols, arc in sorted(paths, key=itemgetter(0), reverse=True):
            state, paid = root, 0.0
            for symbol in symbols[:-1]:
                if (state, symbol) not in branches:
                    branches[state, symbol] = sounds.add_state(), weight
                    sounds.add_arc(state, sounds.states - 1, Sound(symbol), weight - paid)
                state, paid = branches[state, symbol]
            sounds.add_arc(state, arc.target, Sound(symbols[-1], *arc.label), weight - paid)
    return sounds


def add_pauses(sounds: Automaton, states: Iterable[int]) -> None:
    """Let a pause lead from each of ``states`` to a twin of it, which has no pause of its own."""
    outgoing = sounds.outgoing()
    for state in states:
        twin = sounds.add_state()
        sounds.add_arc(state, twin, Sound(SILENCE, pause=True))
        for arc in outgoing[state]:
            sounds.add_arc(twin, arc.target, arc.label, arc.weight)
        if state in sounds.final:
            sounds.final[twin] = sounds.final[state]


def flatten(sounds: Automaton, words: Automaton) -> Graphs:
    """The arrays of an automaton of `Sound` and of its automaton of `Tagged` words."""
    vocabulary = tuple(dict.fromkeys(arc.label.label for arc in words.arcs))
    numbers: dict[str | None, int] = {None: NONE} | {word: i for i, word in enumerate(vocabulary)}
    source, target, labels, weight = _columns(sounds.arcs)
    symbols, ended, tags, pauses = zip(*labels, strict=True)
    tag_runs = tuple(run for run in dict.fromkeys(tags) if run)
    tag_numbers: dict[Tags, int] = {(): NONE} | {run: i for i, run in enumerate(tag_runs)}
    graph = PhoneGraph(
        symbols=SYMBOLS,
        words=vocabulary,
        tags=tag_runs,
        source=source,
        target=target,
        symbol=_indices(map(_SYMBOL_NUMBERS.__getitem__, symbols)),
        word=_indices(map(numbers.__getitem__, ended)),
        tag=_indices(map(tag_numbers.__getitem__, tags)),
        pause=np.array(pauses, np.bool_),
        weight=weight,
        final=_final(sounds),
    )
    source, target, labels, weight = _columns(words.arcs)
    word = _indices(numbers[tagged.label] for tagged in labels)
    return graph, WordGraph(vocabulary, source, target, word, weight, _final(words))


def _columns(
    arcs: list[Transition],
) -> tuple[NDArray[np.int32], NDArray[np.int32], tuple[Tagged, ...], NDArray[np.float32]]:
    source, target, labels, weight = zip(*sorted(arcs, key=itemgetter(0)), strict=True)
    return _indices(source), _indices(target), labels, np.array(weight, np.float32)


def _indices(values: Iterable[int]) -> NDArray[np.int32]:
    return np.fromiter(values, np.int32)


def _final(automaton: Automaton) -> NDArray[np.float32]:
    final = np.full(automaton.states, -np.inf, np.float32)
    final[list(automaton.final)] = list(automaton.final.values())
    return final
