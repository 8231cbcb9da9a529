"""The words of all of a grammar's tokens, with guesses for those that no dictionary has."""

from collections.abc import Mapping
from typing import NamedTuple

from ..text import fold
from . import Guess, Lexicon
from .tokens import Reading, _unknown_words, readings


class Vocabulary(NamedTuple):
    readings: dict[str, list[Reading]]  # of each token
    lexicon: Lexicon  # has every word of those
    guesses: tuple[Guess, ...]


def read_tokens(places: Mapping[str, str], lexicon: Lexicon, name: str, *, prose: bool = False) -> Vocabulary:
    """``places`` says where each token was first typed. In ``prose``, punctuation means nothing."""
    found = {token: readings(token, lexicon, prose) for token in places}
    if unknown := {fold(token): places[token] for token in found if not found[token]}:
        raise _unknown_words(unknown, lexicon, name)
    return Vocabulary(found, lexicon, ())
