"""The one reader of the files that users type."""

import gzip
import zlib
from pathlib import Path

from ..errors import EbsError


def read_bytes(path: Path, error: type[EbsError], limit: int) -> bytes:
    """Up to ``limit`` bytes. A name ending in ``.gz`` is unpacked."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            data = file.read(limit + 1)
    except (OSError, EOFError, ValueError, zlib.error) as cause:
        raise error(f"{path}: {getattr(cause, 'strerror', None) or cause}") from None
    if len(data) > limit:
        raise error(f"{path}: the file passes the limit of {limit >> 20} MiB")
    return data


def read_text(path: Path, error: type[EbsError], limit: int, encoding: str = "UTF-8") -> str:
    """With no byte-order mark, and every line ending as a newline."""
    try:
        text = read_bytes(path, error, limit).decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise error(f"{path}: unknown encoding {encoding}; save the file as UTF-8") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise error(f"{path}: not {encoding} text; save the file as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")
