"""``ebs compile``."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..errors import OptionError
from . import options as o
from .terminal import emit

if TYPE_CHECKING:
    from ..graphs.topology import Topology


def compile(
    source: Annotated[str | None, Argument(metavar="[GRAMMAR]", help=o.GRAMMAR_HELP)] = None,
    *,
    grammar: Annotated[str | None, Option("--grammar", "-g", hidden=True)] = None,
    vocabulary: o.GrammarOptions,
    model: o.ModelName = "default",
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE.ebsg", help="Save the compiled graph here.")
    ] = None,
    draw: Annotated[Path | None, Option(metavar="FILE.dot", help="Save a drawing for Graphviz here.")] = None,
    phones: Annotated[bool, Option("--phones", help="Draw the phones, and not only the words.")] = False,
    force: o.Force = False,
) -> None:
    """Check a grammar, and save or draw its graph.

    A saved graph loads at once. Reports its size, and the words that the model cannot tell apart.
    """
    from ..search import Graph
    from .output import refuse_to_replace, writer

    if source and grammar:
        raise OptionError("give one grammar")
    if draw and draw.suffix.lower() not in (".dot", ".gv"):
        raise OptionError(
            f"{draw}: a drawing ends in .dot; Graphviz makes a picture of it: dot -Tsvg FILE.dot"
        )
    if phones and not draw:
        raise OptionError("--phones needs --draw")
    vocabulary = replace(vocabulary, grammar=source or grammar)
    refuse_to_replace(output, [*vocabulary.files, model], force=force, kind="grammar")
    refuse_to_replace(draw, [*vocabulary.files, model], force=force)
    compiled = vocabulary.load()
    if compiled is None:
        raise OptionError("give a grammar, or --words")
    acoustic = o.DecoderOptions(model).load_model()
    expanded = Graph.build(compiled.graph, acoustic.topology)  # refuses a graph that does not suit the model
    size = compiled.size
    lines = [
        f"words         {size.words:,}",
        f"word graph    {size.word_states:,} states, {size.word_arcs:,} arcs",
        f"phone graph   {size.states:,} states, {size.arcs:,} arcs",
        f"search graph  {len(expanded.states):,} states under the {acoustic.name} model",
    ]
    if output:
        compiled.save(output)
        lines.append(f"saved         {output} ({output.stat().st_size:,} bytes)")
    if draw:
        with writer(draw) as write:
            write(compiled.to_dot("phones" if phones else "words"))
        lines.append(f"drawn         {draw}")
    if compiled.lm_weight is not None:
        lines.append(f"n-gram weight {compiled.lm_weight:g}")  # the model is what tells its homophones apart
    elif groups := compiled.indistinguishable(_spelling(acoustic.topology)):
        lines.append(f"The {acoustic.name} model cannot tell these apart, in at least one pronunciation:")
        lines += [f"  {', '.join(group)}" for group in groups]
    else:
        lines.append(f"The {acoustic.name} model can tell all the words apart.")
    if not output:
        lines.append("Nothing was saved; to keep the graph, add: --output FILE.ebsg")
    emit("\n".join([*lines, ""]))


def _spelling(topology: "Topology") -> dict[str, tuple[str, ...]]:
    """Each symbol as the model hears it: a class where it scores only that, and otherwise its own units."""
    from ..phonetics import CLASSES, SILENCE

    def name(symbol: str, unit: int) -> str:
        return CLASSES[unit] if unit < len(CLASSES) else SILENCE if symbol == SILENCE else f"unit {unit}"

    return {
        symbol: tuple(name(symbol, state.unit) for piece in ways[0].pieces for state in piece.states)
        for symbol, ways in topology.items()
        if ways
    }
