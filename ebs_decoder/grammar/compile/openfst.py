"""Making automata small with pynini, which is imported here alone and only when it is needed."""

from typing import Any

from ...errors import GrammarError
from ..automaton import Automaton, Transition

_DETERMINIZE_STEPS = 100_000_000


def import_pynini() -> Any:
    try:
        import pynini
    except ImportError:
        raise GrammarError(
            "compiling a grammar needs pynini, which is not installed: `pip install pynini` on x86-64 Linux, "
            "`conda install -c conda-forge pynini` elsewhere. Bundled and .ebsg grammars load without it"
        ) from None
    return pynini


def minimize(automaton: Automaton) -> Automaton:
    """Share the beginnings and endings of paths in a trimmed, epsilon-free automaton.

    Each label and weight together become one unweighted OpenFst label. So weights stay exact and in place,
    homophones stay apart, and loops of different costs cannot keep ``determinize`` running for ever.
    """
    pynini = import_pynini()
    fst = pynini.Fst()
    one = pynini.Weight.one(fst.weight_type())
    end = automaton.states
    fst.add_states(end + 1)
    fst.set_start(0)
    fst.set_final(end)
    codes: dict[tuple[Any, float], int] = {}
    endings = [Transition(state, end, None, weight) for state, weight in automaton.final.items()]
    choices = set()
    for source, target, label, weight in automaton.arcs + endings:
        code = codes.setdefault((label, weight), len(codes) + 1)
        choices.add((source, code))
        fst.add_arc(source, pynini.Arc(code, code, one, target))
    if len(choices) < len(automaton.arcs) + len(endings):
        fst = _determinized_if_small(fst, automaton)
    # Never minimize(allow_nondet=True): it can merge states that differ, and so change the language.
    return automaton.renumbered() if fst is None else _decoded(fst.minimize(), list(codes), automaton)


def _determinized_if_small(fst: Any, automaton: Automaton) -> Any:
    """None where it would take exponential room or a long time. The search can do without determinism."""
    # Paths that meet only at their end cost linear time. Any other arc may be seen from every state.
    goes_on = {arc.source for arc in automaton.arcs}
    meetings = sum(arc.target in goes_on for arc in automaton.arcs) - len(goes_on)
    most_states = 2 * fst.num_states() + 100
    if meetings * fst.num_states() > _DETERMINIZE_STEPS:
        return None
    result = import_pynini().determinize(fst, nstate=most_states)
    if result.num_states() >= most_states:
        return None
    arcs = sum(map(result.num_arcs, result.states()))
    return result if arcs <= min(2 * len(automaton.arcs) + 1000, automaton.limit) else None


def _decoded(fst: Any, meanings: list[tuple[Any, float]], original: Automaton) -> Automaton:
    """Number states breadth first, so that the result does not depend on OpenFst's numbering."""
    result = Automaton(original.name, original.limit)
    order = [fst.start()]
    numbers = {fst.start(): 0}
    for source, state in enumerate(order):
        for code, target in sorted((arc.ilabel, arc.nextstate) for arc in fst.arcs(state)):
            label, weight = meanings[code - 1]
            if label is None:
                result.final[source] = max(weight, result.final.get(source, weight))
                continue
            if target not in numbers:
                numbers[target] = result.add_state()
                order.append(target)
            result.add_arc(source, numbers[target], label, weight)
    return result
