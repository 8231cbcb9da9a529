"""Finding the best parse of a sentence, in time that grows linearly with its length."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from ..._base.archive import require
from ...errors import GrammarError
from ...phonetics import GARBAGE_WORD
from ..limits import MAX_WORD_ARCS
from .evaluation import Event, Value, evaluate
from .steps import ENTRY, EXIT, Action, Call, Mark, Open, Step

Meaning = tuple[Value, dict[str, Value]]
Arc = tuple[int, int, str | int | None, float]  # source, target, a word or a step's number, weight

_STEP_FIELDS = {Call: (int, int), Open: (str, bool, bool, bool), Action: (str, bool, bool)}
_MISMATCH = 1e3  # for other speech that the rules have no place for, or a place that it does not fill
_MAX_THREADS = 8 * MAX_WORD_ARCS  # which only a damaged file can reach


class _Thread(NamedTuple):
    """One way to have read the words so far."""

    cost: float
    state: int
    frame: int  # stands for the calls that have yet to return
    trail: Any  # (the trail before, a word or step), or None


def plain_value(words: Iterable[str]) -> Meaning:
    """The meaning of a sentence in a grammar that has no rules."""
    return " ".join(word for word in words if word != GARBAGE_WORD), {}


@dataclass(frozen=True, eq=False)
class Interpreter:
    """A grammar's rules as a network of words and steps, from state `ENTRY` to state `EXIT`."""

    arcs: Sequence[Arc]  # among parses of equal weight, the earlier arc out of a state wins
    steps: Sequence[Step]

    def interpret(self, words: Sequence[str]) -> Meaning:
        """The value and slots of the best parse, or ``(None, {})`` if the words are not a sentence."""
        path = _Parse(self).run(words)
        if path is None:
            return None, {}
        try:
            return evaluate(list(_in_written_order(path)))
        except LookupError:
            raise _damaged() from None

    def to_json(self) -> dict[str, Any]:
        steps = [
            step.value if isinstance(step, Mark) else [type(step).__name__, *astuple(step)]
            for step in self.steps
        ]
        return {"arcs": self.arcs, "steps": steps}

    @classmethod
    def from_json(cls, stored: Any) -> "Interpreter":
        """Raises `ValueError`, `TypeError` or `KeyError` if it is damaged."""
        steps = [_stored_step(step) for step in stored["steps"]]
        for source, target, label, weight in stored["arcs"]:
            require(type(source) is type(target) is int and abs(weight) < 1e15, "a bad arc in the rules")
            known = label is None or type(label) is str or (type(label) is int and 0 <= label < len(steps))
            require(known, "a bad label in the rules")
        return cls(stored["arcs"], steps)

    @cached_property
    def outgoing(self) -> dict[tuple[int, str | None], list[int]]:
        """The numbers of the arcs that leave a state with a word, or with None."""
        outgoing: dict[tuple[int, str | None], list[int]] = {}
        for number, (source, _, label, _) in enumerate(self.arcs):
            word = label if isinstance(label, str) else None
            outgoing.setdefault((source, word), []).append(number)
            if word == GARBAGE_WORD:
                outgoing.setdefault((source, None), []).append(number)
        return outgoing


def _damaged() -> GrammarError:
    return GrammarError("the compiled grammar's rules are damaged; compile it again")


def _stored_step(stored: Any) -> Step:
    if isinstance(stored, str):
        return Mark(stored)
    name, *values = stored
    kind = {kind.__name__: kind for kind in _STEP_FIELDS}[name]
    require(tuple(map(type, values)) == _STEP_FIELDS[kind], "a bad step in the rules")
    return kind(*values)


