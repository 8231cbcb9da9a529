"""Making acceptors small and quick to search, with pynini. Without it, each is returned as it came."""

import math
from collections import Counter
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from ...graphs.openfst import Fst, read_fst, write_fst
from ..notices import GrammarWarning, notify

_KEPT = 2**31 - 1  # the label that hides an epsilon from OpenFst
_SPARE_ARCS = 5000  # what a small graph may grow by
_COPIES_PER_STATE = (math.inf, 100, 0)
_DETERMINIZE_STEPS = 100_000_000
_MOST_PLAIN_CHOICES = 5000  # past this, copies of the same first phones make the search slow
_DELTA = 2.0**-20  # costs are rounded to this


def load_pynini() -> Any:
    """None where it is not installed."""
    try:
        import pynini
    except ImportError:
        return None
    return pynini


def optimize_words(words: Fst) -> Fst:
    """Remove the epsilons that are cheap to remove, and share the beginnings and endings of sentences.

    Weights stay on their words, or loops of different costs could keep ``determinize`` running for ever.
    """
    if (pynini := load_pynini()) is None:
        return words
    for _ in range(2):  # minimising merges states, which can make more epsilons cheap
        fst = _to_pynini(words, np.where(_costly_epsilons(words), _KEPT, words.input))
        words = _from_pynini(fst.rmepsilon())
        encoder = pynini.EncodeMapper(fst.arc_type(), encode_labels=True, encode_weights=True)
        # Never minimize(allow_nondet=True): it can merge states that differ, and so change the language.
        if (deterministic := _determinized_if_small(fst.encode(encoder), words)) is not None:
            words = _minimized(deterministic, encoder)
        if words.input.all():
            break
    return words


def optimize_sounds(sounds: Fst) -> Fst:
    """Grow a tree of pronunciations from each state, and share their endings.

    Determinising pushes weights forward: an arc carries as much as the best word beyond it, so that the beam
    sees weights early. It ends because the label of each word's last sound names the state that follows.
    """
    if (pynini := load_pynini()) is None:
        if (choices := np.bincount(sounds.source).max()) > _MOST_PLAIN_CHOICES:
            notify(
                GrammarWarning(
                    f"without pynini, a choice among {choices:,} pronunciations is slow to search; "
                    "install pynini, or compile the grammar where it is installed"
                )
            )
        return sounds
    fst = pynini.determinize(_to_pynini(sounds, sounds.input), delta=_DELTA)
    encoder = pynini.EncodeMapper(fst.arc_type(), encode_labels=True, encode_weights=True)
    return _minimized(fst.encode(encoder), encoder)


def _costly_epsilons(words: Fst) -> np.ndarray:
    """Which arcs to keep: removing an epsilon copies all the arcs beyond it, as with a bigram's back-off."""
    silent = words.input == 0
    if not silent.any():
        return silent
    following: dict[int, list[int]] = {}
    for source, target in zip(words.source[silent].tolist(), words.target[silent].tolist(), strict=True):
        following.setdefault(source, []).append(target)
    order = list(TopologicalSorter(following).static_order())
    landings = {0, *words.target[~silent].tolist()}
    ways_in = Counter([*words.target[silent].tolist(), *landings])
    for most_copies in _COPIES_PER_STATE:
        size = np.bincount(words.source, minlength=len(words.final)).tolist()
        kept: set[int] = set()
        for state in order:
            size[state] += sum(size[target] for target in following.get(state, ()) if target not in kept)
            if size[state] * (ways_in[state] - 1) > most_copies:
                kept.add(state)
        if sum(size[state] for state in landings | kept) <= 2 * len(silent) + _SPARE_ARCS:
            break
    return silent & np.isin(words.target, list(kept))


def _determinized_if_small(encoded: Any, words: Fst) -> Any:
    """None where it would take exponential room or a long time. The search can do without determinism."""
    pynini = load_pynini()
    if encoded.properties(pynini.I_DETERMINISTIC, True) == pynini.I_DETERMINISTIC:
        return encoded
    # Paths that meet only at their end cost linear time. Any other arc may be seen from every state.
    goes_on = np.bincount(words.source, minlength=len(words.final)) > 0
    if (goes_on[words.target].sum() - goes_on.sum()) * len(goes_on) > _DETERMINIZE_STEPS:
        return None
    most_states = 2 * len(goes_on) + 100
    result = pynini.determinize(encoded, nstate=most_states)
    arcs = sum(map(result.num_arcs, result.states()))
    return result if result.num_states() < most_states and arcs <= 2 * len(words.source) + 1000 else None


def _minimized(encoded: Any, encoder: Any) -> Fst:
    # Determinising again numbers the states breadth first, so those that wake together lie together.
    return _from_pynini(load_pynini().determinize(encoded.minimize()).decode(encoder))


def _to_pynini(acceptor: Fst, labels: np.ndarray) -> Any:
    return load_pynini().Fst.read_from_string(write_fst(acceptor._replace(input=labels, output=labels)))


def _from_pynini(fst: Any) -> Fst:
    import pywrapfst

    acceptor = read_fst(pywrapfst.convert(fst, "const").write_to_string())  # the layout that reads fastest
    labels = np.where(acceptor.input == _KEPT, 0, acceptor.input)
    return acceptor._replace(input=labels, output=labels)
