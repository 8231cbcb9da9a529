"""The compiled grammar, and every way to make one."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from .._base.files import StrPath
from ..errors import GrammarError
from ..graphs.phone_graph import PhoneGraph
from ..graphs.word_graph import WordGraph
from . import inspection
from .bundled import BUNDLED, compiled_path, source_of
from .compile.compiler import Compiled, compile_tokens, gc_paused
from .lexicon import Guess, Lexicon, LexiconSource
from .readers.fst import Level, compile_pynini
from .readers.word_list import alternatives, split_entries, word_list
from .sources import compile_rules, read_source
from .storage import SUFFIX, read_grammar, write_grammar
from .text import fold
from .values import Interpreter, Meaning, plain_value

if TYPE_CHECKING:
    import pynini


class GrammarSize(NamedTuple):
    words: int
    states: int  # of the phone graph, which is what the search walks
    arcs: int
    word_states: int
    word_arcs: int


@dataclass(frozen=True, eq=False, repr=False)
class Grammar:
    """The sentences to listen for, with their pronunciations. It serves any model.

    Wherever a ``lexicon`` is taken, it is a `Lexicon`, or the file or mapping to make one from.
    Words that it lacks get a guessed pronunciation, or are refused if ``guess`` is false.
    Bad input raises `GrammarError`.
    """

    graph: PhoneGraph
    word_graph: WordGraph
    guesses: tuple[Guess, ...] = ()
    lm_weight: float | None = None  # None unless it is an n-gram model
    interpreter: Interpreter | None = None  # None unless it was made from rules

    @classmethod
    def load(
        cls,
        source: StrPath,
        *,
        lexicon: LexiconSource = None,
        guess: bool = True,
        rule: str | None = None,
        level: Level | None = None,
        lm_weight: float | None = None,
    ) -> "Grammar":
        """Load a bundled or ``builtin:`` grammar by its name, or a file by its suffix.

        ``rule`` picks one rule in place of the root or the public ones. ``level`` is as for `from_fst`.
        ``lm_weight`` multiplies the log probabilities of an ARPA file.
        """
        if not isinstance(source, str | os.PathLike):
            raise GrammarError(
                f"a grammar is a name or a file, not {type(source).__name__}; "
                "make one from words with Grammar.from_words, or from an FST with Grammar.from_fst"
            )
        name = os.fspath(source)
        if name not in BUNDLED:
            with gc_paused():
                return cls(*read_source(name, lexicon, guess, rule, level, lm_weight))
        if all(option is None for option in (lexicon, rule, level, lm_weight)):
            return cls(*read_grammar(compiled_path(name)))
        path, own = source_of(name)
        return cls(*read_source(str(path), own | Lexicon(lexicon), guess, rule, level, lm_weight))

    @classmethod
    def from_words(
        cls, words: Iterable[str], *, lexicon: LexiconSource = None, guess: bool = True, repeat: bool = False
    ) -> "Grammar":
        """One of the words or phrases or, with ``repeat``, one or more. A string is split at its commas."""
        phrases = split_entries(words) if isinstance(words, str) else map(str, words)
        tokens = word_list([("word list", phrase) for phrase in phrases], "word list")
        for end in tokens.final if repeat else ():
            tokens.add_arc(end, 0)
        with gc_paused():
            return cls(*compile_tokens(tokens, Lexicon(lexicon, guess=guess)))

    @classmethod
    def from_transcript(cls, text: str, *, lexicon: LexiconSource = None, guess: bool = True) -> "Grammar":
        """One text as people type it. Punctuation is dropped, and a numeral may be said in any usual way."""
        if not isinstance(text, str):
            raise GrammarError(f"a transcript is one string, not {type(text).__name__}")
        tokens = alternatives([("transcript", text)], "transcript", prose=True)
        return cls(*compile_tokens(tokens, Lexicon(lexicon, guess=guess), transcript=True))

    @classmethod
    def from_jsgf(
        cls,
        text: str,
        *,
        lexicon: LexiconSource = None,
        guess: bool = True,
        rule: str | None = None,
        folder: StrPath | None = ".",
    ) -> "Grammar":
        """JSGF 1.0, whose header may be left out, or SRGS 1.0 in XML or ABNF: the text shows which.

        Other files are looked for in ``folder``. If that is None, referring to one is an error.
        """
        from .rules import read_rule_text

        with gc_paused():
            rules = read_rule_text(text, None if folder is None else Path(folder), rule)
            return cls(*compile_rules(rules, Lexicon(lexicon, guess=guess)))

    from_srgs = from_jsgf

    @classmethod
    def from_fst(
        cls,
        fst: "pynini.Fst",
        *,
        lexicon: LexiconSource = None,
        guess: bool = True,
        level: Level | None = None,
    ) -> "Grammar":
        """An acceptor of words, phones or classes, or a transducer from phones or classes to words.

        ``level`` says what the input labels are, and is needed only where they could be two of the three.
        """
        return cls(*compile_pynini(fst, Lexicon(lexicon, guess=guess), level))

    def save(self, path: StrPath) -> None:
        """Write an ``.ebsg`` file, which `load` reads with nothing to compile."""
        if Path(path).suffix.lower() != SUFFIX:
            raise GrammarError(f"{path}: the name of a compiled grammar must end in {SUFFIX}")
        write_grammar(path, Compiled(*(getattr(self, name) for name in Compiled._fields)))

    @property
    def words(self) -> tuple[str, ...]:
        return self.graph.words

    @property
    def size(self) -> GrammarSize:
        phones, words = self.graph, self.word_graph
        return GrammarSize(
            len(self.words), len(phones.final), len(phones.source), len(words.final), len(words.source)
        )

    def sentence_weight(self, words: str | Iterable[str]) -> float | None:
        """The natural-log weight of a sentence, in any letter case, or None if it is not in the grammar."""
        sentence = words.split() if isinstance(words, str) else words
        return self.word_graph.sentence_weight(map(self._as_listed, sentence))

    def interpret(self, words: str | Iterable[str]) -> Meaning:
        """A sentence's value, and the values of the rules that it goes through. With no rules, its words."""
        sentence = words.split() if isinstance(words, str) else list(words)
        if self.interpreter is None:
            return plain_value(sentence)
        return self.interpreter.interpret(list(map(fold, sentence)))

    def _as_listed(self, word: str) -> str:
        folded = fold(word)
        return word if word in self.words else next((w for w in self.words if fold(w) == folded), word)

    def indistinguishable(self, spelling: Mapping[str, tuple[str, ...]]) -> list[tuple[str, ...]]:
        """Groups of words that share a pronunciation once ``spelling`` has mapped each symbol.

        Symbols that it lacks stand for themselves, so ``{}`` finds homophones and ``phonetics.PHONE_CLASSES``
        finds what broad classes cannot tell apart. Equal neighbours are merged.
        """
        return inspection.indistinguishable(self.graph, spelling)

    def to_dot(self, level: Literal["words", "phones"] = "words") -> str:
        """A drawing for Graphviz. That of the phones also shows pauses and tags."""
        if level not in ("words", "phones"):
            raise GrammarError(f"a grammar is drawn as words or phones, not as {level!r}")
        return (
            inspection.words_dot(self.word_graph) if level == "words" else inspection.phones_dot(self.graph)
        )

    def __repr__(self) -> str:
        return f"<Grammar of {self.size.words:,} words, {self.size.states:,} states, {self.size.arcs:,} arcs>"