class _Parse:
    """Viterbi over the states of the rules as if written out, which are made only as they are reached."""

    def __init__(self, rules: Interpreter) -> None:
        self.rules = rules
        self.frames = [(EXIT, EXIT, 0)]  # the state that ends a call, and the state and frame to return to
        self.depths = [0]
        self.frame_numbers: dict[tuple[int, int, int], int] = {}

    def run(self, words: Sequence[str]) -> list[str | Step] | None:
        threads = [_Thread(0.0, ENTRY, 0, None)]
        for word in words:
            following = self.advance(threads, word)
            if word == GARBAGE_WORD:
                following += [thread._replace(cost=thread.cost + _MISMATCH) for thread in threads]
            threads = following
        ended = self.advance(threads, None)
        if not ended:
            return None
        path, trail = [], ended[0].trail
        while trail:
            trail, step = trail
            path.append(step)
        return path[::-1]

    def advance(self, threads: list[_Thread], word: str | None) -> list[_Thread]:
        """Dijkstra up to the next word, or to the end. Ties go depth first, so the first alternative wins."""
        order = count(0, -1)
        queue = [(thread.cost, next(order), False, thread) for thread in reversed(threads)]
        heapq.heapify(queue)
        seen: set[tuple[bool, int, int]] = set()
        arrived = []
        while queue:
            _, _, done, thread = heapq.heappop(queue)
            if (done, thread.state, thread.frame) in seen:
                continue
            seen.add((done, thread.state, thread.frame))
            if len(seen) > _MAX_THREADS:
                raise _damaged()
            if done:
                arrived.append(thread)
                continue
            for done, following in reversed(list(self.moves(thread, word))):
                heapq.heappush(queue, (following.cost, next(order), done, following))
        return arrived

    def moves(self, thread: _Thread, word: str | None) -> Iterator[tuple[bool, _Thread]]:
        """Each thread that one arc leads to, and whether it has taken the word."""
        cost, state, frame, trail = thread
        rules = self.rules
        numbers = rules.outgoing.get((state, None), [])
        if word is not None and (state, word) in rules.outgoing:
            numbers = sorted({*numbers, *rules.outgoing[state, word]})
        for number in numbers:
            _, target, label, weight = rules.arcs[number]
            if label == GARBAGE_WORD:
                if word == GARBAGE_WORD:
                    yield True, _Thread(cost - weight, target, frame, trail)
                yield False, _Thread(cost - weight + _MISMATCH, target, frame, trail)
            elif isinstance(label, str):
                yield True, _Thread(cost - weight, target, frame, (trail, label))
            elif label is None:
                yield False, _Thread(cost - weight, target, frame, trail)
            elif isinstance(step := rules.steps[label], Call):
                inner = self.frame(step.exit, target, frame)
                yield False, _Thread(cost - weight, step.entry, inner, (trail, step))
            else:
                yield False, _Thread(cost - weight, target, frame, (trail, step))
        end, target, outer = self.frames[frame]
        if state == end and frame:
            yield False, _Thread(cost, target, outer, (trail, Mark.RETURN))
        elif state == end and word is None:
            yield True, thread

    def frame(self, end: int, target: int, outer: int) -> int:
        number = self.frame_numbers.setdefault((end, target, outer), len(self.frames))
        if number == len(self.frames):
            self.frames.append((end, target, outer))
            self.depths.append(self.depths[outer] + 1)
            if self.depths[-1] > len(self.rules.steps):  # so some call has led back to itself
                raise _damaged()
        return number


class _Stretch:
    """The part of a path inside one call or aside, as nested sequences."""

    def __init__(self) -> None:
        self.front: deque[Any] = deque()  # where the latest rule to be entered by a call or a jump begins
        self.parts: list[Any] = [self.front]
        self.deferred: deque[Any] = deque()


def _in_written_order(path: list[str | Step]) -> Iterator[Event]:
    """Put what recursion's loops have moved back where the rules have it."""
    stretches = [_Stretch()]
    for step in path:
        if isinstance(step, Call) or step is Mark.ASIDE:
            stretches.append(_Stretch())
        elif step is Mark.RETURN:
            inner = stretches.pop()
            stretches[-1].parts += [inner.parts, inner.deferred]
        elif step is Mark.HOIST:
            inner = stretches.pop()
            stretches[-1].front.appendleft(inner.parts)
        elif step is Mark.DEFER:
            inner, outer = stretches.pop(), stretches[-1]
            outer.deferred.appendleft(inner.parts)
            outer.front = deque()
            outer.parts.append(outer.front)
        else:
            stretches[-1].parts.append(step)
    pending = [stretches[0].parts]
    while pending:
        part: Any = pending.pop()
        if isinstance(part, list | deque):
            pending += reversed(part)
        else:
            yield part
