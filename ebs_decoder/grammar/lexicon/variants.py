"""From a word's CMUdict entries to the pronunciations that the decoder listens for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .cmu import without_stress

#: Many accents say the vowel of "four" and "more" as that of "go".
_BEFORE_R = re.compile(r"AO(?=\d R\b)")
_ACCENT_WEIGHT = -0.7


class Pronunciation(NamedTuple):
    symbols: tuple[str, ...]  # from phonetics.SYMBOLS
    weight: float = 0.0  # natural log


def variants(entries: Sequence[str]) -> list[Pronunciation]:
    """Entries come with their stress marks. Of variants that repeat, the lexicon keeps the best.

    Rebuild the bundled grammars after any change here: ``python -m ebs_decoder.grammar``.
    """
    listed = [Pronunciation(without_stress(entry)) for entry in entries]
    closer = [_BEFORE_R.sub("OW", entry) for entry in entries if _BEFORE_R.search(entry)]
    return listed + [Pronunciation(without_stress(entry), _ACCENT_WEIGHT) for entry in closer]
