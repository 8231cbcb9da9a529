"""From a word's CMUdict entries to the pronunciations that the decoder listens for."""

from collections.abc import Sequence
from typing import NamedTuple

from .cmu import without_stress


class Pronunciation(NamedTuple):
    symbols: tuple[str, ...]  # from phonetics.SYMBOLS
    weight: float = 0.0  # natural log


def variants(entries: Sequence[str]) -> list[Pronunciation]:
    """Entries come with their stress marks. Of variants that repeat, the lexicon keeps the best.

    Rebuild the bundled grammars after any change here: ``python -m ebs_decoder.grammar``.
    """
    return [Pronunciation(without_stress(entry)) for entry in entries]
