"""Word lists, JSGF, FSG and OpenFst automata, compiled with a lexicon into graphs of phones or classes.

Each reader builds an `Automaton` of tokens as typed. `compiler` takes all of them from there.
"""

from ..graphs.word_graph import WordGraph
from .bundled import BUNDLED
from .grammar import Grammar, GrammarSize
from .lexicon import Lexicon, Pronunciation

__all__ = ["BUNDLED", "Grammar", "GrammarSize", "Lexicon", "Pronunciation", "WordGraph"]
