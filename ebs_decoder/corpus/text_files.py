"""Reading the text files of a corpus, and reporting all their faults at once."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from .._base.text import read_text
from ..errors import DataError

MAX_TEXT_BYTES = 1 << 29
_MAX_STEM_BYTES = 180
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def read_lines(path: Path) -> list[tuple[int, str]]:
    """The lines that are not blank, with their numbers. A name ending in ``.gz`` is unpacked."""
    text = read_text(path, DataError, MAX_TEXT_BYTES)
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def locate(name: str, *folders: Path) -> Path:
    """A listed path within the first folder that has it, or else within the first. It may be from Windows."""
    spellings = dict.fromkeys((os.path.expanduser(name), name.replace("\\", "/")))
    candidates = [folder / spelling for folder in folders for spelling in spellings]
    return next(filter(os.path.exists, candidates), candidates[0])


def safe_stem(name: str) -> str:
    """A name as one field of a CTM, or as a file's stem on any system."""
    name = re.sub(r"[^\w.+-]", "_", unicodedata.normalize("NFC", name))
    name = name.encode()[-_MAX_STEM_BYTES:].decode(errors="ignore").lstrip(".-").rstrip(".")
    return f"_{name}" if not name or _WINDOWS_DEVICE.match(name) else name


def raise_problems(problems: Iterable[str]) -> None:
    """Raise one error with a line for each problem, if there is any."""
    lines = list(dict.fromkeys(line for problem in problems for line in problem.split("\n")))
    if lines:
        raise DataError("\n".join(lines))
