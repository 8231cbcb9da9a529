"""What a decoder returns. Times are seconds on the audio's clock; scores are natural logs, higher is better.

Details are worked out when first read, so a caller who wants only the text pays only for the text.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

from .errors import LatticeError
from .evidence import Evidence
from .explanation import Explanation, explain
from .landmarks import Landmark, find_landmarks
from .lattice import Lattice
from .search import Span, StatePath, Trellis

Status = Literal["ok", "no_match", "no_speech", "too_short", "error"]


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


class _Record:
    """Records are equal when they would print the same."""

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_dict() == other.to_dict()


@dataclass(frozen=True, eq=False)
class Segmentation(_Record):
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
class Hypothesis(Segmentation):
    """One sentence of the grammar."""

    text: str
    confidence: float  # that these words were said, and not something outside the grammar
    _word_confidences: list[float] = field(repr=False)
    _posterior: Callable[[], float] = field(repr=False)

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

    def to_dict(self) -> dict[str, Any]:
        details = super().to_dict()
        return {
            "text": self.text,
            "score": details.pop("score"),
            "posterior": round(self.posterior, 6),
            "confidence": round(self.confidence, 6),
            "words": [
                {**word._asdict(), "confidence": round(word.confidence, 6), "tags": list(word.tags)}
                for word in self.words
            ],
            **details,
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class Result(_Record):
    """What decoding and segmenting have in common."""

    audio: str | None  # the file's name; None for samples
    status: Status
    duration: float = 0.0
    error: str | None = None
    _evidence: Evidence | None = field(default=None, repr=False)
    _trellis: Trellis | None = field(default=None, repr=False)

    @property
    def paths(self) -> tuple[Segmentation, ...]:
        """The hypotheses or segmentations, best first."""
        raise NotImplementedError

    @cached_property
    def lattice(self) -> Lattice:
        """The paths within ``lattice_beam`` of the best."""
        if self._trellis is None or self._evidence is None:
            raise LatticeError(f"a result whose status is {self.status} has no lattice")
        return self._trellis.lattice(self._evidence.frame_step, self._evidence.first_frame)

    def to_dict(self) -> dict[str, Any]:
        """What ``--format json`` prints."""
        failure = {} if self.error is None else {"error": self.error}
        return {"audio": self.audio, "status": self.status, **failure, "duration": round(self.duration, 6)}


@dataclass(frozen=True, eq=False, kw_only=True)
class SegmentResult(Result):
    segmentations: tuple[Segmentation, ...] = ()

    @property
    def paths(self) -> tuple[Segmentation, ...]:
        return self.segmentations

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "segmentations": [path.to_dict() for path in self.segmentations]}


@dataclass(frozen=True, eq=False, kw_only=True)
class DecodeResult(Result):
    hypotheses: tuple[Hypothesis, ...] = ()
    competitor: StatePath | None = field(default=None, repr=False)  # the best path with no grammar

    @property
    def paths(self) -> tuple[Segmentation, ...]:
        return self.hypotheses

    @property
    def text(self) -> str | None:
        """The best sentence, or None unless the status is ``ok``."""
        return self.hypotheses[0].text if self.status == "ok" else None

    @cached_property
    def explanation(self) -> Explanation | None:
        """Which features spoke for the best hypothesis and against the runner-up. None without hypotheses."""
        if self._trellis is None or self._evidence is None or self.competitor is None:
            return None
        best, *rest = [hypothesis.path for hypothesis in self.hypotheses[:2]]
        rest = rest or self._trellis.n_best(2)[1:]
        return explain(best, rest[0] if rest else self.competitor, self._evidence, in_grammar=bool(rest))

    def to_dict(self, explain: bool = False) -> dict[str, Any]:
        record = {
            **super().to_dict(),
            "text": self.text,
            "hypotheses": [h.to_dict() for h in self.hypotheses],
        }
        if explain:
            record["explanation"] = self.explanation and asdict(self.explanation)
        return record
