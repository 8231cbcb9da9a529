"""What a graph accepts: its shortest path, its sentences, and what may follow some words."""

import heapq
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._base.jit import kernel
from ..errors import GrammarError
from ..graphs.phone_graph import NONE, PhoneGraph
from ..phonetics import GARBAGE_WORD

Flags = NDArray[np.bool_]
_MOST_REMEMBERED = 4096


class Links:
    """Some arcs of a graph, grouped by the junction that they leave."""

    def __init__(self, source: np.ndarray, target: np.ndarray, junctions: int) -> None:
        self.target = target[np.argsort(source, kind="stable")].astype(np.int32, copy=False)
        self.first = np.zeros(junctions + 1, np.int64)
        np.cumsum(np.bincount(source, minlength=junctions), out=self.first[1:])

    def reach(self, seeds: np.ndarray) -> Flags:
        """The junctions that ``seeds`` lead to, themselves included."""
        reached = np.zeros(len(self.first) - 1, bool)
        reached[seeds] = True
        _spread(self.first, self.target, reached, np.empty(len(reached), np.int32))
        return reached

    def depths(self) -> NDArray[np.int32]:
        """The most arcs in a row that lead to each junction."""
        depths = np.zeros(len(self.first) - 1, np.int32)
        waiting = np.bincount(self.target, minlength=len(depths)).astype(np.int32)
        _deepen(self.first, self.target, waiting, depths, np.empty_like(depths))
        if waiting.any():
            raise GrammarError("the graph has a cycle of arcs that take no time")
        return depths


class Language:
    """``shortest`` has the fewest frames of each symbol, and a last 0 for the arcs that take no time."""

    def __init__(self, arcs: PhoneGraph, shortest: np.ndarray) -> None:
        self._arcs, self._shortest = arcs, shortest
        self._counts: dict[int, int] = {}
        self._places: dict[tuple[int, ...], np.ndarray] = {}

    @cached_property
    def min_frames(self) -> int:
        """The length of the shortest path, at least one frame."""
        queue, done = [(0, 0)], set()
        while queue:
            frames, junction = heapq.heappop(queue)
            if frames and self._arcs.final[junction] > -np.inf:
                return frames
            if (junction, frames > 0) not in done:
                done.add((junction, frames > 0))
                for target, length, _ in self._leaving(junction):
                    heapq.heappush(queue, (frames + length, target))
        raise GrammarError("the grammar accepts nothing that takes any time to say")

    def count_sentences(self, most: int) -> int:
        """How many word strings the graph accepts; ``most`` if it is more, or would take long to count."""
        if most not in self._counts:
            self._counts[most] = self._count(most)
        return self._counts[most]

    @cached_property
    def can_stop(self) -> Flags:
        """The junctions that are final, or jump to one that is."""
        return self._lead_to(self._arcs.final > -np.inf, self._arcs.symbol == NONE)

    @cached_property
    def can_end(self) -> Flags:
        """The junctions from which a final one is reached with no more words."""
        return self._lead_to(self._arcs.final > -np.inf, self._arcs.word == NONE)

    @cached_property
    def can_continue(self) -> Flags:
        """The junctions from which a word is reached, other than the one for any speech."""
        arcs = self._arcs
        is_word = np.array([*(word != GARBAGE_WORD for word in arcs.words), False])[arcs.word]
        return self._lead_to(arcs.source[is_word], ~is_word)

    def prospects(self, words: tuple[int, ...]) -> tuple[bool, bool]:
        """Whether ``words`` are a sentence, and whether some longer sentence begins with them."""
        arcs, known = self._arcs, len(words)
        while (places := self._places.get(words[:known])) is None and known:
            known -= 1
        places = np.zeros(1, np.int32) if places is None else places
        for count in range(known + 1, len(words) + 1):
            ending = np.flatnonzero(arcs.word == words[count - 1])
            places = arcs.target[ending[self._wordless.reach(places)[arcs.source[ending]]]]
            if len(self._places) >= _MOST_REMEMBERED:
                self._places.clear()
            self._places[words[:count]] = places
        return bool(self.can_end[places].any()), bool(self.can_continue[places].any())

    def _count(self, most: int) -> int:
        prefixes: dict[tuple[int, int], int] = {}
        queue, seen, whole = [(0, NONE, False)], {(0, NONE, False)}, set()
        for junction, prefix, timed in queue:
            if timed and self._arcs.final[junction] > -np.inf:
                whole.add(prefix)
            if len(whole) == most or len(queue) > 4 * len(self._arcs.source) + 100 * most:
                return most
            for target, length, word in self._leaving(junction):
                said = prefix if word == NONE else prefixes.setdefault((prefix, word), len(prefixes))
                if (step := (target, said, timed or length > 0)) not in seen:
                    seen.add(step)
                    queue.append(step)
        return len(whole)

    def _leaving(self, junction: int) -> "zip[tuple[int, int, int]]":
        """The target, fewest frames and word of each arc."""
        arcs, span = self._arcs, slice(self._first[junction], self._first[junction + 1])
        lengths = self._shortest[arcs.symbol[span]]
        return zip(arcs.target[span].tolist(), lengths.tolist(), arcs.word[span].tolist(), strict=True)

    @cached_property
    def _first(self) -> np.ndarray:
        return np.searchsorted(self._arcs.source, np.arange(len(self._arcs.final) + 1))

    @cached_property
    def _wordless(self) -> Links:
        arcs, used = self._arcs, self._arcs.word == NONE
        return Links(arcs.source[used], arcs.target[used], len(arcs.final))

    def _lead_to(self, goals: np.ndarray, used: Flags) -> Flags:
        arcs = self._arcs
        return Links(arcs.target[used], arcs.source[used], len(arcs.final)).reach(goals)


@kernel(_nrt=False)
def _spread(first: np.ndarray, target: np.ndarray, reached: np.ndarray, stack: np.ndarray) -> None:
    size = 0
    for junction in range(len(reached)):
        if reached[junction]:
            stack[size], size = junction, size + 1
    while size:
        junction, size = stack[size - 1], size - 1
        for a in range(first[junction], first[junction + 1]):
            if not reached[target[a]]:
                reached[target[a]], stack[size], size = True, target[a], size + 1


@kernel(_nrt=False)
def _deepen(
    first: np.ndarray, target: np.ndarray, waiting: np.ndarray, depths: np.ndarray, stack: np.ndarray
) -> None:
    """Kahn's topological sort. ``waiting`` counts the arcs into each junction that are still to be passed."""
    size = 0
    for junction in range(len(waiting)):
        if not waiting[junction]:
            stack[size], size = junction, size + 1
    while size:
        junction, size = stack[size - 1], size - 1
        for a in range(first[junction], first[junction + 1]):
            if depths[target[a]] <= depths[junction]:
                depths[target[a]] = depths[junction] + 1
            waiting[target[a]] -= 1
            if not waiting[target[a]]:
                stack[size], size = target[a], size + 1
