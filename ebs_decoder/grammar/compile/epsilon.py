"""Removing the arcs that consume nothing, and handing their tags to words.

OpenFst's ``rmepsilon`` knows no tags, cannot be stopped when its result grows quadratically, and turns a
cycle of negative cost into a huge bonus without a word.
"""

from collections import deque
from typing import Any, NamedTuple

from ...errors import GrammarError
from ..automaton import Automaton, Tag, Transition
from ..limits import too_large

_ROUNDING = 1e-6  # float32 costs around a cycle may miss 0 by this much
_STEPS_PER_ARC = 4

Tags = tuple[str, ...]


class Tagged(NamedTuple):
    label: Any
    tags: Tags


class _Route(NamedTuple):
    """The best way to a state through arcs that consume nothing."""

    weight: float
    tags: Tags
    length: int


def remove_epsilons(automaton: Automaton) -> Automaton:
    """An equivalent trimmed automaton whose labels are all `Tagged`.

    A tag goes with the label before it or, at the start of a sentence, with the first label.
    """
    return _Remover(automaton.trimmed()).run()


class _Remover:
    def __init__(self, automaton: Automaton) -> None:
        self.automaton = automaton
        self.silent: dict[int, list[Transition]] = {}
        self.spoken: dict[int, list[Transition]] = {}
        # With a single final state, the states that only lead on, or end, leave no trace.
        self.end = automaton.states
        endings = [Transition(state, self.end, None, weight) for state, weight in automaton.final.items()]
        for arc in automaton.arcs + endings:
            is_silent = arc.label is None or isinstance(arc.label, Tag)
            (self.silent if is_silent else self.spoken).setdefault(arc.source, []).append(arc)
        self.steps_left = _STEPS_PER_ARC * automaton.limit
        self.landings: dict[int, list[tuple[Tags, float, int]]] = {}
        self.result = Automaton(automaton.name, automaton.limit)
        # A new state is a set of old ones, each with a weight.
        self.numbers: dict[tuple[tuple[int, float], ...], int] = {}
        self.pending: deque[tuple[int, dict[int, _Route]]] = deque()

    def run(self) -> Automaton:
        self.pending.append((0, self.routes(0)))
        while self.pending:
            self.expand(*self.pending.popleft())
        return self.result

    def expand(self, state: int, members: dict[int, _Route]) -> None:
        best: dict[tuple[int, Any], tuple[float, Tags]] = {}
        for member, route in members.items():
            if member == self.end:
                self.result.final[state] = route.weight
            for arc in self.spoken.get(member, ()):
                for tags, rest, target in self.landing(arc.target):
                    self.spend(1)
                    weight = route.weight + arc.weight + rest
                    # Readings that differ in tags alone and then meet cannot be told apart by ear.
                    if (target, arc.label) not in best or weight > best[target, arc.label][0]:
                        best[target, arc.label] = weight, route.tags + tags
        for (target, label), (weight, tags) in best.items():
            self.result.add_arc(state, target, Tagged(label, tags), weight)

    def landing(self, state: int) -> list[tuple[Tags, float, int]]:
        """Where an arc into an old state ends up: a new state for each run of tags that can follow."""
        # Go on to the first choice, so that the many words which meet there share one search beyond it.
        passed: list[str] = []
        paid = 0.0
        while state not in self.spoken and len(self.silent.get(state, ())) == 1:
            self.spend(1)
            _, state, tag, weight = self.silent[state][0]
            passed += [tag.text] if tag else []
            paid += weight
        if state not in self.landings:
            groups: dict[Tags, dict[int, float]] = {}
            for member, route in self.routes(state).items():
                groups.setdefault(route.tags, {})[member] = route.weight
            self.landings[state] = [(tags, *self.new_state(members)) for tags, members in groups.items()]
        return [((*passed, *tags), paid + weight, target) for tags, weight, target in self.landings[state]]

    def new_state(self, members: dict[int, float]) -> tuple[float, int]:
        best = max(members.values())
        key = tuple(sorted((member, round(weight - best, 9)) for member, weight in members.items()))
        if key not in self.numbers:
            self.numbers[key] = self.result.add_state()
            self.pending.append(
                (self.numbers[key], {member: _Route(weight, (), 0) for member, weight in key})
            )
        return best, self.numbers[key]

    def routes(self, start: int) -> dict[int, _Route]:
        """Bellman-Ford from ``start``, for the states that go on with a label or are final."""
        best = {start: _Route(0.0, (), 0)}
        queue = deque([start])
        while queue:
            source = queue.popleft()
            route = best[source]
            for _, target, tag, weight in self.silent.get(source, ()):
                self.spend(1 + len(route.tags) // 16)
                if target in best and route.weight + weight <= best[target].weight + _ROUNDING:
                    continue
                tags = (*route.tags, tag.text) if tag else route.tags
                best[target] = _Route(route.weight + weight, tags, route.length + 1)
                if route.length + 1 >= len(best):
                    raise self.gaining_cycle(target)
                queue.append(target)
        return {state: route for state, route in best.items() if state in self.spoken or state == self.end}

    def spend(self, steps: int) -> None:
        self.steps_left -= steps
        if self.steps_left < 0:
            raise too_large(
                self.automaton.name, self.automaton.limit, "arcs once optional parts are written out"
            )

    def gaining_cycle(self, state: int) -> GrammarError:
        return GrammarError(
            f"{self.automaton.name}: a cycle of epsilon arcs at or before state "
            f"{self.automaton.state_names.get(state, state)} has a negative cost, so no path is the best"
        )
