"""The weighted acceptor that readers build and the compiler's steps pass along."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .limits import check_time, most_word_arcs, too_large


@dataclass(frozen=True, slots=True)
class Tag:
    """A label that consumes nothing, and goes with the label before it."""

    text: str


class Transition(NamedTuple):
    source: int
    target: int
    label: Any  # None consumes nothing. Each step of the compiler says what its other labels are.
    weight: float  # natural log, higher is better


@dataclass(eq=False)
class Automaton:
    """Start state 0."""

    name: str  # for error messages
    limit: int = field(default_factory=most_word_arcs)
    states: int = 1
    arcs: list[Transition] = field(default_factory=list)
    final: dict[int, float] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)  # where each token was first typed
    state_names: dict[int, int] = field(default_factory=dict)  # the numbers that the user's file gave

    def add_state(self) -> int:
        self.states += 1
        return self.states - 1

    def add_arc(self, source: int, target: int, label: Hashable = None, weight: float = 0.0) -> None:
        if len(self.arcs) >= self.limit:
            raise too_large(self.name, self.limit, "arcs")
        if len(self.arcs) % 1024 == 1023:
            check_time(self.name)
        self.arcs.append(Transition(source, target, label, weight))

    def add_path(self, source: int, target: int, labels: Sequence[Hashable], weight: float = 0.0) -> None:
        for label in labels[:-1]:
            step = self.add_state()
            self.add_arc(source, step, label, weight)
            source, weight = step, 0.0
        self.add_arc(source, target, labels[-1] if labels else None, weight)

    def add_phrase(self, source: int, target: int, text: str, place: str, weight: float = 0.0) -> None:
        """Add the tokens of ``text``, as typed at ``place``."""
        tokens = text.split()
        for token in tokens:
            self.places.setdefault(token, place)
        self.add_path(source, target, tokens, weight)

    def without_arcs(self) -> "Automaton":
        return Automaton(
            self.name, self.limit, self.states, [], dict(self.final), self.places, self.state_names
        )

    def outgoing(self) -> list[list[Transition]]:
        arcs: list[list[Transition]] = [[] for _ in range(self.states)]
        for arc in self.arcs:
            arcs[arc.source].append(arc)
        return arcs

    def trimmed(self) -> "Automaton":
        """Only the arcs that lie on a path from the start to a final state. States keep their numbers."""
        reached = reachable([0], ((arc.source, arc.target) for arc in self.arcs))
        useful = reached & reachable(self.final, ((arc.target, arc.source) for arc in self.arcs))
        result = self.without_arcs()
        result.arcs = [arc for arc in self.arcs if arc.source in useful and arc.target in useful]
        result.final = {state: weight for state, weight in self.final.items() if state in useful}
        return result


def reachable(starts: Iterable[Any], edges: Iterable[tuple[Any, Any]]) -> set[Any]:
    following: dict[Any, list[Any]] = {}
    for source, target in edges:
        following.setdefault(source, []).append(target)
    seen = set(starts)
    pending = list(seen)
    while pending:
        for target in following.get(pending.pop(), ()):
            if target not in seen:
                seen.add(target)
                pending.append(target)
    return seen


#: Labels, their weight, and the state and memory that they lead to; or None for the end of a sentence.
Step = tuple[Sequence[Any], float, tuple[int, Any] | None]


def explore(base: Automaton, memory: Hashable, steps: Callable[[int, Any], Iterable[Step]]) -> Automaton:
    """Build the automaton whose states pair those of ``base`` with a memory of the path so far."""
    result = Automaton(base.name, base.limit, states=2, final={1: 0.0}, places=base.places)
    numbers: dict[tuple[int, Any] | None, int] = {(0, memory): 0, None: 1}
    pending = [(0, memory)]
    while pending:
        state, memory = pending.pop()
        source = numbers[state, memory]
        if state in base.state_names:
            result.state_names[source] = base.state_names[state]
        for labels, weight, target in steps(state, memory):
            if target is not None and target not in numbers:
                numbers[target] = result.add_state()
                pending.append(target)
            result.add_path(source, numbers[target], labels, weight)
    return result
