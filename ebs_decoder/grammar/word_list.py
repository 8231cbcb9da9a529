"""Word lists and transcripts."""

import re
from collections.abc import Iterable

from ..errors import GrammarError
from .automaton import Automaton
from .text import content_lines

_BULLET = re.compile(r"^(?:[-*•]|[0-9]+[.)])\s+")
# Not the comma of 1,000.
_SEPARATOR = re.compile(r"[;\t\n|]|,(?![0-9]{3}\b)|(?<![0-9]),")


def split_entries(text: str) -> list[str]:
    return [entry for entry in _SEPARATOR.split(text) if entry.strip(' "')]


def read_word_list(text: str, name: str) -> Automaton:
    rows = [(place, split_entries(_BULLET.sub("", line))) for place, line in content_lines(text, name)]
    for place, cells in rows:
        if len(cells) > 1:
            raise GrammarError(
                f"{place}: this line may be one phrase or {len(cells)} entries; "
                "put one word or phrase on each line, without commas, semicolons or tabs"
            )
    return alternatives(((place, cell) for place, cells in rows for cell in cells), name)


def alternatives(phrases: Iterable[tuple[str, str]], name: str) -> Automaton:
    """Any one of the phrases, each given as ``(place, text)``."""
    tokens = Automaton(name)
    end = tokens.add_state()
    tokens.final[end] = 0.0
    for place, phrase in phrases:
        if phrase.strip():
            tokens.add_phrase(0, end, phrase, place)
    if not tokens.arcs:
        raise GrammarError(f"{name}: there are no words to listen for")
    return tokens
