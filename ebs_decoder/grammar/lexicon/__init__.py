"""From words as typed to their pronunciations."""

from .entries import Lexicon, LexiconSource
from .guesses import Guess
from .variants import Pronunciation

__all__ = ["Guess", "Lexicon", "LexiconSource", "Pronunciation"]
