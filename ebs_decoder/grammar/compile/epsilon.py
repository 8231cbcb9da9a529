"""What the search asks of arcs that take no time: that they carry no tags, and form no cycle."""

from collections import Counter, deque
from collections.abc import Iterable
from typing import NamedTuple

from ...errors import GrammarError
from ..automaton import Automaton, Tag, Transition, reachable
from ..limits import check_time, too_large

_ROUNDING = 1e-6  # float32 costs around a cycle may miss 0 by this much
_STEPS_PER_ARC = 4

Tags = tuple[str, ...]
Arcs = dict[int, list[Transition]]  # by source


class Tagged(NamedTuple):
    label: str
    tags: Tags


class _Route(NamedTuple):
    """The best way to a state through arcs that consume nothing."""

    weight: float
    tags: Tags
    length: int


def searchable(automaton: Automaton) -> Automaton:
    """An equivalent trimmed automaton, whose labels are strings, `Tagged` or None.

    A tag goes with the label before it or, at the start of a sentence, with the first label.
    """
    automaton = automaton.trimmed()
    if any(isinstance(arc.label, Tag) for arc in automaton.arcs):
        automaton = _attach_tags(automaton).trimmed()
    silent = [(arc.source, arc.target) for arc in automaton.arcs if arc.label is None]
    if looping := after_a_cycle(silent) & after_a_cycle([edge[::-1] for edge in silent]):
        automaton = _break_cycles(automaton, looping).trimmed()
    return automaton


def _attach_tags(automaton: Automaton) -> Automaton:
    """Drop each tag's arc, and copy the spoken arcs that lead to it, so that they land beyond it."""
    router, result = _Router(automaton), automaton.without_arcs()
    spoken = _by_source(arc for arc in automaton.arcs if isinstance(arc.label, str))
    plain = _by_source(arc for arc in automaton.arcs if arc.label is None)
    tags = _by_source(arc for arc in automaton.arcs if isinstance(arc.label, Tag))
    silent = [arc for arc in automaton.arcs if not isinstance(arc.label, str)]
    before_a_tag = reachable(tags, ((arc.target, arc.source) for arc in silent))
    to_tags = _by_source(arc for arc in silent if arc.target in before_a_tag)
    # Paths that come back to the start must not meet the tags of a sentence's start.
    old_start = result.add_state()
    moved = {0: old_start}
    result.final = {moved.get(state, state): weight for state, weight in automaton.final.items()}
    result.add_arc(0, old_start)

    def runs(state: int) -> list[tuple[Tags, float, int]]:
        return [
            ((*route.tags, arc.label.text), route.weight + arc.weight, arc.target)
            for source, route in (router.routes(state, to_tags) if state in before_a_tag else {}).items()
            for arc in tags.get(source, ())
        ]

    def say(source: int, arc: Transition, earlier: Tags = (), paid: float = 0.0) -> None:
        for later, weight, target in [((), 0.0, arc.target), *runs(arc.target)]:
            label = Tagged(arc.label, earlier + later) if earlier or later else arc.label
            result.add_arc(source, moved.get(target, target), label, paid + arc.weight + weight)

    for arc in automaton.arcs:
        source = moved.get(arc.source, arc.source)
        if arc.label is None:
            result.add_arc(source, moved.get(arc.target, arc.target), None, arc.weight)
        elif isinstance(arc.label, str):
            say(source, arc)
    for opening, weight, beyond in runs(0):
        for state, route in router.routes(beyond, plain).items():
            for arc in spoken.get(state, ()):
                say(0, arc, opening, weight + route.weight)
            if state in automaton.final:
                result.add_arc(0, end := result.add_state(), None, weight + route.weight)
                result.final[end] = automaton.final[state]
    return result


def after_a_cycle(edges: list[tuple[int, int]]) -> set[int]:
    """The states that a topological sort cannot place."""
    waiting = Counter(target for _, target in edges)
    following: dict[int, list[int]] = {}
    for source, target in edges:
        following.setdefault(source, []).append(target)
    placed = [state for state in following if state not in waiting]
    for state in placed:  # as it grows
        for target in following.get(state, ()):
            waiting[target] -= 1
            if not waiting[target]:
                placed.append(target)
    return set(waiting).difference(placed)


def _break_cycles(automaton: Automaton, looping: set[int]) -> Automaton:
    """Split each looping state into a way in and a way out, and join those by their best routes."""
    router, result = _Router(automaton), automaton.without_arcs()
    inner: list[Transition] = []
    outer: list[Transition] = []
    for arc in automaton.arcs:
        (inner if arc.label is None and {arc.source, arc.target} <= looping else outer).append(arc)
    leaving = looping & {*automaton.final, *(arc.source for arc in outer)}
    way_out = {state: result.add_state() for state in sorted(leaving)}
    result.final = {way_out.get(state, state): weight for state, weight in automaton.final.items()}
    result.arcs = [arc._replace(source=way_out.get(arc.source, arc.source)) for arc in outer]
    within = _by_source(inner)
    for way_in in sorted(looping & {0, *(arc.target for arc in outer)}):
        for state, route in router.routes(way_in, within).items():
            if state in way_out:
                result.add_arc(way_in, way_out[state], None, route.weight)
    return result


def _by_source(arcs: Iterable[Transition]) -> Arcs:
    found: Arcs = {}
    for arc in arcs:
        found.setdefault(arc.source, []).append(arc)
    return found


class _Router:
    """Bellman-Ford, within one budget for a whole automaton."""

    def __init__(self, automaton: Automaton) -> None:
        self.automaton, self.steps_left = automaton, _STEPS_PER_ARC * automaton.limit

    def routes(self, start: int, arcs: Arcs) -> dict[int, _Route]:
        name = self.automaton.name
        check_time(name)
        best = {start: _Route(0.0, (), 0)}
        queue = deque([start])
        while queue:
            route = best[source := queue.popleft()]
            self.steps_left -= len(arcs.get(source, ())) * (1 + len(route.tags) // 16)
            if self.steps_left < 0:
                raise too_large(name, self.automaton.limit, "arcs once optional parts are written out")
            for _, target, tag, weight in arcs.get(source, ()):
                if target in best and route.weight + weight <= best[target].weight + _ROUNDING:
                    continue
                tags = (*route.tags, tag.text) if tag else route.tags
                best[target] = _Route(route.weight + weight, tags, route.length + 1)
                if route.length + 1 >= len(best):
                    raise GrammarError(
                        f"{name}: a cycle of epsilon arcs at or before state "
                        f"{self.automaton.state_names.get(target, target)} has a negative cost, "
                        "so no path is the best"
                    )
                queue.append(target)
        return best
