"""From words as typed to their pronunciations."""

from .entries import Lexicon, LexiconSource
from .variants import Pronunciation

__all__ = ["Lexicon", "LexiconSource", "Pronunciation"]
