"""What a corpus is made of."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

_WORD = re.compile(r"\w+(?:['.-]\w+)*")


class Label(NamedTuple):
    label: str
    start: float  # seconds
    end: float


@dataclass(frozen=True, slots=True)
class Utterance:
    """A recording and what is known about it."""

    audio: Path
    speaker: str  # the recording's own name where no speaker is given
    text: str
    #: In time order, not overlapping, perhaps with unlabelled gaps. All of ``phonetics.PHONES``, or all TIMIT
    #: phones in lower case. None where there are no labels or they were not asked for.
    phones: tuple[Label, ...] | None = None
    split: str | None = None  # "train" or "test", where the corpus says so
    origin: str = ""  # the manifest's file and line, for messages

    @property
    def words(self) -> tuple[str, ...]:
        """The transcript in lower case, without the punctuation around words."""
        return tuple(_WORD.findall(self.text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")))
