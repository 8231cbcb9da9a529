"""Pronunciations as the lines of a lexicon file."""

import math
from itertools import chain

from ...phonetics import GARBAGE, GARBAGE_WORD
from . import Lexicon
from .tokens import split_tokens
from .vocabulary import look_up


def lexicon_lines(text: str, lexicon: Lexicon) -> list[str]:
    """A line for each way that the decoder would listen for each word of ``text``.

    Entries of a lexicon file are taken as they stand, so the accent variants are written out too.
    """
    places = dict.fromkeys(split_tokens(text, prose=True), "pronounce")
    readings, known, guesses = look_up(places, lexicon, "pronounce", prose=True)
    remarks = {
        guess.word: f"  # guessed{'; near ' if guess.near else ''}{', '.join(guess.near)}"
        for guess in guesses
    }
    lines = []
    for word in dict.fromkeys(chain.from_iterable(chain(*ways) for ways in readings.values())):
        for symbols, weight in known.pronunciations(word) if word != GARBAGE_WORD else ():
            phones = " ".join(known.stressed(word, symbols)).replace(GARBAGE, "spn")
            lines.append(f"{word}\t{math.exp(weight):.3g}\t{phones}{remarks.pop(word, '')}")
    return lines
