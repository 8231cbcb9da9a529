"""Transcripts in the words that a decoder gives: "7" is "seven", and "415" may be said in several ways."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from ..corpus import Utterance
from ..grammar import Grammar, Lexicon
from ..grammar.lexicon.tokens import readings
from ..grammar.text import fold
from ..scoring import count_errors

Sentence = tuple[str, ...]


class Reference(NamedTuple):
    choices: tuple[tuple[Sentence, ...], ...]  # each token's readings, the usual one first

    @property
    def usual(self) -> Sentence:
        return tuple(word for ways in self.choices for word in ways[0])

    @property
    def vocabulary(self) -> set[str]:
        """The words to listen for. "10" is only "ten", or a list of numbers would need a loop of digits."""
        listed = (ways if len(ways[0]) > 1 else ways[:1] for ways in self.choices)
        return {word for ways in listed for way in ways for word in way}

    def closest_to(self, heard: Sentence) -> Sentence:
        """Token by token, the reading with the fewest errors."""
        chosen = [ways[0] for ways in self.choices]

        def errors(at: int, way: Sentence) -> int:
            found = count_errors(chain(*chosen[:at], way, *chosen[at + 1 :]), heard)
            return found.pairs.total() - found.hits

        for at, ways in enumerate(self.choices):
            if len(ways) > 1:
                counts = [errors(at, way) for way in ways]
                chosen[at] = ways[counts.index(min(counts))]
        return tuple(chain(*chosen))


def read_references(
    utterances: Sequence[Utterance], grammar: Grammar | None, lexicon: Lexicon
) -> list[Reference]:
    """Where the grammar has the words of some of a token's readings, the others are left out."""
    listed = set(map(fold, grammar.words)) if grammar else set()
    typed = [tuple(map(fold, utterance.words)) for utterance in utterances]
    spoken = {}
    for token in set(chain(*typed)):
        ways = ([] if token in listed else readings(token, lexicon, prose=True)) or [(token,)]
        spoken[token] = tuple([way for way in ways if listed.issuperset(way)] or ways)
    return [Reference(tuple(spoken[token] for token in tokens)) for tokens in typed]
