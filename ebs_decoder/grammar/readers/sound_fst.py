"""Compiling FSTs that consume phones or classes themselves, and so need no lexicon."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...errors import GrammarError
from ..automaton import Automaton, Step, Tag, Transition, explore, reachable
from ..compile.compiler import Compiled, as_acceptor, phone_graph, word_graph
from ..compile.epsilon import Tagged
from ..compile.optimize import optimize_words
from ..compile.spelling import SYMBOL_NUMBERS, add_pauses
from ..lexicon.lexicon_file import SILENCES


class _Progress(NamedTuple):
    """How far a path is through a word."""

    word: str | None = None  # if its label has been passed
    sounded: bool = False
    silence: str | None = None  # held back: it is part of the word only if a sound follows
    must_open: bool = False  # the last word is over, so the next arc must open another


def compile_sounds(fst: Automaton, *, has_words: bool) -> Compiled:
    """Labels are ``(symbol, word)``. Without words, each symbol is one, and only the edges have pauses."""
    sounds, labels = as_acceptor(_mark_word_ends(fst, has_words))
    sounds = optimize_words(sounds)
    names = ["".join(ended) if has_words else symbol.strip("[]") for symbol, ended in labels]
    symbols = np.array([0, *(SYMBOL_NUMBERS[symbol] + 1 for symbol, _ in labels)])
    ends_a_word = np.array([False, *(bool(ended) for _, ended in labels)])
    graph = phone_graph(sounds._replace(input=symbols[sounds.input]), [Tagged(name, ()) for name in names])

    final = {state: weight for state, weight in enumerate(graph.final.tolist()) if weight > -np.inf}
    words = Automaton(fst.name, states=len(graph.final), final=final)
    said = [None, *(name or None for name in names)]
    columns = (
        graph.source.tolist(),
        graph.target.tolist(),
        [said[i] for i in sounds.input],
        graph.weight.tolist(),
    )
    words.arcs = list(map(Transition, *columns))
    sentences, labels = as_acceptor(words)
    return Compiled(
        add_pauses(graph, ends_a_word[sounds.input]),
        word_graph(optimize_words(sentences), labels, graph.words),
    )


def _mark_word_ends(fst: Automaton, has_words: bool) -> Automaton:
    """An acceptor of symbols, with a `Tag` that names each word at its end, and no silence at its edges."""
    backwards = [Transition(arc.target, arc.source, arc.label, arc.weight) for arc in fst.arcs]
    labels_last = (
        has_words and not _word_comes_first(fst.arcs, [0]) and _word_comes_first(backwards, list(fst.final))
    )
    steps = fst.without_arcs()
    for source, target, (symbol, word), weight in fst.arcs:
        labels = [label for label in (word and Tag(word), symbol) if label]
        steps.add_path(source, target, labels[::-1] if labels_last else labels, weight)
    outgoing = steps.outgoing()
    openings, continuations = _split_at_word_starts(steps)

    def ending(word: str | None, at: _Progress) -> list[Tag]:
        if has_words and word is None and at.sounded:
            raise GrammarError(f"{fst.name}: a path consumes sounds but puts out no word for them")
        if word and not at.sounded:
            raise GrammarError(
                f"{fst.name}: a path puts out {word!r} with no sound of its own; "
                "put each word's label on its first symbol"
            )
        return [Tag(word or "")] if at.sounded else []

    def follow(state: int, at: _Progress) -> Iterator[Step]:
        arcs = outgoing[state]
        if at.must_open:
            arcs, at = openings[state], _Progress()
        elif state in steps.final:
            yield ending(at.word, at), steps.final[state], None
        if at.word is not None and openings[state]:
            # One arc for all the words that may follow, or a loop of n words would take n² arcs.
            yield ending(at.word, at), 0.0, (state, _Progress(must_open=True))
            arcs = continuations[state]
        for _, target, label, weight in arcs:
            if isinstance(label, Tag) and labels_last:
                yield ending(label.text, at), weight, (target, _Progress())
            elif isinstance(label, Tag):
                yield [], weight, (target, at._replace(word=label.text))
            elif label is None or label in SILENCES:
                yield [], weight, (target, at._replace(silence=label) if label and at.sounded else at)
            else:
                sounds = [at.silence, label] if at.silence else [label]
                yield sounds, weight, (target, _Progress(at.word, sounded=True))

    return explore(steps, _Progress(), follow)


def _word_comes_first(arcs: list[Transition], starts: list[int]) -> bool:
    """Whether every path from ``starts`` meets a word's label no later than its first sound."""
    wordless = [arc for arc in arcs if arc.label[1] is None]
    sounding = {arc.source for arc in wordless if arc.label[0] and arc.label[0] not in SILENCES}
    return not sounding & reachable(starts, ((arc.source, arc.target) for arc in wordless))


def _split_at_word_starts(fst: Automaton) -> tuple[list[list[Transition]], list[list[Transition]]]:
    """Each state's arcs that open a new word, and those that go on with the word before.

    ``string_map`` and ``determinize`` hold a label back until the word is certain. So a word also opens where
    the choice of the next word first narrows, which shows in the first and last of those still possible.
    """
    labelled = sorted((arc.label.text, arc.source) for arc in fst.arcs if isinstance(arc.label, Tag))
    before: dict[int, list[int]] = {}
    for arc in fst.arcs:
        if not isinstance(arc.label, Tag):
            before.setdefault(arc.target, []).append(arc.source)

    def spread_back(seeds: Iterable[tuple[str, int]]) -> dict[int, str]:
        found: dict[int, str] = {}
        for word, seed in seeds:
            pending = [seed]
            while pending:
                if (state := pending.pop()) not in found:
                    found[state] = word
                    pending += before.get(state, ())
        return found

    may_end = spread_back(("", state) for state in fst.final)
    outlooks = may_end, spread_back(labelled), spread_back(reversed(labelled))
    openings, continuations = fst.without_arcs(), fst.without_arcs()
    for arc in fst.arcs:
        narrows = arc.target not in may_end and any(o.get(arc.source) != o.get(arc.target) for o in outlooks)
        (openings if narrows or isinstance(arc.label, Tag) else continuations).arcs.append(arc)
    return openings.outgoing(), continuations.outgoing()
