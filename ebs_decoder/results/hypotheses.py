"""One path through a recording, with its words, phones and classes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ..phonetics import GARBAGE
from ..search import Span, StatePath
from .evidence import Evidence
from .landmarks import Landmark, find_landmarks

Meaning = tuple[Any, dict[str, Any]]  # a value, and slots


class Segment(NamedTuple):
    """A stretch of one class, or of one phone."""

    label: str
    start: float
    end: float


class Word(NamedTuple):
    word: str
    start: float
    end: float
    confidence: float
    tags: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {**self._asdict(), "confidence": round(self.confidence, 6), "tags": list(self.tags)}


class Record:
    """Records are equal when they would print the same."""

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_dict() == other.to_dict()


class Sentence(Record):
    """Words that the grammar's rules give a meaning to."""

    _interpret: Callable[[], Meaning]

    @cached_property
    def _meaning(self) -> Meaning:
        return self._interpret()

    @property
    def value(self) -> Any:
        """The root rule's value: what its tags give, or else its words."""
        return self._meaning[0]

    @property
    def slots(self) -> dict[str, Any]:
        """The value of each rule that the sentence went through, by the rule's name."""
        return self._meaning[1]


@dataclass(frozen=True, eq=False)
class Segmentation(Record):
    """One path through the frames. ``path`` gives the same in frames, with the unit of each."""

    score: float
    path: StatePath = field(repr=False)
    _evidence: Evidence = field(repr=False)

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        """Broad classes, with equal neighbours merged."""
        return self._timed(self.path.class_spans())

    @cached_property
    def phones(self) -> tuple[Segment, ...]:
        """Empty where the path is spelled in classes."""
        return self._timed(self.path.phone_spans())

    @cached_property
    def landmarks(self) -> tuple[Landmark, ...]:
        return find_landmarks(self.path, self._evidence)

    def to_dict(self) -> dict[str, Any]:
        return {
            "score": round(self.score, 4),
            "segments": [segment._asdict() for segment in self.segments],
            "phones": [phone._asdict() for phone in self.phones],
            "landmarks": [
                {"kind": mark.kind, "time": mark.time, "phone": mark.phone, "features": mark.features}
                for mark in self.landmarks
            ],
        }

    def _timed(self, spans: list[Span]) -> tuple[Segment, ...]:
        time = self._evidence.time
        return tuple([Segment(label, time(start), time(end)) for label, start, end in spans])


@dataclass(frozen=True, eq=False)
class Hypothesis(Segmentation, Sentence):
    """One sentence of the grammar."""

    text: str
    confidence: float  # that these words were said, and not something outside the grammar
    _word_confidences: list[float] = field(repr=False)
    _posterior: Callable[[], float] = field(repr=False)
    _interpret: Callable[[], Meaning] = field(repr=False)

    @cached_property
    def posterior(self) -> float:
        """This sentence's share among the grammar's sentences."""
        return self._posterior()

    @cached_property
    def words(self) -> tuple[Word, ...]:
        time = self._evidence.time
        return tuple(
            Word(word, time(start), time(end), confidence, tags)
            for (word, tags, start, end), confidence in zip(
                self.path.word_spans(), self._word_confidences, strict=True
            )
        )

    @cached_property
    def fillers(self) -> tuple[Segment, ...]:
        """The stretches of other speech or sound that were passed over."""
        pieces, phones = self.path.pieces, self.path.symbols.phones
        if GARBAGE not in phones:
            return ()
        passed = pieces[pieces["pause"] & (pieces["phone"] == phones.index(GARBAGE))]
        return self._timed([Span(GARBAGE, start, end) for start, end in passed[["start", "end"]].tolist()])

    def to_dict(self) -> dict[str, Any]:
        details = super().to_dict()
        return {
            "text": self.text,
            "score": details.pop("score"),
            "posterior": round(self.posterior, 6),
            "confidence": round(self.confidence, 6),
            "value": self.value,
            "slots": self.slots,
            "words": [word.to_dict() for word in self.words],
            "fillers": [{"start": start, "end": end} for _, start, end in self.fillers],
            **details,
        }
