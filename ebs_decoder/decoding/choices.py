"""How much freedom a grammar gave the search at each word. The more it had, the less a good fit proves."""

import math
from collections import Counter
from functools import lru_cache
from itertools import accumulate

import numpy as np

from .._base.arrays import Floats
from ..graphs.phone_graph import NONE
from ..graphs.word_graph import WordGraph

States = frozenset[int]
#: A looping grammar with more words than this open at once is dictation. Its weights narrow the choice.
DICTATION_CHOICES = 200
_LOOK_AHEAD = 3
_LONGEST_CACHED = 32


class Choices:
    """The counts depend on the grammar's sentences alone, not on how its graph was optimised."""

    def __init__(self, graph: WordGraph) -> None:
        self._graph = graph
        self._first = np.searchsorted(graph.source, np.arange(len(graph.final) + 1))
        self._has_epsilons = bool((graph.word == NONE).any())
        self._closure = lru_cache(1 << 16)(self._close)
        self._following = lru_cache(1024)(self._follow)
        self._cached = lru_cache(1024)(self._count)
        self._start = self._closure(frozenset([0]))
        self.is_dictation = len(graph.words) > DICTATION_CHOICES and self._loops_widely()

    def __reduce__(self) -> tuple[type, tuple[WordGraph]]:
        return Choices, (self._graph,)

    def of(self, words: tuple[str, ...]) -> Floats:
        """For each word: the logs of how many could come next and could replace it, and if it can go."""
        if self.is_dictation:
            return np.tile(np.array([*np.log([DICTATION_CHOICES] * 2), 1], np.float32), (len(words), 1))
        return (self._cached if len(words) <= _LONGEST_CACHED else self._count)(words)

    def accepts(self, words: tuple[str, ...]) -> bool:
        return self._leads_on(self._start, words, to_the_end=True)

    def loops_in(self, words: tuple[str, ...]) -> bool:
        """Whether the words come back to a place in the grammar that they have passed."""
        places = list(accumulate(words, self._step, initial=self._start))
        return len(set(places)) < len(places)

    def _count(self, words: tuple[str, ...]) -> Floats:
        counts, states = [], self._start
        reach = len(words) if len(words) <= _LONGEST_CACHED else _LOOK_AHEAD
        for i, word in enumerate(words):
            targets, shares = self._following(states)
            ahead, is_all = words[i + 1 : i + 1 + reach], i + 1 + reach >= len(words)
            fitting = sum(share for target, share in shares.items() if self._leads_on(target, ahead, is_all))
            is_optional = len(words) > 1 and self._leads_on(states, ahead, is_all)
            counts.append((math.log(len(targets) or 1), math.log(fitting or 1), is_optional))
            states = self._step(states, word)
        return np.array(counts, np.float32).reshape(-1, 3)

    def _leads_on(self, states: States, words: tuple[str, ...], to_the_end: bool) -> bool:
        for word in words:
            if not (states := self._step(states, word)):
                return False
        return not to_the_end or self._is_final(states)

    def _is_final(self, states: States) -> bool:
        return any(self._graph.final[state] > -math.inf for state in states)

    def _step(self, states: States, word: str) -> States:
        return self._following(states)[0].get(word, frozenset())

    def _follow(self, states: States) -> tuple[dict[str, States], Counter[States]]:
        """Where each next word leads, and how many words lead to each place."""
        reached: dict[str, set[int]] = {}
        for state in states:
            for word, target in self._arcs(state):
                if word != NONE:
                    reached.setdefault(self._graph.words[word], set()).add(target)
        targets = {word: self._closure(frozenset(places)) for word, places in reached.items()}
        return targets, Counter(targets.values())

    def _close(self, states: States) -> States:
        found, pending = set(states), list(states) if self._has_epsilons else []
        while pending:
            state = pending.pop()
            arcs = slice(self._first[state], self._first[state + 1])
            new = set(self._graph.target[arcs][self._graph.word[arcs] == NONE].tolist()) - found
            found |= new
            pending += new
        return frozenset(found)

    def _arcs(self, state: int) -> "zip[tuple[int, int]]":
        arcs = slice(self._first[state], self._first[state + 1])
        return zip(self._graph.word[arcs].tolist(), self._graph.target[arcs].tolist(), strict=True)

    def _loops_widely(self) -> bool:
        """Whether the state with the most words can be reached again from itself."""
        graph = self._graph
        widths = np.bincount(graph.source[graph.word != NONE])
        widest, reached = widths.argmax(), np.zeros(len(graph.final), bool)
        new = graph.target[graph.source == widest]
        while widths[widest] > DICTATION_CHOICES and len(new) and not reached[widest]:
            reached[new] = True
            new = graph.target[reached[graph.source] & ~reached[graph.target]]
        return bool(reached[widest])
