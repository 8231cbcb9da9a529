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
from .compile.compiler import Graphs, compile_tokens
from .lexicon import Lexicon, LexiconSource
from .lexicon.entries import looks_like_lexicon
from .readers.fsg import read_fsg
from .readers.fst import Level, compile_fst, compile_pynini
from .readers.fst_formats import looks_like_att, read_fst_file
from .readers.word_list import alternatives, read_word_list, split_entries, word_list
from .storage import SUFFIX, read_graphs, write_graphs
from .text import fold, read_text

if TYPE_CHECKING:
    import pynini

_KINDS = {".txt": "word list", ".gram": "JSGF", ".jsgf": "JSGF", ".fsg": "FSG", SUFFIX: "compiled"}
_KINDS |= dict.fromkeys((".fst", ".fsa", ".att"), "FST") | {".dict": "lexicon", ".dic": "lexicon"}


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
    Bad input raises `GrammarError`.
    """

    graph: PhoneGraph
    word_graph: WordGraph

    @classmethod
    def load(
        cls,
        source: StrPath,
        *,
        lexicon: LexiconSource = None,
        rule: str | None = None,
        level: Level | None = None,
    ) -> "Grammar":
        """Load a bundled grammar by its name, or a file by its suffix.

        ``rule`` picks one JSGF rule in place of all the public ones. ``level`` is as for `from_fst`.
        """
        if not isinstance(source, str | os.PathLike):
            raise GrammarError(
                f"a grammar is a name or a file, not {type(source).__name__}; "
                "make one from words with Grammar.from_words, or from an FST with Grammar.from_fst"
            )
        name = os.fspath(source)
        if name not in BUNDLED:
            return cls(*_read_file(Path(name), lexicon, rule, level))
        if lexicon is None and rule is None and level is None:
            return cls(*read_graphs(compiled_path(name)))
        path, own = source_of(name)
        return cls(*_read_file(path, own | Lexicon(lexicon), rule, level))

    @classmethod
    def from_words(cls, words: Iterable[str], *, lexicon: LexiconSource = None) -> "Grammar":
        """Any one of the words or phrases. A single string is split at its commas."""
        phrases = split_entries(words) if isinstance(words, str) else map(str, words)
        tokens = word_list([("word list", phrase) for phrase in phrases], "word list")
        return cls(*compile_tokens(tokens, Lexicon(lexicon)))

    @classmethod
    def from_transcript(cls, text: str, *, lexicon: LexiconSource = None) -> "Grammar":
        """One text as people type it. Punctuation is dropped, and a numeral may be said in any usual way."""
        if not isinstance(text, str):
            raise GrammarError(f"a transcript is one string, not {type(text).__name__}")
        tokens = alternatives([("transcript", text)], "transcript")
        return cls(*compile_tokens(tokens, Lexicon(lexicon), transcript=True))

    @classmethod
    def from_jsgf(
        cls, text: str, *, lexicon: LexiconSource = None, rule: str | None = None, folder: StrPath = "."
    ) -> "Grammar":
        """JSGF 1.0, whose header may be left out. Imports are looked for in ``folder``."""
        from .readers.jsgf import read_jsgf

        return cls(*compile_tokens(read_jsgf(text, Path(folder), rule), Lexicon(lexicon)))

    @classmethod
    def from_fst(
        cls, fst: "pynini.Fst", *, lexicon: LexiconSource = None, level: Level | None = None
    ) -> "Grammar":
        """An acceptor of words, phones or classes, or a transducer from phones or classes to words.

        ``level`` says what the input labels are, and is needed only where they could be two of the three.
        """
        return cls(*compile_pynini(fst, Lexicon(lexicon), level))

    def save(self, path: StrPath) -> None:
        """Write an ``.ebsg`` file, which `load` reads without pynini."""
        if Path(path).suffix.lower() != SUFFIX:
            raise GrammarError(f"{path}: the name of a compiled grammar must end in {SUFFIX}")
        write_graphs(path, self.graph, self.word_graph)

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


def _kind_of_txt(path: Path, text: str) -> str:
    """Read as a word list, any of these would give the wrong sentences or a baffling error."""
    if path.name.lower().endswith(".fst.txt") or looks_like_att(text):
        return "FST"
    if text.lstrip().startswith("#JSGF"):
        return "JSGF"
    return "lexicon" if looks_like_lexicon(text) else "word list"


def _read_file(path: Path, lexicon: LexiconSource, rule: str | None, level: Level | None) -> Graphs:
    kind = _KINDS.get(path.suffix.lower())
    if kind is None:
        raise GrammarError(
            f"{path}: a grammar is one of {', '.join(BUNDLED)}, or a file ending in {', '.join(_KINDS)}"
        )
    text = read_text(path) if kind in ("word list", "FSG") else ""
    if kind == "word list":
        kind = _kind_of_txt(path, text)
    if rule is not None and kind != "JSGF":
        raise GrammarError(f"{path}: only a JSGF grammar has rules to choose from")
    if level not in (None, "words") and kind != "FST":
        raise GrammarError(f"{path}: only an FST has a level; give phones or classes in a lexicon")
    if kind == "compiled":
        if lexicon is not None:
            raise GrammarError(f"{path}: its pronunciations are compiled in; use the lexicon with its source")
        return read_graphs(path)
    if kind == "FST":
        return compile_fst(read_fst_file(path), Lexicon(lexicon), level)
    if kind == "JSGF":
        from .readers.jsgf import read_jsgf_file

        tokens = read_jsgf_file(path, rule)
    elif kind == "lexicon":
        own = Lexicon(path)
        tokens = alternatives([(str(path), word) for word in own.own_words], str(path))
        lexicon = own | Lexicon(lexicon)
    else:
        tokens = (read_fsg if kind == "FSG" else read_word_list)(text, str(path))
    return compile_tokens(tokens, Lexicon(lexicon))
