"""Reading Praat's TextGrids, in the long, short and chronological text forms.

To Praat, all three are a row of numbers and quoted strings, and anything between those is comment.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .._base.text import read_bytes, read_text
from ..errors import DataError
from .records import Label
from .text_files import MAX_TEXT_BYTES

_TOKEN = re.compile(
    r'"(?P<text>[^"]*(?:""[^"]*)*)"|![^\n]*|(?<![^\s=])(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)(?!\S)'
)


class Tier(NamedTuple):
    name: str
    intervals: list[Label]  # the empty ones too


def read_tiers(path: Path) -> list[Tier]:
    """The interval tiers. Point tiers are passed over."""
    head = read_bytes(path, DataError, MAX_TEXT_BYTES)[:12]
    if head == b"ooBinaryFile":
        raise DataError(f"{path}: this TextGrid is binary; save it from Praat as text")
    # Praat saves UTF-16 as soon as a label is not ASCII.
    encoding = "UTF-16" if head.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)) else "UTF-8"
    try:
        return _parse(_Values(read_text(path, DataError, MAX_TEXT_BYTES, encoding)))
    except (ValueError, OverflowError) as cause:
        raise DataError(f"{path}: not a readable TextGrid ({cause}); save it from Praat as text") from None


class _Values:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens: Iterator[re.Match[str]] = (token for token in _TOKEN.finditer(text) if token.lastgroup)
        self.next = next(self._tokens, None)

    def text(self) -> str:
        return self._take("text").replace('""', '"')

    def number(self) -> float:
        return float(self._take("number"))

    def _take(self, kind: str) -> Any:
        token, self.next = self.next, next(self._tokens, None)
        if token is None:
            raise ValueError("it is truncated")
        if token.lastgroup != kind:
            line = self._text.count("\n", 0, token.start()) + 1
            raise ValueError(
                f"line {line} has {token[0][:30]!r} where {'a number' if kind == 'number' else kind} belongs"
            )
        return token[kind]


def _parse(values: _Values) -> list[Tier]:
    kind = values.text() if values.next else ""
    chronological = kind.startswith("Praat chronological")
    if not chronological and not (kind.startswith("ooTextFile") and values.text() == "TextGrid"):
        raise ValueError("it lacks Praat's header")
    _, end = values.number(), values.number()
    tiers: list[Tier | None] = []
    for _ in range(int(values.number()) if values.next else 0):
        kind, name, _, _ = values.text(), values.text(), values.number(), values.number()
        tiers.append(Tier(name, []) if kind == "IntervalTier" else None)
        for _ in range(0 if chronological else int(values.number())):
            _read_entry(values, tiers[-1])
    while values.next:
        if not (chronological and 1 <= (number := int(values.number())) <= len(tiers)):
            raise ValueError("it holds more than its sizes say")
        _read_entry(values, tiers[number - 1])
    found = [tier for tier in tiers if tier]
    # This form states no sizes, so only its times can show a cut.
    if chronological and any(not tier.intervals or tier.intervals[-1].end < end - 0.01 for tier in found):
        raise ValueError("it is truncated")
    return found


def _read_entry(values: _Values, tier: Tier | None) -> None:
    start, end, label = values.number(), values.number() if tier else 0.0, values.text()
    if tier:
        tier.intervals.append(Label(label.strip(), start, end))
