"""Finding the best path for a sentence through a network of rules, in time linear in its length."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from ...errors import GrammarError
from ...phonetics import GARBAGE_WORD
from ..limits import MAX_WORD_ARCS
from .steps import ENTRY, EXIT, Call, Mark, Step

Arc = tuple[int, int, str | int | None, float]  # source, target, a word or a step's number, weight
Path = list[str | Step]

_MISMATCH = 1e3  # for other speech that the rules have no place for, or a place that it does not fill
_MAX_THREADS = 8 * MAX_WORD_ARCS  # which only a damaged file can reach
_MAX_REMEMBERED = 20_000  # threads


@dataclass(frozen=True, eq=False, slots=True)
class _Frame:
    """A call that has yet to return."""

    end: int
    target: int
    outer: "_Frame | None"
    depth: int


class _Thread(NamedTuple):
    """One way to have read the words so far."""

    cost: float
    state: int
    frame: _Frame
    trail: Any  # (the trail before, a word or step), back to the number of a thread at the last word


_Front = tuple[tuple[float, int, _Frame], ...]  # the threads after a word, best first, with costs from 0
_Advance = tuple[_Front, list[tuple[int, Path]]]  # and for each, the thread that it came from, and how


def damaged() -> GrammarError:
    return GrammarError("the compiled grammar's rules are damaged; compile it again")


class Parser:
    """Viterbi over the states of the rules as if written out, which are made only as they are reached.

    What a word does to a set of threads is remembered, so that most words cost one look-up.
    """

    def __init__(self, arcs: Sequence[Arc], steps: Sequence[Step]) -> None:
        self.arcs, self.steps = arcs, steps
        self.outgoing: dict[tuple[int, str | None], list[int]] = {}  # by state, and word or None
        for number, (source, _, label, _) in enumerate(arcs):
            word = label if isinstance(label, str) else None
            self.outgoing.setdefault((source, word), []).append(number)
            if word == GARBAGE_WORD:
                self.outgoing.setdefault((source, None), []).append(number)
        self.start: _Front = ((0.0, ENTRY, _Frame(EXIT, EXIT, None, 0)),)
        self.frames: dict[tuple[int, int, _Frame], _Frame] = {}
        self.advances: dict[tuple[_Front, str | None], _Advance] = {}
        self.remembered = 0

    def best_path(self, words: Sequence[str]) -> Path | None:
        front, history = self.start, []
        for word in (*words, None):
            front, origins = self.advances.get((front, word)) or self.advance(front, word)
            if not front:
                return None
            history.append(origins)
        thread, stretches = 0, []
        for origins in reversed(history):
            thread, stretch = origins[thread]
            stretches.append(stretch)
        return [step for stretch in reversed(stretches) for step in stretch]

    def advance(self, front: _Front, word: str | None) -> _Advance:
        arrived = self.search([_Thread(*thread, number) for number, thread in enumerate(front)], word)
        following = tuple(
            (round(cost - arrived[0].cost, 9), state, frame) for cost, state, frame, _ in arrived
        )
        self.remembered += len(front) + len(following)
        if self.remembered > _MAX_REMEMBERED:
            self.advances, self.remembered = {}, 0
        result = self.advances[front, word] = following, [_unwind(thread.trail) for thread in arrived]
        return result

    def search(self, threads: list[_Thread], word: str | None) -> list[_Thread]:
        """Dijkstra up to the next word, or to the end. Ties go depth first, so the first alternative wins."""
        starts = [(False, thread) for thread in threads]
        if word == GARBAGE_WORD:
            starts += [(True, thread._replace(cost=thread.cost + _MISMATCH)) for thread in threads]
        order = count(0, -1)
        queue = [(thread.cost, next(order), done, thread) for done, thread in reversed(starts)]
        heapq.heapify(queue)
        seen: set[tuple[bool, int, _Frame]] = set()
        arrived = []
        while queue:
            _, _, done, thread = heapq.heappop(queue)
            if (done, thread.state, thread.frame) in seen:
                continue
            seen.add((done, thread.state, thread.frame))
            if len(seen) > _MAX_THREADS:
                raise damaged()
            if done:
                arrived.append(thread)
                continue
            for done, following in reversed(list(self.moves(thread, word))):
                heapq.heappush(queue, (following.cost, next(order), done, following))
        return arrived

    def moves(self, thread: _Thread, word: str | None) -> Iterator[tuple[bool, _Thread]]:
        """Each thread that one arc leads to, and whether it has taken the word."""
        cost, state, frame, trail = thread
        numbers = self.outgoing.get((state, None), [])
        if word is not None and (state, word) in self.outgoing:
            numbers = sorted({*numbers, *self.outgoing[state, word]})
        for number in numbers:
            _, target, label, weight = self.arcs[number]
            if label == GARBAGE_WORD:
                if word == GARBAGE_WORD:
                    yield True, _Thread(cost - weight, target, frame, trail)
                yield False, _Thread(cost - weight + _MISMATCH, target, frame, trail)
            elif isinstance(label, str):
                yield True, _Thread(cost - weight, target, frame, (trail, label))
            elif label is None:
                yield False, _Thread(cost - weight, target, frame, trail)
            elif isinstance(step := self.steps[label], Call):
                inner = self.enter(step, target, frame)
                yield False, _Thread(cost - weight, step.entry, inner, (trail, step))
            else:
                yield False, _Thread(cost - weight, target, frame, (trail, step))
        if state == frame.end and frame.outer:
            yield False, _Thread(cost, frame.target, frame.outer, (trail, Mark.RETURN))
        elif state == frame.end and word is None:
            yield True, thread

    def enter(self, call: Call, target: int, outer: _Frame) -> _Frame:
        if outer.depth > len(self.steps):  # so some call has led back to itself
            raise damaged()
        key = (call.exit, target, outer)
        return self.frames.get(key) or self.frames.setdefault(key, _Frame(*key, outer.depth + 1))


def _unwind(trail: Any) -> tuple[int, Path]:
    steps = []
    while isinstance(trail, tuple):
        trail, step = trail
        steps.append(step)
    return trail, steps[::-1]
