"""Telling the kinds of grammar file apart, and sending each to its reader."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import GrammarError
from .bundled import BUNDLED
from .compile.compiler import Compiled, compile_tokens, compile_words, resolve
from .lexicon import Lexicon, LexiconSource
from .lexicon.lexicon_file import looks_like_lexicon
from .limits import MAX_LM_WEIGHT, check_lines
from .readers.arpa import looks_like_arpa, read_arpa
from .readers.fsg import read_fsg
from .readers.fst import Level, compile_fst
from .readers.fst_formats import looks_like_att, read_fst_file
from .readers.word_list import alternatives, read_word_list
from .storage import SUFFIX, read_grammar
from .text import read_text

if TYPE_CHECKING:
    from .rules import Network

LM_WEIGHT = 1.0
_SUFFIXES = {
    "word list": (".txt", ".kws", ".list"),
    "lexicon": (".dict", ".dic"),
    "rules": (".gram", ".jsgf", ".grxml", ".xml", ".abnf", ".srgs", ".grm"),
    "FSG": (".fsg",),
    "FST": (".fst", ".fsa", ".att"),
    "n-grams": (".arpa", ".lm", ".gz"),
    "compiled": (SUFFIX,),
}
_KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes}


def read_source(
    name: str,
    lexicon: LexiconSource,
    guess: bool,
    rule: str | None,
    level: Level | None,
    lm_weight: float | None,
) -> Compiled:
    """``name`` is a file, or a built-in grammar."""
    path = Path(name)
    kind = "rules" if name.lower().startswith("builtin:") else _KINDS.get(path.suffix.lower())
    if kind is None:
        raise GrammarError(
            f"{path}: a grammar is one of {', '.join(BUNDLED)}, builtin:NAME, "
            f"or a file ending in {', '.join(_KINDS)}"
        )
    text = read_text(path) if kind in ("word list", "FSG", "n-grams") else ""
    if kind == "word list":
        kind = _kind_of_txt(path, text)
    if rule is not None and kind != "rules":
        raise GrammarError(f"{path}: only a JSGF or SRGS grammar has rules to choose from")
    if level not in (None, "words") and kind != "FST":
        raise GrammarError(f"{path}: only an FST has a level; give phones or classes in a lexicon")
    if lm_weight is not None and kind != "n-grams":
        raise GrammarError(f"{path}: only an ARPA file takes a language model weight")
    if kind == "compiled":
        if lexicon is not None:
            raise GrammarError(f"{path}: its pronunciations are compiled in; use the lexicon with its source")
        return read_grammar(path)
    lexicon = Lexicon(lexicon, guess=guess)
    if kind == "FST":
        return compile_fst(read_fst_file(path), lexicon, level)
    if kind == "n-grams":
        return _compile_ngrams(text, str(path), lexicon, LM_WEIGHT if lm_weight is None else lm_weight)
    if kind == "rules":
        from .rules import read_rule_file

        return compile_rules(read_rule_file(name, rule), lexicon)
    if kind == "lexicon":
        own = Lexicon(path)
        return compile_tokens(
            alternatives([(str(path), word) for word in own.own_words], str(path)), own | lexicon
        )
    return compile_tokens((read_fsg if kind == "FSG" else read_word_list)(text, str(path)), lexicon)


def compile_rules(rules: "Network", lexicon: Lexicon) -> Compiled:
    words, vocabulary, interpreter = rules.resolve(lexicon)
    return compile_words(words, vocabulary)._replace(interpreter=interpreter)


def _kind_of_txt(path: Path, text: str) -> str:
    """Read as a word list, any of these would give the wrong sentences or a baffling error."""
    if looks_like_arpa(text):
        return "n-grams"
    check_lines(text, str(path))
    if path.name.lower().endswith(".fst.txt") or looks_like_att(text):
        return "FST"
    if text.lstrip().startswith(("#JSGF", "#ABNF", "<?xml", "<grammar")):
        return "rules"
    return "lexicon" if looks_like_lexicon(text) else "word list"


def _compile_ngrams(text: str, name: str, lexicon: Lexicon, weight: float) -> Compiled:
    if not (isinstance(weight, int | float) and 0 <= weight <= MAX_LM_WEIGHT):
        raise GrammarError(f"the language model weight must be from 0 to {MAX_LM_WEIGHT}, not {weight!r}")
    # The words are those of running text, and the model is deterministic already.
    words, vocabulary = resolve(read_arpa(text, name, weight), lexicon, prose=True)
    return compile_words(words, vocabulary, optimize="sounds")._replace(lm_weight=float(weight))
