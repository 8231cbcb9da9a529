"""What else a stretch of speech might be: common English words, or the grammar's own in any order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from ..graphs.phone_graph import NONE, PhoneGraph
from ..graphs.word_graph import WordGraph
from ..phonetics import GARBAGE_WORD, SILENCE, SYMBOLS

Spellings = Mapping[str, Iterable[tuple[str, ...]]]
COMMON_WORDS = Path(__file__).with_name("common_words.txt")
_NUMBERS = {symbol: number for number, symbol in enumerate(SYMBOLS)}


def spell_out(arcs: Sequence[tuple[int, int, str]], final: Sequence[int], spellings: Spellings) -> PhoneGraph:
    """An unweighted graph of (source, target, word) arcs, with a tree of phones and a pause at each state."""
    words = {word: number for number, word in enumerate(dict.fromkeys(word for _, _, word in arcs))}
    states = 1 + max(max(source, target) for source, target, _ in arcs)
    # State ``s`` has the twin ``states + s`` after its pause.
    rows = [(state, states + state, _NUMBERS[SILENCE], NONE, True) for state in range(states)]
    branches: dict[tuple[int, str], int] = {}
    for source, target, word in arcs:
        for *stem, last in spellings[word]:
            state = source
            for symbol in stem:
                if (state, symbol) not in branches:
                    branches[state, symbol] = 2 * states + len(branches)
                    rows.append((state, branches[state, symbol], _NUMBERS[symbol], NONE, False))
                state = branches[state, symbol]
            rows.append((state, target, _NUMBERS[last], words[word], False))
    rows += [(states + row[0], *row[1:]) for row in rows[states:] if row[0] < states]
    source_, target_, symbol_, word_, pause = np.array(sorted(rows), np.int32).T.copy()
    ends = np.full(2 * states + len(branches), -np.inf, np.float32)
    ends[[*final, *(states + state for state in final)]] = 0
    return PhoneGraph(
        symbols=SYMBOLS, words=tuple(words), tags=(), source=source_, target=target_, symbol=symbol_,
        word=word_, tag=np.full(len(rows), NONE, np.int32), pause=pause.astype(bool),
        weight=np.zeros(len(rows), np.float32), final=ends,
    )  # fmt: skip


def word_loop(spellings: Spellings) -> PhoneGraph:
    """Any number of the words, in any order."""
    return spell_out([(0, 0, word) for word in spellings], [0], spellings)


def weighted_as(loop: PhoneGraph, grammar: WordGraph) -> PhoneGraph:
    """Make each word as rare as it is where the grammar likes it best, beside the other words there."""
    arcs = grammar.word != NONE
    source, weight = grammar.source[arcs], grammar.weight[arcs]
    likeliest, best = np.full(len(grammar.final), -np.inf), np.full(len(grammar.words), -np.inf)
    np.maximum.at(likeliest, source, weight)
    np.maximum.at(best, grammar.word[arcs], weight - likeliest[source])
    by_word = dict(zip(grammar.words, best.tolist(), strict=True))
    return replace(loop, weight=np.array([*(by_word[word] for word in loop.words), 0], np.float32)[loop.word])


@cache
def common_spellings() -> Spellings:
    spellings: dict[str, list[tuple[str, ...]]] = {}
    for line in COMMON_WORDS.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            word, *phones = line.split()
            spellings.setdefault(word, []).append(tuple(phones))
    return spellings


def own_spellings(graph: PhoneGraph) -> Spellings:
    """Each word's pronunciations, read back from a compiled graph, which keeps no lexicon."""
    first = np.searchsorted(graph.source, np.arange(len(graph.final) + 1)).tolist()
    arcs = list(
        zip(*(a.tolist() for a in (graph.target, graph.symbol, graph.word, graph.pause)), strict=True)
    )
    spellings: dict[str, dict[tuple[str, ...], None]] = {}
    pending: list[tuple[int, tuple[str, ...]]] = [(0, ())]
    seen = set(pending)
    for state, stem in pending:
        if len(seen) > 50 * len(arcs):  # a user's FST may loop within a word
            break
        for target, symbol, word, pause in arcs[first[state] : first[state + 1]]:
            sounds = stem if symbol == NONE else (*stem, graph.symbols[symbol])
            if word != NONE and graph.words[word] != GARBAGE_WORD:
                spellings.setdefault(graph.words[word], {})[sounds] = None
            step = target, () if word != NONE or pause else sounds
            if step not in seen:
                seen.add(step)
                pending.append(step)
    return spellings
