"""Word lists, JSGF, FSG and OpenFst automata, compiled with a lexicon into graphs of phones or classes.

Each reader builds an `Automaton` of tokens as typed. `compiler` takes it from there, in the same steps for all.
"""

from .bundled import BUNDLED
from .grammar import Grammar, GrammarSize
from .lexicon import Lexicon, Pronunciation
from .word_graph import WordGraph

__all__ = ["BUNDLED", "Grammar", "GrammarSize", "Lexicon", "Pronunciation", "WordGraph"]
