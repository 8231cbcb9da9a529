"""All the rules as one automaton whose parts call one another, and writing those calls out."""

from dataclasses import dataclass
from typing import NamedTuple

from ..automaton import Automaton, Tag, Transition
from ..compile.compiler import resolve
from ..lexicon import Lexicon
from ..lexicon.vocabulary import Vocabulary
from ..limits import too_large
from ..values import Interpreter
from ..values.steps import ENTRY, EXIT, Action, Call, Step
from .bodies import Use
from .recursion import Bodies, templates_of


@dataclass(frozen=True, eq=False)
class Network:
    tokens: Automaton  # of tokens as typed, and of steps
    uses: dict[Call, Use]
    lexicon: Lexicon  # what the rules bring with them; the user's comes first

    def resolve(self, lexicon: Lexicon) -> tuple[Automaton, Vocabulary, Interpreter]:
        """The words and tags of every sentence, for the compiler, and what gives the sentences' values."""
        words, vocabulary = resolve(self.tokens, self.lexicon | lexicon)
        steps: dict[Step, int] = {}
        arcs = []
        for source, target, label, weight in words.arcs:
            stored = steps.setdefault(label, len(steps)) if isinstance(label, Step) else label
            arcs.append((source, target, stored, weight))
        return self.written_out(words), vocabulary, Interpreter(arcs, list(steps))

    def written_out(self, network: Automaton) -> Automaton:
        result = Automaton(network.name, states=2, final={EXIT: 0.0}, places=network.places)
        outgoing = network.outgoing()
        patterns: dict[Call, _Pattern] = {}
        # Uses of a rule that go on in the same way share one copy of it.
        entries: dict[tuple[Call, int], int] = {}
        pending = outgoing[ENTRY][::-1]
        while pending:
            source, target, call, weight = pending.pop()
            if call not in patterns:
                patterns[call] = _pattern(outgoing, call)
            pattern = patterns[call]
            if len(result.arcs) + len(pending) + len(pattern.arcs) + 1 > result.limit:
                use = self.uses[call]
                raise too_large(use.place, result.limit, f"arcs with every use of {use.name} written out")
            if (call, target) not in entries:
                states = [target, *range(result.states, result.states + pattern.states - 1)]
                result.states += pattern.states - 1
                entries[call, target] = states[pattern.entry]
                for arc in pattern.arcs:
                    copy = Transition(states[arc.source], states[arc.target], arc.label, arc.weight)
                    (pending if isinstance(arc.label, Call) else result.arcs).append(copy)
            result.add_arc(source, entries[call, target], None, weight)
        return result


def link(bodies: Bodies, roots: list[Use], name: str, lexicon: Lexicon) -> Network:
    """The union of ``roots``, with only the rules that a sentence can go through."""
    tokens = Automaton(name, states=2, final={EXIT: 0.0})
    for body in bodies.values():
        for token, place in body.places.items():
            tokens.places.setdefault(token, place)
    templates = templates_of(bodies)
    offsets: dict[Automaton, int] = {}
    pending: list[Automaton] = []
    calls: dict[Use, Call] = {}

    def call(use: Use) -> Call:
        body, entry, end = templates[use]
        if body not in offsets:
            offsets[body] = tokens.states
            tokens.states += body.states
            pending.append(body)
        return calls.setdefault(use, Call(offsets[body] + entry, offsets[body] + end))

    for root in roots:
        tokens.add_arc(ENTRY, EXIT, call(root))
    for body in pending:  # grows as rules call others
        offset = offsets[body]
        for source, target, label, weight in body.arcs:
            tokens.add_arc(
                offset + source, offset + target, call(label) if isinstance(label, Use) else label, weight
            )
    return Network(tokens, {called: use for use, called in calls.items()}, lexicon)


class _Pattern(NamedTuple):
    """What to copy for one call. State 0 is where the caller goes on."""

    states: int
    entry: int
    arcs: list[Transition]


def _pattern(outgoing: list[list[Transition]], call: Call) -> _Pattern:
    """Most steps mean nothing to the search, so a state that only leads on through one is left out."""
    beyond = -1
    numbers = {beyond: 0}
    kept = []

    def leaving(state: int) -> list[Transition]:
        arcs = [arc if isinstance(arc.label, str | Call) else _as_tag(arc) for arc in outgoing[state]]
        return [*arcs, Transition(state, beyond, None, 0.0)] if state == call.exit else arcs

    def number(state: int) -> int:
        passed = set()
        while state not in numbers:
            arcs = leaving(state)
            if len(arcs) == 1 and arcs[0].label is None and not arcs[0].weight and state not in passed:
                passed.add(state)
                state = arcs[0].target
            else:
                kept.append(arcs)
                numbers[state] = len(kept)
        numbers.update(dict.fromkeys(passed, numbers[state]))
        return numbers[state]

    entry = number(call.entry)
    arcs = [
        Transition(source, number(arc.target), arc.label, arc.weight)
        for source, leaving_arcs in enumerate(kept, 1)  # grows as states are reached
        for arc in leaving_arcs
    ]
    return _Pattern(len(kept) + 1, entry, arcs)


def _as_tag(arc: Transition) -> Transition:
    shown = isinstance(arc.label, Action) and arc.label.shown
    return Transition(arc.source, arc.target, Tag(arc.label.text) if shown else None, arc.weight)
