"""Looking at a compiled grammar: drawings, and words that sound alike."""

from collections.abc import Iterable, Mapping
from itertools import groupby

import numpy as np

from ..graphs.phone_graph import NONE, PhoneGraph
from ..graphs.word_graph import WordGraph
from ..phonetics import CLASSES, SILENCE, class_symbol

_MAX_PREFIXES_PER_ARC = 50  # an FST with loops inside its words has endless pronunciations
_NOTHING = "\N{GREEK SMALL LETTER EPSILON}"


def words_dot(graph: WordGraph) -> str:
    return _dot(graph, (_NOTHING if word == NONE else graph.words[word] for word in graph.word))


def phones_dot(graph: PhoneGraph) -> str:
    def label(arc: int) -> str:
        if graph.pause[arc]:
            return "(pause)"
        if graph.symbol[arc] == NONE:
            return _NOTHING
        word = "" if graph.word[arc] == NONE else f":{graph.words[graph.word[arc]]}"
        tags = () if graph.tag[arc] == NONE else graph.tags[graph.tag[arc]]
        return graph.symbols[graph.symbol[arc]] + word + "".join(f" {{{tag}}}" for tag in tags)

    return _dot(graph, map(label, range(len(graph.source))))


def _dot(graph: PhoneGraph | WordGraph, labels: Iterable[str]) -> str:
    def weighted(text: str, weight: float) -> str:
        text = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("&", "&amp;")
        return f'"{text} / {weight:.3g}"' if weight else f'"{text}"'

    lines = ["digraph grammar {", "  rankdir=LR;", "  node [shape=circle];", "  0 [style=bold];"]
    for state in np.flatnonzero(np.isfinite(graph.final)):
        lines.append(f"  {state} [shape=doublecircle, label={weighted(str(state), graph.final[state])}];")
    for source, target, label, weight in zip(graph.source, graph.target, labels, graph.weight, strict=True):
        lines.append(f"  {source} -> {target} [label={weighted(label, weight)}];")
    return "\n".join([*lines, "}\n"])


def indistinguishable(graph: PhoneGraph, spelling: Mapping[str, tuple[str, ...]]) -> list[tuple[str, ...]]:
    spells_classes = all(unit in CLASSES for units in spelling.values() for unit in units)
    defaults = {class_symbol(label): (label,) for label in CLASSES} if spells_classes and spelling else {}
    units = [spelling.get(symbol) or defaults.get(symbol, (symbol,)) for symbol in graph.symbols]
    outgoing: dict[int, list[tuple[int, int, int]]] = {}
    for source, *arc in np.stack([graph.source, graph.target, graph.symbol, graph.word], 1)[
        ~graph.pause
    ].tolist():
        outgoing.setdefault(source, []).append(tuple(arc))
    starts = {0, *graph.target[graph.pause | (graph.word != NONE)].tolist()}
    prefixes: list[tuple[int, tuple[str, ...]]] = [(state, ()) for state in starts]
    seen = set(prefixes)
    speakers: dict[tuple[str, ...], set[int]] = {}
    for state, prefix in prefixes:  # breadth first, as it grows
        for target, symbol, word in outgoing.get(state, ()):
            spelled = tuple(unit for unit, _ in groupby(prefix + (() if symbol == NONE else units[symbol])))
            if word != NONE:
                # A pause before the word sounds the same as a closure at its start.
                speakers.setdefault(spelled[spelled[:1] == (SILENCE,) :], set()).add(word)
            elif (target, spelled) not in seen and len(seen) < _MAX_PREFIXES_PER_ARC * len(graph.source):
                seen.add((target, spelled))
                prefixes.append((target, spelled))
    groups = {tuple(sorted(words)) for words in speakers.values() if len(words) > 1}
    return [tuple(graph.words[word] for word in group) for group in sorted(groups)]
