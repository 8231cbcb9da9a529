"""Compiling FSTs that consume phones or classes themselves, and so need no lexicon."""

from collections.abc import Iterator
from typing import NamedTuple

from ..errors import GrammarError
from .automaton import Arc, Automaton, Step, Tag, explore, reachable
from .compiler import Graphs, Sound, add_pauses, flatten, word_automaton
from .lexicon import SILENCES
from .limits import MAX_PHONE_ARCS
from .openfst import minimize


class _Progress(NamedTuple):
    """How far a path is through a word."""

    word: str | None = None  # if its label has been passed
    sounded: bool = False
    silence: str | None = None  # held back: it is part of the word only if a sound follows
    must_open: bool = False  # the last word is over, so the next thing must be a word's label


def compile_sounds(fst: Automaton, *, has_words: bool) -> Graphs:
    """Labels are ``(symbol, word)``. Without words, each symbol is one, and only the edges have pauses."""
    marked = word_automaton(_mark_word_ends(fst, has_words))
    sounds = Automaton(fst.name, MAX_PHONE_ARCS, marked.states, final=dict(marked.final))
    words = marked.without_arcs()
    boundaries = {0}
    for source, target, (symbol, ended), weight in marked.arcs:
        word = (ended[0] if ended else None) if has_words else symbol.strip("[]")
        sounds.add_arc(source, target, Sound(symbol, word), weight)
        words.add_arc(source, target, word, weight)
        if ended:
            boundaries.add(target)
    add_pauses(sounds, sorted(boundaries))
    return flatten(minimize(sounds), minimize(word_automaton(words)))


def _mark_word_ends(fst: Automaton, has_words: bool) -> Automaton:
    """An acceptor of symbols with a `Tag` after each word's last, and no silence at the edges of words."""
    # If labels are neither all first nor all last, the words stay right, though not the times between them.
    backwards = [Arc(arc.target, arc.source, arc.label, arc.weight) for arc in fst.arcs]
    labels_last = (
        has_words and not _word_comes_first(fst.arcs, [0]) and _word_comes_first(backwards, list(fst.final))
    )
    steps = fst.without_arcs()
    for source, target, (symbol, word), weight in fst.arcs:
        labels = [label for label in (word and Tag(word), symbol) if label]
        steps.add_path(source, target, labels[::-1] if labels_last else labels, weight)
    outgoing = steps.outgoing()
    openings = [[arc for arc in arcs if isinstance(arc.label, Tag)] for arcs in outgoing]
    others = [[arc for arc in arcs if not isinstance(arc.label, Tag)] for arcs in outgoing]

    def ending(word: str | None, at: _Progress) -> list[Tag]:
        if has_words and word is None and at.sounded:
            raise GrammarError(f"{fst.name}: a path consumes sounds but puts out no word for them")
        if word and not at.sounded:
            raise GrammarError(f"{fst.name}: a path puts out {word!r} with no sound of its own")
        return [Tag(word or "")] if at.sounded else []

    def follow(state: int, at: _Progress) -> Iterator[Step]:
        if at.word is not None and openings[state]:
            # One arc for all the words that may follow, or a loop of n words would take n² arcs.
            yield ending(at.word, at), 0.0, (state, _Progress(must_open=True))
        else:
            for _, target, tag, weight in openings[state]:
                if labels_last:
                    yield ending(tag.text, at), weight, (target, _Progress())
                else:
                    yield [], weight, (target, at._replace(word=tag.text, must_open=False))
        if at.must_open:
            return
        for _, target, symbol, weight in others[state]:
            if symbol is None:
                yield [], weight, (target, at)
            elif symbol in SILENCES:
                yield [], weight, (target, at._replace(silence=symbol) if at.sounded else at)
            else:
                yield (
                    [at.silence, symbol] if at.silence else [symbol],
                    weight,
                    (target, _Progress(at.word, sounded=True)),
                )
        if state in steps.final:
            yield ending(at.word, at), steps.final[state], None

    return explore(steps, _Progress(), follow)


def _word_comes_first(arcs: list[Arc], starts: list[int]) -> bool:
    """Whether every path from ``starts`` meets a word's label no later than its first sound."""
    wordless = [arc for arc in arcs if arc.label[1] is None]
    sounding = {arc.source for arc in wordless if arc.label[0] and arc.label[0] not in SILENCES}
    return not sounding & reachable(starts, ((arc.source, arc.target) for arc in wordless))
