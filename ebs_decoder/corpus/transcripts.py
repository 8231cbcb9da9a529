"""Recordings with their transcripts, for alignment: from a list, or from the files beside them."""

import math
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .._base.files import StrPath
from ..errors import DataError
from .inputs import expand_inputs
from .manifest import MANIFEST_NAMES
from .records import Input
from .text_files import read_lines
from .textgrid import read_tiers

TRANSCRIPT_SUFFIXES = (".lab", ".txt", ".textgrid")  # in order of preference
_NOT_SPEECH = re.compile(r"\b(phon(e|eme)s?|phn|classes|untranscribed|notes?|comments?)$", re.IGNORECASE)
_WORDS = re.compile(r"\bwords?$", re.IGNORECASE)
_TIMED = re.compile(r"\s*([0-9]+)\s+([0-9]{4,})\s+(.+)")


class Turn(NamedTuple):
    """What one speaker says between two times, in seconds."""

    text: str
    start: float = 0.0
    end: float = math.inf
    speaker: str | None = None


@dataclass(frozen=True, slots=True)
class Transcribed(Input):
    turns: tuple[Turn, ...] = ()  # in place of ``text``, from a TextGrid
    files: tuple[Path, ...] = ()  # its transcripts, which no result may replace


def transcribed_inputs(arguments: Iterable[StrPath | Input]) -> list[Transcribed]:
    """As `expand_inputs`. A folder stands for its manifest, if it has one.

    A recording that its list gives no text takes the transcript beside it. One with none keeps its place,
    with its problem.
    """
    listing = cache(_transcripts_by_name)
    found = []
    for argument in arguments:
        manifest = None if isinstance(argument, Input) else _manifest_in(argument)
        for entry in [argument] if isinstance(argument, Input) else expand_inputs([manifest or argument]):
            entry = Transcribed(**{field.name: getattr(entry, field.name) for field in fields(entry)})
            if not (entry.text or entry.turns or entry.problem):
                beside = listing(entry.path.parent) if entry.path and not entry.excerpt else {}
                entry = _with_file(entry, beside.get(entry.path.stem, []) if entry.path else [])
            found.append(replace(entry, files=(*entry.files, manifest)) if manifest else entry)
    return found


def read_transcript(path: Path) -> tuple[Turn, ...]:
    """A text file as one turn, or each labelled interval of a TextGrid, whose tiers are speakers."""
    turns = _read_textgrid(path) if path.suffix.lower() == ".textgrid" else [Turn(_read_plain(path))]
    if not any(turn.text for turn in turns):
        raise DataError(f"{path}: the transcript is empty")
    return tuple(turns)


def _manifest_in(folder: StrPath) -> Path | None:
    if not isinstance(folder, str | os.PathLike) or not os.path.isdir(folder):
        return None
    return next(filter(os.path.isfile, (Path(folder, name) for name in MANIFEST_NAMES)), None)


def _transcripts_by_name(folder: Path) -> dict[str, list[Path]]:
    files: dict[str, list[Path]] = {}
    paths = list(folder.glob("*.*"))
    for suffix in TRANSCRIPT_SUFFIXES:
        for path in sorted(path for path in paths if path.suffix.lower() == suffix):
            files.setdefault(path.stem, []).append(path)
    return files


def _with_file(entry: Transcribed, files: list[Path]) -> Transcribed:
    # A TextGrid beside a plainer transcript may well be an earlier result.
    kept = (*files[:1], *(path for path in files[1:] if path.suffix.lower() != ".textgrid"))
    try:
        if files:
            return replace(entry, turns=read_transcript(files[0]), files=kept)
        if entry.path and not os.path.exists(entry.path):
            raise DataError(f"{entry.path}: no such file or folder")
        raise DataError(
            f"{entry.name}: there is no transcript; give its text, or put a .lab, .txt or .TextGrid file "
            "of the same name beside it"
        )
    except DataError as error:
        return replace(entry, path=None, problem=str(error), files=kept)


def _read_plain(path: Path) -> str:
    lines = [line for _, line in read_lines(path)]
    # TIMIT's and HTK's lines start with two times.
    timed = [match[3] for match in map(_TIMED.fullmatch, lines) if match]
    starts_at_zero = bool(timed) and lines[0].split()[0] == "0"
    return " ".join(timed if len(timed) == len(lines) and starts_at_zero else lines).strip()


def _read_textgrid(path: Path) -> list[Turn]:
    tiers = [
        (name, said)
        for name, intervals in read_tiers(path)
        if (said := [span for span in intervals if span.label]) and not _NOT_SPEECH.search(name)
    ]
    utterances = [tier for tier in tiers if not _WORDS.search(tier[0])]
    if not utterances and len(tiers) == 1:  # the times of single words are what is wanted anew
        return [Turn(" ".join(span.label for span in tiers[0][1]))]
    tiers = utterances or tiers
    names = [name for name, _ in tiers]
    speakers = [name if names.count(name) == 1 else f"{name} {place}" for place, name in enumerate(names, 1)]
    return [
        Turn(text, start, end, speaker if len(tiers) > 1 else None)
        for speaker, (_, said) in zip(speakers, tiers, strict=True)
        for text, start, end in said
    ]
