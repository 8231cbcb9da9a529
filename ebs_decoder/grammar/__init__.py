"""Word lists, rule grammars, automata and n-grams, compiled with a lexicon into graphs of phones or classes.

Each reader builds an `Automaton` of tokens as typed. `compile` takes all of them from there.
"""

from ..graphs.word_graph import WordGraph
from .bundled import BUNDLED
from .grammar import Grammar, GrammarSize
from .lexicon import Guess, Lexicon, Pronunciation
from .notices import GrammarWarning, GuessWarning
from .untrusted import compile_untrusted

__all__ = [
    "BUNDLED",
    "Grammar",
    "GrammarSize",
    "GrammarWarning",
    "Guess",
    "GuessWarning",
    "Lexicon",
    "Pronunciation",
    "WordGraph",
    "compile_untrusted",
]
