"""Rules as written, in whichever form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ...errors import GrammarError
from ...phonetics import GARBAGE_WORD
from ..text import parse_number

MAX_SYMBOLS = 500_000  # words, signs, tags and comments in one file


@dataclass(eq=False, slots=True)
class Words:
    text: str
    place: str


@dataclass(eq=False, slots=True)
class Reference:
    target: str  # a name in JSGF, and a URI in SRGS
    place: str


@dataclass(eq=False, slots=True)
class TagText:
    text: str
    place: str


@dataclass(eq=False, slots=True)
class Series:
    items: Sequence["Node"]


@dataclass(eq=False, slots=True)
class Choice:
    options: Sequence[tuple["Node", float]]  # with weights, as natural logs


@dataclass(eq=False, slots=True)
class Repeat:
    item: "Node"
    least: int
    most: int | None
    probability: float | None = None  # of each repetition past the least


@dataclass(eq=False, slots=True)
class Paths:
    """Any path from state 0 to state 1. No form can write this; built-in grammars count digits with it."""

    states: int
    arcs: Sequence[tuple[int, int, "Node"]]


Node = Words | Reference | TagText | Series | Choice | Repeat | Paths
NULL, VOID = Series(()), Choice(())
SPECIAL: dict[str, Node] = {"NULL": NULL, "VOID": VOID, "GARBAGE": Repeat(Words(GARBAGE_WORD, ""), 0, 1)}


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    public: bool
    body: Node
    place: str


@dataclass(eq=False)
class RuleFile:
    source: str  # for error messages
    form: Literal["JSGF", "SRGS"]
    rules: dict[str, Rule] = field(default_factory=dict)
    folder: Path | None = None  # where other files are looked for; None forbids them
    builtin: bool = False
    # JSGF's declarations
    name: str = ""
    imports: list[Reference] = field(default_factory=list)
    # SRGS's declarations
    root: Reference | None = None
    base: str = ""
    tag_format: str = ""
    header_tags: list[TagText] = field(default_factory=list)

    def show(self, name: str) -> str:
        return f"<{name}>" if self.form == "JSGF" else f"${name}"

    def add(self, rule: Rule) -> None:
        shown = self.show(rule.name)
        if rule.name in self.rules:
            raise GrammarError(f"{rule.place}: {shown} is already defined, at {self.rules[rule.name].place}")
        # JSGF does not reserve GARBAGE, so a file's own rule of that name stands.
        if rule.name in SPECIAL and (self.form, rule.name) != ("JSGF", "GARBAGE"):
            raise GrammarError(f"{rule.place}: {shown} is a special rule, and cannot be defined")
        self.rules[rule.name] = rule

    def list_rules(self) -> str:
        names = [self.show(name) for name in self.rules]
        more = f" and {len(names) - 50:,} more" if len(names) > 50 else ""
        return f"the rules are {', '.join(names[:50])}{more}" if names else "there are no rules"


Found = tuple[RuleFile, Rule]


def series(items: Sequence[Node]) -> Node:
    return items[0] if len(items) == 1 else Series(items)


def choice(options: Sequence[tuple[Node, float]]) -> Node:
    """From weights as written. The heaviest costs nothing, so that equal weights mean the same as none."""
    kept = [(node, math.log(weight)) for node, weight in options if weight]
    best = max((weight for _, weight in kept), default=0.0)
    return kept[0][0] if len(kept) == 1 else Choice([(node, weight - best) for node, weight in kept])


def parse_weight(text: str, place: str) -> float:
    weight = parse_number(text.strip().rstrip("fFdD"))  # Java's 8f
    if weight is None or not 0 <= weight < math.inf:
        raise GrammarError(f"{place}: a weight must be a number, 0 or more, not {text[:40]!r}")
    return weight
