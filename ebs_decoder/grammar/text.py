"""The lines and words of grammars and lexicons."""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial

from .._base import text
from ..errors import GrammarError
from .limits import MAX_FILE_BYTES

_COMMENT = re.compile(r"^\s*;;.*|(?:^|(?<=\s))(?:#|//).*")
_APOSTROPHES = "\u2018\u2019\u201b\u00b4\u02b9\u02bb\u02bc\u2032"
_UNSPOKEN = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff™®©"  # soft hyphen, marks of no width
_LOOKALIKES = str.maketrans(
    dict.fromkeys(_APOSTROPHES, "'")
    | dict.fromkeys(_UNSPOKEN, "")
    | dict.fromkeys("\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{FIGURE DASH}\N{MINUS SIGN}", "-")
    | {"№": "#", "\N{MASCULINE ORDINAL INDICATOR}": "°"}
)
_BEFORE_FRACTION = re.compile(r"(?<=[0-9])(?=[¼-¾⅐-⅞])")
_PLAIN_LETTERS = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "þ": "th", "ð": "th", "ø": "o", "ł": "l", "đ": "d", "\u0131": "i"}
)

read_bytes = partial(text.read_bytes, error=GrammarError, limit=MAX_FILE_BYTES)
read_text = partial(text.read_text, error=GrammarError, limit=MAX_FILE_BYTES)


def content_lines(text: str, name: str, comment: re.Pattern[str] = _COMMENT) -> Iterator[tuple[str, str]]:
    """Yield ``(place, line)`` for each line that holds more than a comment or a spreadsheet's empty cells."""
    for number, line in enumerate(text.splitlines(), 1):
        line = comment.sub("", line).strip()
        if line.strip(",; \t"):
            yield f"{name}:{number}", line


def fold(word: str) -> str:
    """The one spelling of a word that may be typed in capitals, with curly quotes or in combining marks."""
    if not word.isascii():
        word = _BEFORE_FRACTION.sub(" ", word).translate(_LOOKALIKES)
        word = unicodedata.normalize("NFKC", word).replace("\N{FRACTION SLASH}", "/")
    return word.lower().replace("`", "'")


def unaccented(word: str) -> str:
    """A folded word in the letters that CMUdict would write it with, as far as it has any."""
    if word.isascii():
        return word
    letters = unicodedata.normalize("NFD", word).translate(_PLAIN_LETTERS)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def parse_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
