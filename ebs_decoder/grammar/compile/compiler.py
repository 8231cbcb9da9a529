"""The steps from an automaton of tokens to flat arrays of phones."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...errors import GrammarError
from ...graphs.openfst import Fst
from ...graphs.phone_graph import NONE, PhoneGraph
from ...graphs.word_graph import WordGraph
from ...phonetics import SYMBOLS
from ..automaton import Automaton
from ..lexicon import Guess, Lexicon
from ..lexicon.vocabulary import Vocabulary, read_tokens
from ..limits import check_time
from ..values import Interpreter
from .epsilon import Tagged, searchable
from .optimize import optimize_words
from .spelling import add_pauses, spell


class Compiled(NamedTuple):
    """The fields of a `Grammar`."""

    graph: PhoneGraph
    word_graph: WordGraph
    guesses: tuple[Guess, ...] = ()
    lm_weight: float | None = None
    interpreter: Interpreter | None = None


@contextmanager
def gc_paused() -> Iterator[None]:
    """Compiling makes millions of small tuples, and scanning them for cycles takes a third of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def compile_tokens(tokens: Automaton, lexicon: Lexicon, *, transcript: bool = False) -> Compiled:
    """A transcript is one chain of words, with little to share, so it is not optimised."""
    return compile_words(
        *resolve(tokens, lexicon, prose=transcript), optimize="nothing" if transcript else "all"
    )


def resolve(tokens: Automaton, lexicon: Lexicon, *, prose: bool = False) -> tuple[Automaton, Vocabulary]:
    """Replace each token by its words. ``prose`` is running text, whose punctuation means nothing."""
    used = {arc.label for arc in tokens.arcs}
    places = {token: place for token, place in tokens.places.items() if token in used}
    vocabulary = read_tokens(places, lexicon, tokens.name, prose=prose)
    words = tokens.without_arcs()
    for source, target, label, weight in tokens.arcs:
        for reading in vocabulary.readings.get(label) or [(label,)]:
            words.add_path(source, target, reading, weight)
    return words, vocabulary


def compile_words(
    automaton: Automaton, vocabulary: Vocabulary, *, optimize: Literal["all", "sounds", "nothing"] = "all"
) -> Compiled:
    words, labels = as_acceptor(automaton)
    if optimize == "all":
        words = optimize_words(words)
    spoken = [vocabulary.lexicon.pronunciations(word) for word, _ in labels]
    check_time(automaton.name)
    graph = phone_graph(spell(words, spoken, automaton.name, optimize != "nothing"), labels)
    return Compiled(
        add_pauses(graph, graph.word != NONE), word_graph(words, labels, graph.words), vocabulary.guesses
    )


def as_acceptor(automaton: Automaton) -> tuple[Fst, list[Tagged]]:
    """Arrays with no tag and no cycle on their epsilons, and what their labels stand for, counted from 1."""
    automaton = searchable(automaton)
    if not automaton.final:
        raise GrammarError(f"{automaton.name}: the grammar accepts nothing: no sentence can be completed")
    numbers: dict[str | Tagged | None, int] = {None: 0}
    label = np.array([numbers.setdefault(arc.label, len(numbers)) for arc in automaton.arcs])
    if len(numbers) == 1:
        raise GrammarError(f"{automaton.name}: there are no words to listen for")
    sources, targets, _, weights = zip(*automaton.arcs, strict=True)
    source, target = np.array(sources), np.array(targets)
    used = np.zeros(automaton.states, bool)
    used[0] = used[target] = True
    final = np.full(automaton.states, np.inf)
    final[list(automaton.final)] = [-weight for weight in automaton.final.values()]
    state, order = used.cumsum() - 1, source.argsort(kind="stable")
    label = label[order]
    acceptor = Fst(
        state[source[order]], state[target[order]], label, label, -np.array(weights)[order], final[used]
    )
    return acceptor, [Tagged(key, ()) if isinstance(key, str) else key for key in numbers if key is not None]


def phone_graph(sounds: Fst, labels: Sequence[Tagged]) -> PhoneGraph:
    """With no pauses yet. Inputs are symbols and outputs are ``labels``, both counted from 1."""
    words = tuple(dict.fromkeys(word for word, _ in labels if word))
    tags = tuple(dict.fromkeys(run for _, run in labels if run))
    return PhoneGraph(
        SYMBOLS,
        words,
        tags,
        symbol=sounds.input.astype(np.int32) - 1,
        word=_indices((word for word, _ in labels), words)[sounds.output],
        tag=_indices((run for _, run in labels), tags)[sounds.output],
        pause=np.zeros(len(sounds.source), bool),
        **_shared_columns(sounds),
    )


def word_graph(acceptor: Fst, labels: Sequence[Tagged], words: tuple[str, ...]) -> WordGraph:
    word = _indices((word for word, _ in labels), words)[acceptor.input]
    return WordGraph(words, word=word, **_shared_columns(acceptor))


def _indices(values: Iterable[Any], table: Sequence[Any]) -> NDArray[np.int32]:
    """Where each label's value is in ``table``, after a NONE for label 0."""
    numbers = {value: number for number, value in enumerate(table)}
    return np.array([NONE, *[numbers.get(value, NONE) for value in values]], np.int32)


def _shared_columns(fst: Fst) -> dict[str, Any]:
    return {
        "source": fst.source.astype(np.int32),
        "target": fst.target.astype(np.int32),
        "weight": 0 - fst.cost.astype(np.float32),
        "final": 0 - fst.final.astype(np.float32),
    }
