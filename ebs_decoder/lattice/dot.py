"""Lattices as Graphviz drawings."""

from collections.abc import Iterator

from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES
from .tables import Tables


def encode(tables: Tables, bold: set[int]) -> Iterator[str]:
    """Nodes show their time; arcs their class, phone and word, and below them acoustic / graph."""
    phones, words, _ = tables.symbols
    yield "// ebs-lattice 1\ndigraph lattice {\n  rankdir=LR;\n"
    yield from (f'  {node} [label="{time:g}"];\n' for node, time in enumerate(tables.times.tolist()))
    yield f"  {len(tables.frames) - 1} [peripheries=2];\n"
    for row, (source, target, label, phone, word, _, _, _, acoustic, graph) in enumerate(tables.rows()):
        text = CLASSES[label] + ("" if phone == NONE else f"/{phones[phone]}")
        text += "" if word == NONE else f" : {words[word]}"
        text = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        style = ", penwidth=3" if row in bold else ""
        yield f'  {source} -> {target} [label="{text}\\n{acoustic:.2f} / {graph:.2f}"{style}];\n'
    yield "}\n"
