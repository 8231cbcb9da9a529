"""Turning recursion into loops, so that no rule's calls lead back to it."""

from collections.abc import Callable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ...errors import GrammarError
from ..automaton import Automaton, Transition, reachable
from ..values.steps import ENTRY, EXIT, Mark
from .bodies import Use

Bodies = Mapping[Use, Automaton]


class Template(NamedTuple):
    """The paths that stand for a rule. Rules that call one another share a body."""

    body: Automaton
    entry: int
    exit: int


def templates_of(bodies: Bodies) -> dict[Use, Template]:
    bodies = _without_dead_ends(bodies)
    callees = {
        call: [a.label for a in body.arcs if isinstance(a.label, Use)] for call, body in bodies.items()
    }
    templates = {call: Template(body, ENTRY, EXIT) for call, body in bodies.items()}
    speaking = reachable(
        (call for call, body in bodies.items() if any(isinstance(arc.label, str) for arc in body.arcs)),
        ((callee, call) for call in callees for callee in callees[call]),
    )
    for group in _recursive_groups(callees):
        templates |= _as_loops(
            {call: bodies[call] for call in group},
            lambda arc: isinstance(arc.label, str) or arc.label in speaking,
        )
    return templates


def _without_dead_ends(bodies: Bodies) -> Bodies:
    """Drop what can never be spoken to its end, such as a call to ``<a> = one <a>``."""
    outgoing = {call: body.outgoing() for call, body in bodies.items()}
    waiting: dict[Use, list[tuple[Use, int]]] = {call: [] for call in bodies}
    reached: set[tuple[Use, int]] = set()
    pending = [(call, ENTRY) for call in bodies]
    while pending:
        rule, state = item = pending.pop()
        if item in reached:
            continue
        reached.add(item)
        if state == EXIT:
            pending += waiting[rule]
        for arc in outgoing[rule][state]:
            blocked = isinstance(arc.label, Use) and (arc.label, EXIT) not in reached
            (waiting[arc.label] if blocked else pending).append((rule, arc.target))
    result = {}
    for call, body in bodies.items():
        live = body.without_arcs()
        live.arcs = [a for a in body.arcs if not isinstance(a.label, Use) or (a.label, EXIT) in reached]
        result[call] = live.trimmed()
    return result


def _recursive_groups(callees: dict[Use, list[Use]]) -> list[list[Use]]:
    try:
        TopologicalSorter(callees).prepare()
        return []
    except CycleError:
        from scipy.sparse import coo_array, csgraph

    numbers = {call: number for number, call in enumerate(callees)}
    edges = [(numbers[call], numbers[callee]) for call in callees for callee in callees[call]]
    matrix = coo_array(([1.0] * len(edges), tuple(zip(*edges, strict=True))), shape=(len(numbers),) * 2)
    groups: dict[int, list[Use]] = {}
    for call, group in zip(
        callees, csgraph.connected_components(matrix, connection="strong")[1], strict=True
    ):
        groups.setdefault(group, []).append(call)
    return [group for group in groups.values() if len(group) > 1 or group[0] in callees[group[0]]]


def _as_loops(group: Bodies, speaks: Callable[[Transition], bool]) -> dict[Use, Template]:
    """A call at a rule's end becomes a jump to the callee's entry; one at its start, a jump from its exit."""
    joined = Automaton(next(iter(group)).place, states=2)
    offsets = {}
    recursions: list[tuple[Use, Transition]] = []
    for call, body in group.items():
        offset = offsets[call] = joined.states
        joined.states += body.states
        for source, target, label, weight in body.arcs:
            joined.add_arc(offset + source, offset + target, label, weight)
            if label in group:
                recursions.append((call, joined.arcs[-1]))
    arcs, joined.arcs = joined.arcs, [arc for arc in joined.arcs if arc.label not in group]
    loud = [arc for arc in arcs if speaks(arc) or arc.label in group]
    words_follow = reachable((a.source for a in loud), ((a.target, a.source) for a in arcs))
    words_precede = reachable((a.target for a in loud), ((a.source, a.target) for a in arcs))
    for call, arc in recursions:
        if arc.target in words_follow and arc.source in words_precede:
            raise GrammarError(
                f"{call.place}: {call.name} recurses with words on both sides of {arc.label.name}, "
                "so it is not a regular language as written; recursion must come first or last in a rule"
            )
    rightward = not any(arc.target in words_follow for _, arc in recursions)
    if not rightward and len(group) > 1 and any(arc.source in words_precede for _, arc in recursions):
        raise GrammarError(
            f"{joined.name}: {', '.join(call.name for call in group)} mix left and right recursion, "
            "so they are not a regular language as written; recurse on one side only, or use * and +"
        )
    after: dict[int, list[Transition]] = {}
    before: dict[int, list[Transition]] = {}
    for arc in arcs:
        after.setdefault(arc.source, []).append(arc)
        before.setdefault(arc.target, []).append(arc)
    # Tags and weights between a call and its rule's edge are copied to the jump, as nothing returns to them.
    for call, (source, target, callee, weight) in recursions:
        if rightward or (len(group) == 1 and target not in words_follow):
            copies = _copy_connected(joined, target, after)
            joined.add_arc(source, copies[target], Mark.ASIDE, weight)
            joined.add_arc(copies[offsets[call] + EXIT], offsets[callee] + ENTRY, Mark.DEFER)
        else:
            copies = _copy_connected(joined, source, before)
            joined.add_arc(offsets[callee] + EXIT, copies[offsets[call] + ENTRY], Mark.ASIDE)
            joined.add_arc(copies[source], target, Mark.HOIST, weight)
    for offset in offsets.values():
        joined.add_arc(*((offset + EXIT, EXIT) if rightward else (ENTRY, offset + ENTRY)))
    return {
        call: Template(joined, offset + ENTRY, EXIT) if rightward else Template(joined, ENTRY, offset + EXIT)
        for call, offset in offsets.items()
    }


def _copy_connected(automaton: Automaton, state: int, arcs: dict[int, list[Transition]]) -> dict[int, int]:
    """Copy all that ``arcs`` lead to from ``state``, and return each state's copy."""
    copies = {state: automaton.add_state()}
    pending = [state]
    while pending:
        for source, target, label, weight in arcs.get(pending.pop(), ()):
            for end in (source, target):
                if end not in copies:
                    copies[end] = automaton.add_state()
                    pending.append(end)
            automaton.add_arc(copies[source], copies[target], label, weight)
    return copies
