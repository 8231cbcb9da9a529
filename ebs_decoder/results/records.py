"""All that was found in one recording."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Literal

from ..errors import LatticeError
from ..lattice import Lattice
from ..search import StatePath, Trellis
from .evidence import Evidence
from .explanation import Explanation, explain
from .hypotheses import Hypothesis, Record, Segmentation

Status = Literal["ok", "no_match", "no_speech", "too_short", "error"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Result(Record):
    """What decoding, segmenting and spotting have in common."""

    audio: str | None  # the file's name; None for samples
    status: Status
    duration: float = 0.0
    error: str | None = None
    _evidence: Evidence | None = field(default=None, repr=False)
    _trellis: Trellis | None = field(default=None, repr=False)

    @property
    def paths(self) -> tuple[Segmentation, ...]:
        """The hypotheses or segmentations, best first."""
        return ()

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
    start: float | None = None  # of the words, or without a match of the speech; None after an error
    end: float | None = None
    _compete: Callable[[], StatePath] | None = field(default=None, repr=False)

    @property
    def paths(self) -> tuple[Segmentation, ...]:
        return self.hypotheses

    @property
    def text(self) -> str | None:
        """The best sentence, or None unless the status is ``ok``."""
        return self.hypotheses[0].text if self.status == "ok" else None

    @cached_property
    def competitor(self) -> StatePath | None:
        """The best path with no grammar. None without hypotheses."""
        return None if self._compete is None else self._compete()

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
            "start": self.start,
            "end": self.end,
            "text": self.text,
            "hypotheses": [h.to_dict() for h in self.hypotheses],
        }
        if explain:
            record["explanation"] = self.explanation and asdict(self.explanation)
        return record
