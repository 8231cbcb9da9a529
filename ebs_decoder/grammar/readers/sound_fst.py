"""Compiling FSTs that consume phones or classes themselves, and so need no lexicon."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...errors import GrammarError
from ..automaton import Automaton, Step, Tag, Transition, explore, reachable
from ..compile.compiler import Graphs, Sound, add_pauses, flatten, word_automaton
from ..compile.openfst import minimize
from ..lexicon.entries import SILENCES
from ..limits import MAX_PHONE_ARCS


class _Progress(NamedTuple):
    """How far a path is through a word."""

    word: str | None = None  # if its label has been passed
    sounded: bool = False
    silence: str | None = None  # held back: it is part of the word only if a sound follows
    must_open: bool = False  # the last word is over, so the next arc must open another


class _WordEnd(NamedTuple):
    """Unlike a `Tag`, this tells paths apart, so homophones survive the removal of epsilons."""

    word: str | None


def compile_sounds(fst: Automaton, *, has_words: bool) -> Graphs:
    """Labels are ``(symbol, word)``. Without words, each symbol is one, and only the edges have pauses."""
    marked = word_automaton(_mark_word_ends(fst, has_words))
    ends, spoken = marked.without_arcs(), marked.without_arcs()
    for source, target, (label, _), weight in marked.arcs:
        (ends if isinstance(label, _WordEnd) else spoken).add_arc(source, target, label, weight)
    ends_at = ends.outgoing()
    sounds = Automaton(fst.name, MAX_PHONE_ARCS, marked.states, final=dict(marked.final))
    for source, target, symbol, weight in spoken.arcs:
        own_name = None if has_words else symbol.strip("[]")
        sounds.add_arc(source, target, Sound(symbol, own_name), weight)
        for end in ends_at[target]:
            sounds.add_arc(source, end.target, Sound(symbol, own_name or end.label.word), weight + end.weight)
    sounds = sounds.trimmed()
    words = sounds.without_arcs()
    words.arcs = [arc._replace(label=arc.label.word) for arc in sounds.arcs]
    boundaries = {0, *(arc.target for arc in ends.arcs)}
    add_pauses(sounds, sorted(boundaries))
    return flatten(minimize(sounds), minimize(word_automaton(words)))


def _mark_word_ends(fst: Automaton, has_words: bool) -> Automaton:
    """An acceptor of symbols with a `_WordEnd` after each word, and no silence at the edges of words."""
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

    def ending(word: str | None, at: _Progress) -> list[_WordEnd]:
        if has_words and word is None and at.sounded:
            raise GrammarError(f"{fst.name}: a path consumes sounds but puts out no word for them")
        if word and not at.sounded:
            raise GrammarError(
                f"{fst.name}: a path puts out {word!r} with no sound of its own; "
                "put each word's label on its first symbol"
            )
        return [_WordEnd(word)] if at.sounded else []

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
