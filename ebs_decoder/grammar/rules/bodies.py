"""An automaton for each rule that the roots lead to, with its references left as arcs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..automaton import Automaton
from ..limits import check_time, most_word_arcs, too_large
from ..values.steps import ENTRY, EXIT, Mark, Open
from .tags import TagReader
from .tree import NULL, Choice, Found, Node, Paths, Reference, Repeat, Rule, RuleFile, Series, TagText, Words

_LEAST_PROBABILITY = 1e-6  # so that a repeat's probability of 0 or 1 takes no sentence out of the grammar

#: Paths to add: what they take, their source and target, and their weight.
#: None of them enters the source or leaves the target.
_Piece = tuple[Node, int, int, float]


@dataclass(frozen=True, eq=False)
class Use:
    """The label of an arc that stands for a rule."""

    name: str  # as its file's form writes it
    place: str


class BodyBuilder:
    def __init__(self, find: Callable[[RuleFile, Reference], Found | Node]) -> None:
        self.find = find
        self.uses: dict[Rule, Use] = {}
        self.pending: list[tuple[RuleFile, Rule, bool]] = []
        self.limit = most_word_arcs()
        self.pieces_left = 2 * self.limit  # for all the rules together

    def use(self, file: RuleFile, rule: Rule, slot: bool) -> Use:
        if rule not in self.uses:
            self.uses[rule] = Use(file.show(rule.name), rule.place)
            self.pending.append((file, rule, slot))
        return self.uses[rule]

    def build(self) -> dict[Use, Automaton]:
        # `pending` grows as rules use others.
        return {self.uses[rule]: self.body(file, rule, slot) for file, rule, slot in self.pending}

    def body(self, file: RuleFile, rule: Rule, slot: bool) -> Automaton:
        body = Automaton(rule.place, states=2, final={EXIT: 0.0})
        first, last = body.add_state(), body.add_state()
        tagged = False
        body.add_arc(last, EXIT, Mark.CLOSE)
        tags = TagReader(file)
        # Each rule starts by declaring the variables of the file's header for itself.
        self.spend(len(file.header_tags), rule)
        header = dict.fromkeys(tag for tag in file.header_tags if tags.is_script(tag.text))
        # Depth first, so that a state's arcs are in written order; and with no recursion to overflow.
        stack: list[Iterator[_Piece]] = [iter([(Series([*header, rule.body]), first, last, 0.0)])]
        while stack:
            piece = next(stack[-1], None)
            if piece is None:
                stack.pop()
                continue
            node, source, target, weight = piece
            self.spend(1, rule)
            if isinstance(node, Words):
                self.spend(node.text.count(" "), rule)
                body.add_phrase(source, target, node.text, node.place or rule.place, weight)
            elif isinstance(node, TagText):
                body.add_arc(source, target, tags.read(node), weight)
                tagged = tagged or node not in header
            elif isinstance(node, Reference):
                found = self.find(file, node)
                if isinstance(found, tuple):
                    # The inner rules of a built-in grammar are no slots.
                    body.add_arc(source, target, self.use(*found, slot=not file.builtin), weight)
                else:
                    stack.append(iter([(found, source, target, weight)]))
            elif isinstance(node, Series) and not node.items:
                body.add_arc(source, target, None, weight)
            else:
                if isinstance(node, Repeat) and max(node.least, node.most or 0) > self.limit:
                    self.spend(2 * self.limit, rule)
                stack.append(_parts(body, node, source, target, weight))
        body.add_arc(ENTRY, first, Open(rule.name, slot, inherits=file.form == "SRGS", tagged=tagged))
        return body

    def spend(self, pieces: int, rule: Rule) -> None:
        check_time(rule.place)
        self.pieces_left -= pieces
        if self.pieces_left < 0:
            raise too_large(rule.place, self.limit, "arcs with every repeat written out")


def _parts(
    body: Automaton, node: Series | Choice | Repeat | Paths, source: int, target: int, weight: float
) -> Iterator[_Piece]:
    if isinstance(node, Choice):
        for option, share in node.options:
            yield option, source, target, weight + share
    elif isinstance(node, Series):
        for item in node.items[:-1]:
            step = body.add_state()
            yield item, source, step, weight
            source, weight = step, 0.0
        yield node.items[-1], source, target, weight
    elif isinstance(node, Paths):
        states = [body.add_state() for _ in range(node.states)]
        yield NULL, source, states[ENTRY], weight
        for before, after, item in node.arcs:
            yield item, states[before], states[after], 0.0
        yield NULL, states[EXIT], target, 0.0
    else:
        yield from _repetitions(body, node, source, target, weight)


def _repetitions(body: Automaton, node: Repeat, source: int, target: int, weight: float) -> Iterator[_Piece]:
    """Going on comes before stopping, so among equal parses a repeat takes all that it can."""
    again = stop = 0.0
    if node.probability is not None:
        again, stop = (math.log(max(p, _LEAST_PROBABILITY)) for p in (node.probability, 1 - node.probability))
    copies = max(node.least - 1, 0) if node.most is None else node.most
    for count in range(copies):
        step = target if count + 1 == node.most else body.add_state()
        yield node.item, source, step, weight + again * (count >= node.least)
        if count >= node.least:
            yield NULL, source, target, weight + stop
        source, weight = step, 0.0
    if node.most is None:
        first, last = body.add_state(), body.add_state()
        yield NULL, source, first, weight + again * (node.least == 0)
        yield node.item, first, last, 0.0
        yield NULL, last, first, again
        yield NULL, last, target, stop
    if node.least == 0 and not node.most:
        yield NULL, source, target, weight + stop * (node.most is None)
