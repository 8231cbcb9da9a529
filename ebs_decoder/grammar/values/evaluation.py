"""From the steps of one parse to the values of its rules."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, NamedTuple

from ...errors import GrammarError
from ..limits import MAX_NESTING
from ..text import parse_number
from .script import Expression, ScriptError, Statement, parse_script
from .steps import Action, Mark, Open

Value = str | int | float | bool | list[Any] | dict[str, Any] | None
Event = str | Open | Action | Mark  # a word or a step; the only mark is CLOSE

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_STEP_COST = 10  # in characters


class _Match(NamedTuple):
    """A rule that has ended."""

    words: range
    tagged: bool  # if not, its value is its words, which are joined only when asked for
    value: Any


@dataclass
class _Scope:
    """A rule that has begun."""

    rule: Open
    words: range
    blank: dict[str, Any] = field(default_factory=dict)  # what ``out`` is until a tag gives it a value
    variables: dict[str, Any] = field(default_factory=dict)
    matches: dict[str | None, _Match] = field(default_factory=dict)  # by name, and the latest under None
    tagged_matches: int = 0


def evaluate(events: Sequence[Event]) -> tuple[Value, dict[str, Value]]:
    """The outermost rule's value, and the slots."""
    return _Evaluation([event for event in events if isinstance(event, str)]).run(events)


