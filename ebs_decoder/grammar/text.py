"""The lines and words of grammars and lexicons."""

import re
import unicodedata
from collections.abc import Iterator
from functools import partial

from .._base import text
from ..errors import GrammarError
from .limits import MAX_FILE_BYTES

_COMMENT = re.compile(r"^\s*;;.*|(?:^|(?<=\s))(?:#|//).*")


read_bytes = partial(text.read_bytes, error=GrammarError, limit=MAX_FILE_BYTES)
read_text = partial(text.read_text, error=GrammarError, limit=MAX_FILE_BYTES)


def content_lines(text: str, name: str) -> Iterator[tuple[str, str]]:
    """Yield ``(place, line)`` for each line that holds more than a comment or a spreadsheet's empty cells."""
    for number, line in enumerate(text.splitlines(), 1):
        line = _COMMENT.sub("", line).strip()
        if line.strip(",; \t"):
            yield f"{name}:{number}", line


def fold(word: str) -> str:
    """The one spelling of a word that may be typed in capitals, with curly quotes or in combining marks."""
    return unicodedata.normalize("NFKC", word).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def parse_number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None
