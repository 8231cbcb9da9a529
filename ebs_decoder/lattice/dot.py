"""Lattices as Graphviz drawings."""

from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES
from .tables import FORMAT_VERSION, Tables


def encode(tables: Tables, bold: set[int]) -> str:
    """Nodes show their time; arcs their class, phone and word, and below them acoustic / graph."""
    phones, words, _ = tables.symbols
    lines = [f"// ebs-lattice {FORMAT_VERSION}", "digraph lattice {", "  rankdir=LR;"]
    lines += [f'  {node} [label="{time:g}"];' for node, time in enumerate(tables.times.tolist())]
    lines.append(f"  {len(tables.frames) - 1} [peripheries=2];")
    for row, (source, target, label, phone, word, _, _, _, acoustic, graph) in enumerate(
        tables.arcs.tolist()
    ):
        text = CLASSES[label] + ("" if phone == NONE else f"/{phones[phone]}")
        text += "" if word == NONE else f" : {words[word]}"
        text = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        style = ", penwidth=3" if row in bold else ""
        lines.append(f'  {source} -> {target} [label="{text}\\n{acoustic:.2f} / {graph:.2f}"{style}];')
    return "\n".join([*lines, "}", ""])