class _Evaluation:
    def __init__(self, words: list[str]) -> None:
        self.sentence = " ".join(words)
        self.offsets = [0, *accumulate(len(word) + 1 for word in words)]
        self.scopes = [_Scope(Open("", False, False), range(0))]
        # A few tags can double a value again and again, so one value's size and all the work are bounded.
        self.largest = 1_000_000 + 100 * len(self.sentence)
        self.work_left = self.largest * (10 + len(words) // 10)
        self.room = 0

    def run(self, events: Sequence[Event]) -> tuple[Value, dict[str, Value]]:
        spans, last_ends = _outline(events)
        slots = {}
        for index, event in enumerate(events):
            if isinstance(event, Open):
                scope = _Scope(event, spans[index])
                scope.variables["out"] = scope.blank
                self.scopes.append(scope)
            elif isinstance(event, Action):
                self.act(event)
            elif event is Mark.CLOSE:
                rule, match = self.close()
                if last_ends.get(rule.name) == index:
                    slots[rule.name] = self.export(match)  # now, since the rule above may change it
        return self.export(self.scopes[0].matches[None]), slots

    def close(self) -> tuple[Open, _Match]:
        scope = self.scopes.pop()
        words, out = scope.words, scope.variables["out"]
        latest = scope.matches.get(None)
        # SISR would pass up the last of several values too, and so turn a PIN into its last digit.
        passes_up = scope.rule.inherits and scope.tagged_matches == 1
        if isinstance(out, dict) and out.keys() == {"_value"}:  # as Microsoft's engines name a plain value
            match = _Match(words, True, out["_value"])
        elif out is not scope.blank or out:
            match = _Match(words, True, out)
        elif latest and latest.tagged and (passes_up or latest.words == words):
            match = latest._replace(words=words)
        else:
            match = _Match(words, scope.rule.tagged, self.text(words) if scope.rule.tagged else None)
        self.scopes[-1].matches |= {scope.rule.name: match, None: match}
        self.scopes[-1].tagged_matches += match.tagged
        return scope.rule, match

    def act(self, action: Action) -> None:
        if not action.script:
            self.scopes[-1].variables["out"] = action.text.strip()
            return
        try:
            for statement in parse_script(action.text).statements:
                self.assign(statement)
        except ScriptError as error:
            raise GrammarError(f"the tag {{{action.text[:40]}}} cannot be read: {error}") from None

    def assign(self, statement: Statement) -> None:
        holder: Any = self.scopes[-1].variables
        key: Any = statement.variable
        if statement.operator == "var":
            holder.setdefault(key, None)
            return
        value = self.value(statement.value)
        for expression in statement.keys:
            if _member(holder, key) is None:
                _store(holder, key, {})
            holder, key = _member(holder, key), self.string(self.value(expression))
        old = _member(holder, key)
        if statement.operator == "push":
            items = old if isinstance(old, list) else []
            items.append(value)
            value = items
        elif statement.operator != "=":
            value = self.combine(old, statement.operator[0], value)
        _store(holder, key, value)

    def value(self, expression: Expression) -> Any:
        self.spend(_STEP_COST)
        scope = self.scopes[-1]
        match expression:
            case "constant", constant:
                return constant
            case "variable", name:
                return scope.variables.get(name)
            case "rule", name:
                return self.meaning(scope.matches[name]) if name in scope.matches else None
            case "text", name:
                return self.text(scope.matches[name].words) if name in scope.matches else None
            case "member", subject, keys:
                value = self.value(subject)
                for key in keys:
                    value = _member(value, self.string(self.value(key)))
                return value
            case "chain", first, rest:
                value = self.value(first)
                for sign, operand in rest:
                    value = self.combine(value, sign, self.value(operand))
                return value
            case "object", pairs:
                return {self.string(self.value(key)): self.value(item) for key, item in pairs}
            case "array", items:
                return [self.value(item) for item in items]
        return self.text(scope.words)

    def combine(self, left: Any, sign: str, right: Any) -> Any:
        """As in ECMAScript, but what has no value yet adds nothing, where it would add "undefined"."""
        if sign == "+":
            if _is_missing(left) or _is_missing(right):
                return right if _is_missing(left) else left
            if isinstance(left, str) or isinstance(right, str):
                joined = self.string(left) + self.string(right)
                self.spend(len(joined))
                return joined
        try:
            return _ARITHMETIC[sign](_number(left), _number(right))
        except ZeroDivisionError:
            return math.nan

    def string(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, list):
            return ",".join(map(self.string, self.export(_Match(range(0), True, value))))
        if isinstance(value, dict):
            return "[object Object]"
        if isinstance(value, float):
            value = _plain_number(value)
        return "" if value is None else str(value).lower()

    def text(self, words: range) -> str:
        text = self.sentence[self.offsets[words.start] : self.offsets[words.stop] - 1] if words else ""
        self.spend(len(text))
        return text

    def meaning(self, match: _Match) -> Any:
        return match.value if match.tagged else self.text(match.words)

    def export(self, match: _Match) -> Any:
        """A copy that JSON can hold."""
        self.room = self.largest
        copy = self.copy(self.meaning(match), 0)
        self.spend(self.largest - self.room)
        return copy

    def copy(self, value: Any, depth: int) -> Value:
        self.room -= _STEP_COST + (len(value) if isinstance(value, str) else 0)
        if self.room < 0 or depth > MAX_NESTING:
            raise _too_large()
        if isinstance(value, dict):
            self.room -= sum(map(len, value))
            return {key: self.copy(item, depth + 1) for key, item in value.items() if item is not None}
        if isinstance(value, list):
            return [self.copy(item, depth + 1) for item in value]
        return _plain_number(value) if isinstance(value, float) else value

    def spend(self, characters: int) -> None:
        self.work_left -= characters
        if self.work_left < 0 or characters > self.largest:
            raise _too_large()


def _outline(events: Sequence[Event]) -> tuple[dict[int, range], dict[str, int]]:
    """The words of the rule that begins at each event, and the event at which each slot is last filled."""
    spans, last_ends = {}, {}
    begun: list[tuple[Open, int, int]] = []
    position, filled = 0, -1
    for index, event in enumerate(events):
        if isinstance(event, Open):
            begun.append((event, index, position))
        elif event is Mark.CLOSE:
            rule, opening, start = begun.pop()
            spans[opening] = range(start, position)
            if rule.slot and filled > opening:
                last_ends[rule.name] = index
        else:
            filled = index
            position += isinstance(event, str)
    return spans, last_ends


def _too_large() -> GrammarError:
    return GrammarError(
        f"the grammar's tags make a value that is too large, or nests past {MAX_NESTING} levels"
    )


def _is_missing(value: Any) -> bool:
    return value is None or value == {}


def _index(key: str) -> float:
    return int(key) if key.isdecimal() and len(key) < 10 else math.inf


def _member(holder: Any, key: str) -> Any:
    if isinstance(holder, dict):
        return holder.get(key)
    if isinstance(holder, str | list):
        if key == "length":
            return float(len(holder))
        if _index(key) < len(holder):
            return holder[int(key)]
    return holder if key == "_value" else None


def _store(holder: Any, key: str, value: Any) -> None:
    if isinstance(holder, dict):
        holder[key] = value
    elif isinstance(holder, list) and _index(key) < math.inf:
        if int(key) > len(holder) + MAX_NESTING:
            raise _too_large()
        holder += [None] * (int(key) + 1 - len(holder))
        holder[int(key)] = value


def _number(value: Any) -> float:
    if _is_missing(value) or value == "":
        return 0.0
    number = None if isinstance(value, dict | list) else parse_number(value)
    return math.nan if number is None else number


def _plain_number(number: float) -> int | float | None:
    if not math.isfinite(number):
        return None
    return int(number) if number.is_integer() and abs(number) < 1e21 else number
