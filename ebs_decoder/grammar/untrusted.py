"""Compiling what a stranger sends."""

from collections.abc import Sequence

from .bundled import BUNDLED
from .grammar import Grammar
from .lexicon import LexiconSource
from .limits import tightened, too_large


def compile_untrusted(
    source: str | Sequence[str],
    *,
    lexicon: LexiconSource = None,
    guess: bool = True,
    repeat: bool = False,
    max_characters: int = 100_000,
    max_arcs: int = 50_000,
    seconds: float = 2.0,
) -> Grammar:
    """A list of phrases, a bundled or built-in grammar's name, or JSGF or SRGS text. No file can be named.

    ``repeat`` is as for `Grammar.from_words`. ``seconds`` are of this thread's CPU time, and are checked
    between steps. Raises `GrammarError` past a bound.
    """
    from .rules.builtin import is_builtin

    if (len(source) if isinstance(source, str) else sum(len(str(p)) + 1 for p in source)) > max_characters:
        raise too_large("grammar", max_characters, "characters")
    with tightened(max_arcs, seconds):
        if not isinstance(source, str):
            return Grammar.from_words(source, lexicon=lexicon, guess=guess, repeat=repeat)
        if source in BUNDLED or is_builtin(source):
            return Grammar.load(source, lexicon=lexicon)
        return Grammar.from_jsgf(source, lexicon=lexicon, guess=guess, folder=None)
