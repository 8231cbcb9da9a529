"""What spotting finds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from .hypotheses import Meaning, Sentence, Word
from .records import Result


@dataclass(frozen=True, eq=False)
class Detection(Sentence):
    """One occurrence of a phrase, or of a sentence of the grammar."""

    text: str
    start: float
    end: float
    confidence: float
    words: tuple[Word, ...]
    _interpret: Callable[[], Meaning] = field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "start": self.start,
            "end": self.end,
            "confidence": round(self.confidence, 6),
            "words": [word.to_dict() for word in self.words],
            "value": self.value,
            "slots": self.slots,
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class SpotResult(Result):
    """The status is ``ok`` if anything was found, and otherwise ``no_match``."""

    detections: tuple[Detection, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "detections": [found.to_dict() for found in self.detections]}
