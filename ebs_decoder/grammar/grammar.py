"""The compiled grammar, and every way to make one."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ..errors import GrammarError
from ..files import StrPath
from ..phone_graph import PhoneGraph
from .bundled import BUNDLED, compiled_path, source_of
from .compiler import compile_tokens
from .lexicon import Lexicon, LexiconSource
from .storage import SUFFIX, read_graphs, write_graphs
from .text import fold, read_text
from .word_graph import WordGraph
from .word_list import alternatives, read_word_list


@dataclass(frozen=True, eq=False, repr=False)
class Grammar:
    graph: PhoneGraph
    word_graph: WordGraph

    @classmethod
    def load(cls, source: StrPath, *, lexicon: LexiconSource = None, rule: str | None = None) -> "Grammar":
        if isinstance(source, str) and source in BUNDLED:
            if lexicon is None:
                return cls(*read_graphs(compiled_path(source)))
            source, own = source_of(source)
            lexicon = own | Lexicon(lexicon)
        path = Path(source)
        if path.suffix == SUFFIX:
            return cls(*read_graphs(path))
        if path.suffix != ".txt":
            raise GrammarError(f"{path}: unknown kind of grammar")
        return cls(*compile_tokens(read_word_list(read_text(path), str(path)), Lexicon(lexicon)))

    @classmethod
    def from_words(cls, words: Iterable[str], *, lexicon: LexiconSource = None) -> "Grammar":
        return cls(*compile_tokens(alternatives((("words", w) for w in words), "words"), Lexicon(lexicon)))

    @classmethod
    def from_transcript(cls, text: str, *, lexicon: LexiconSource = None) -> "Grammar":
        tokens = alternatives([("transcript", text)], "transcript")
        return cls(*compile_tokens(tokens, Lexicon(lexicon), transcript=True))

    def save(self, path: StrPath) -> None:
        write_graphs(path, self.graph, self.word_graph)

    @property
    def words(self) -> tuple[str, ...]:
        return self.graph.words

    def sentence_weight(self, words: str | Iterable[str]) -> float | None:
        return self.word_graph.sentence_weight(map(fold, words.split() if isinstance(words, str) else words))
