"""What a corpus is made of."""

import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from ..audio import Audio, Excerpt, load_audio
from ..errors import AudioError

_WORD = re.compile(r"\w+(?:['.-]\w+)*")


class Label(NamedTuple):
    label: str
    start: float  # seconds
    end: float


class _Placed:
    """Where something lies in its recording, in seconds."""

    __slots__ = ()
    excerpt: Excerpt | None

    @property
    def start(self) -> float:
        return self.excerpt.start if self.excerpt else 0.0

    @property
    def end(self) -> float | None:
        """None for the recording's end."""
        return self.excerpt.end if self.excerpt else None


@dataclass(frozen=True, slots=True)
class Utterance(_Placed):
    """A recording and what is known about it."""

    audio: Path
    speaker: str  # the recording's own name where no speaker is given
    text: str
    #: In time order, not overlapping, perhaps with unlabelled gaps. All of ``phonetics.PHONES``, or all TIMIT
    #: phones in lower case. None where there are no labels or they were not asked for.
    phones: tuple[Label, ...] | None = None
    split: str | None = None  # "train" or "test", where the corpus says so
    origin: str = ""  # the manifest's file and line, for messages
    key: str | None = None  # its name in a Kaldi folder
    excerpt: Excerpt | None = None  # where it is only part of the recording

    @property
    def name(self) -> str:
        return self.key or str(self.audio)

    @property
    def source(self) -> Path | Excerpt:
        """What to read the samples from."""
        return self.excerpt or self.audio

    @property
    def words(self) -> tuple[str, ...]:
        """The transcript in lower case, without the punctuation around words."""
        return tuple(_WORD.findall(self.text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")))


@dataclass(frozen=True, slots=True)
class Input(_Placed):
    """One entry of a batch. A bad one keeps its place and fails when it is loaded."""

    name: str  # for results: the path as given or listed, or a Kaldi key
    path: Path | None  # None for standard input, and where there is a problem
    problem: str | None = None
    excerpt: Excerpt | None = None  # where it is only part of the recording
    text: str | None = None  # the transcript, where its list has one
    labels: Path | None = None  # the label file that its manifest names
    stem: str | None = None  # of its output files, once a batch has chosen it

    @classmethod
    def of(cls, utterance: Utterance) -> "Input":
        return cls(utterance.name, utterance.audio, excerpt=utterance.excerpt, text=utterance.text)

    @property
    def is_stdin(self) -> bool:
        """Such an input can be loaded only once, and only in the process that was started with it."""
        return self.path is None and self.problem is None

    @property
    def source(self) -> Path | Excerpt | IO[bytes]:
        """What to read the samples from."""
        if self.problem:
            raise AudioError(self.problem)
        if self.path is None and (sys.stdin is None or sys.stdin.isatty()):
            raise AudioError("'-' reads a recording from standard input, but nothing is piped in")
        return self.excerpt or self.path or sys.stdin.buffer

    def load(self, channel: int | None = None) -> Audio:
        return load_audio(self.source, channel=channel)
