"""A grammar's rules, kept to give the meaning of its sentences."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

from ..._base.archive import require
from ...phonetics import GARBAGE_WORD
from .evaluation import Event, Value, evaluate
from .parser import Arc, Parser, Path, damaged
from .steps import Action, Call, Mark, Open, Step

Meaning = tuple[Value, dict[str, Value]]

_STEP_FIELDS = {Call: (int, int), Open: (str, bool, bool, bool), Action: (str, bool, bool)}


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
        path = self._parser.best_path(words)
        if path is None:
            return None, {}
        try:
            return evaluate(list(_in_written_order(path)))
        except LookupError:
            raise damaged() from None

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

    def __reduce__(self) -> tuple[Any, ...]:
        return Interpreter, (self.arcs, self.steps)

    @cached_property
    def _parser(self) -> Parser:
        return Parser(self.arcs, self.steps)


def _stored_step(stored: Any) -> Step:
    if isinstance(stored, str):
        return Mark(stored)
    name, *values = stored
    kind = {kind.__name__: kind for kind in _STEP_FIELDS}[name]
    require(tuple(map(type, values)) == _STEP_FIELDS[kind], "a bad step in the rules")
    return kind(*values)


class _Stretch:
    """The part of a path inside one call or aside, as nested sequences."""

    def __init__(self) -> None:
        self.front: deque[Any] = deque()  # where the latest rule to be entered by a call or a jump begins
        self.parts: list[Any] = [self.front]
        self.deferred: deque[Any] = deque()


def _in_written_order(path: Path) -> Iterator[Event]:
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
