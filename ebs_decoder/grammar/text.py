"""Reading the text files that users type."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from ..errors import GrammarError
from .limits import MAX_FILE_BYTES

_COMMENT = re.compile(r"^\s*;;.*|(?:^|(?<=\s))(?:#|//).*")


def read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise GrammarError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise GrammarError(f"{path}: the file passes the limit of {MAX_FILE_BYTES >> 20} MiB")
    return data


def read_text(path: Path, encoding: str = "UTF-8") -> str:
    try:
        text = read_bytes(path).decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise GrammarError(f"{path}: unknown encoding {encoding}; save the file as UTF-8") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise GrammarError(f"{path}: not {encoding} text; save the file as UTF-8")
    return text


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
