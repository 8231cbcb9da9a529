"""A transcript on a recording's clock, with the places where the two differ."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from ..grammar.lexicon import Guess, Lexicon
from ..graphs.phone_graph import NONE
from ..lattice import Lattice
from ..phonetics import CLASSES, GARBAGE
from .evidence import Evidence
from .explanation import Explanation
from .hypotheses import Hypothesis, Segment
from .records import DecodeResult


class Mismatch(NamedTuple):
    """Speech that the transcript lacks, or words of it that nobody says. Those take no time."""

    kind: Literal["untranscribed", "unspoken"]
    start: float
    end: float
    text: str = ""  # the unspoken words, as typed

    def __str__(self) -> str:
        if self.kind == "untranscribed":
            return f"untranscribed speech from {self.start:.2f} to {self.end:.2f} s"
        words = self.text.split()
        shown = self.text if len(words) <= 12 else " ".join([*words[:6], "...", *words[-5:]])
        return (
            f'{len(words):,} unspoken word{"s" * (len(words) > 1)} not found at {self.start:.2f} s: "{shown}"'
        )


@dataclass(eq=False, slots=True, kw_only=True)
class Retimed(Evidence):
    """Evidence whose frames have been stretched to put one path's boundaries in better places."""

    times: np.ndarray  # (frames + 1,)

    def time(self, frame: float) -> float:
        whole = int(frame)
        if whole == frame:
            return self.times.item(whole)
        return round(
            self.times.item(whole) + (frame - whole) * (self.times.item(whole + 1) - self.times.item(whole)),
            6,
        )


@dataclass(frozen=True, eq=False)
class Alignment(Hypothesis):
    """One speaker's words. ``text`` and ``words`` hold those that were found."""

    _evidence: Retimed = field(repr=False)
    speaker: str | None
    mismatches: tuple[Mismatch, ...]
    _stress: Lexicon | None = field(repr=False)

    @cached_property
    def segments(self) -> tuple[Segment, ...]:
        """Broad classes, with equal neighbours merged. Where any sound may stand, there are none."""
        pieces = self.path.pieces
        labels = np.where(pieces["phone"] == self.path.symbols.phones.index(GARBAGE), NONE, pieces["label"])
        return self._runs(np.flatnonzero(np.diff(labels, prepend=NONE - 1)), labels, CLASSES)

    @cached_property
    def phones(self) -> tuple[Segment, ...]:
        pieces = self.path.pieces
        phones = list(self._runs(np.flatnonzero(pieces["first"]), pieces["phone"], self.path.symbols.phones))
        if self._stress is not None:
            starts = np.array([phone.start for phone in phones])
            for word in self.words:
                own = slice(*starts.searchsorted([word.start, word.end]))
                marked = self._stress.stressed(word.word, [phone.label for phone in phones[own]])
                phones[own] = [
                    phone._replace(label=label) for phone, label in zip(phones[own], marked, strict=True)
                ]
        return tuple(phones)

    def _runs(self, firsts: np.ndarray, labels: np.ndarray, names: tuple[str, ...]) -> tuple[Segment, ...]:
        """A segment from each of the pieces ``firsts`` to the next, if it has a label and takes any time."""
        times = self._evidence.times[np.append(self.path.pieces["start"][firsts], -1)].tolist()
        runs = zip(labels[firsts].tolist(), times, times[1:], strict=False)
        return tuple(
            [Segment(names[label], start, end) for label, start, end in runs if label != NONE and end > start]
        )

    def to_dict(self) -> dict[str, Any]:
        found = self.mismatches
        return {
            **({} if self.speaker is None else {"speaker": self.speaker}),
            **super().to_dict(),
            "untranscribed": [{"start": m.start, "end": m.end} for m in found if m.kind == "untranscribed"],
            "unspoken": [{"text": m.text, "time": m.start} for m in found if m.kind == "unspoken"],
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class AlignResult(DecodeResult):
    """It has one hypothesis for each speaker."""

    hypotheses: tuple[Alignment, ...] = ()
    fit: float = 0.0  # 1 if the words match every frame as well as any sound does, and 0 if they are no help
    guesses: tuple[Guess, ...] = ()
    _decode: Callable[[], DecodeResult] | None = field(default=None, repr=False)

    @property
    def mismatches(self) -> tuple[Mismatch, ...]:
        """Of all speakers, in time order."""
        found = (mismatch for hypothesis in self.hypotheses for mismatch in hypothesis.mismatches)
        return tuple(sorted(found, key=lambda mismatch: (mismatch.start, mismatch.end)))

    def beside(self, other: "AlignResult") -> "AlignResult":
        """With the speakers of another channel too."""
        times = [time for time in (self.start, self.end, other.start, other.end) if time is not None]
        return replace(
            self, hypotheses=self.hypotheses + other.hypotheses, fit=min(self.fit, other.fit),
            guesses=tuple(dict.fromkeys(self.guesses + other.guesses)),
            start=min(times, default=None), end=max(times, default=None),
        )  # fmt: skip

    @cached_property
    def _decoded(self) -> DecodeResult:
        """Alignment goes a window at a time, so a lattice takes one more search, under the found words."""
        return self._decode() if self._decode else DecodeResult(audio=self.audio, status=self.status)

    @cached_property
    def lattice(self) -> Lattice:
        return self._decoded.lattice

    @cached_property
    def explanation(self) -> Explanation | None:
        return self._decoded.explanation

    def to_dict(self, explain: bool = False) -> dict[str, Any]:
        guesses = [{"word": guess.word, "phones": guess.phones} for guess in self.guesses]
        return {**super().to_dict(explain), "fit": round(self.fit, 4), "guesses": guesses}
