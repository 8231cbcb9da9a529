"""Phone labels from TIMIT ``.phn``, CTM and Praat TextGrid files."""

import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, lru_cache
from pathlib import Path

from ..audio.sound_file import FileFrames
from ..errors import AudioError, DataError
from ..phonetics import TIMIT_CLOSURES, TIMIT_TO_ARPABET
from .records import Label
from .text_files import raise_problems, read_lines, safe_stem
from .textgrid import read_tiers

_SUFFIXES = (".phn", ".PHN", ".TextGrid", ".textgrid", ".TEXTGRID", ".ctm", ".CTM")
_SHARED_NAMES = ("phones.ctm", "phones.ctm.gz")
_PAUSES = {"", "sil", "sp", "<sil>", "!sil", "<eps>", "<s>", "</s>"}
_NOISES = {
    "spn",
    "nsn",
    "+spn+",
    "+nsn+",
    "<unk>",
    "[garbage]",
}  # neither a phone nor silence: left unlabelled
_TIMIT_ONLY = {"h#", "epi", *TIMIT_CLOSURES}
_OVERHANG = 0.1  # seconds by which labels may outlast their recording
_ROUNDING = 0.0101  # seconds of overlap that times written with two decimals can show

Placed = list[tuple[str, Label]]  # spans as written, each with its place in its file


class LabelReader:
    """Finds and reads recordings' labels. A CTM file that serves many recordings is read once."""

    def __init__(self, folder: Path) -> None:
        self._shared = next(filter(os.path.isfile, (folder / name for name in _SHARED_NAMES)), None)
        self._ctm = cache(_group_ctm)
        self._owners: dict[tuple[Path, str], Path] = {}

    def read(self, audio: Path, labels: Path | None = None) -> tuple[Label, ...] | None:
        """From ``labels``, or else a file beside the audio, or else the folder's shared CTM."""
        beside = (audio.parent / f"{audio.stem}{suffix}" for suffix in _SUFFIXES)
        labels = labels or next(filter(os.path.isfile, beside), None)
        if labels is None:
            placed = self._read_ctm(self._shared, audio) if self._shared else []
            return _normalise(placed) if placed else None
        suffix = Path(labels.name.lower().removesuffix(".gz")).suffix
        if suffix == ".phn":
            placed = _read_phn(labels, audio)
        elif suffix == ".textgrid":
            placed = _read_textgrid(labels)
        elif suffix == ".ctm":
            placed = self._read_ctm(labels, audio)
        else:
            raise DataError(f"{labels}: labels must be in a .phn, .ctm or .TextGrid file")
        if not placed:
            raise DataError(f"{labels}: holds no labels for '{audio.stem}'")
        return _normalise(placed)

    def read_keyed(self, key: str) -> tuple[Label, ...] | None:
        """From the folder's shared CTM, for a Kaldi utterance."""
        lines = self._ctm(self._shared).get(key) if self._shared else None
        return _normalise(_parse(self._shared, lines, _ctm_span)) if self._shared and lines else None

    def _read_ctm(self, path: Path, audio: Path) -> Placed:
        groups = self._ctm(path)
        # The last is how our own CTM files spell a name that holds spaces.
        key = next(filter(groups.__contains__, (audio.stem, audio.name, safe_stem(audio.stem))), audio.stem)
        if len(groups) == 1 and path != self._shared and path.name.startswith(f"{audio.stem}."):
            (lines,) = groups.values()
        else:
            lines = groups.get(key, [])
        owner = self._owners.setdefault((path, key), audio)
        if lines and owner != audio:
            raise DataError(f"{path}: '{key}' could mean {owner} or {audio}; rename one of them")
        return _parse(path, lines, _ctm_span)


def _records(path: Path) -> Iterator[tuple[int, str]]:
    return ((n, line) for n, line in read_lines(path) if not line.lstrip().startswith((";;", "#")))


def _group_ctm(path: Path) -> dict[str, list[tuple[int, str]]]:
    groups: dict[str, list[tuple[int, str]]] = {}
    for number, line in _records(path):
        name, *rest = line.split(maxsplit=1)
        if not rest:  # nobody would ask for this name, so the line would be lost in silence
            _parse(path, [(number, line)], _ctm_span)
        groups.setdefault(name, []).append((number, line))
    return groups


def _parse(path: Path, lines: list[tuple[int, str]], span: Callable[[list[str]], Label]) -> Placed:
    placed, problems = [], []
    name = str(path)
    for number, line in lines:
        try:
            placed.append((f"{name}:{number}", span(line.split())))
        except DataError as problem:
            problems.append(f"{name}:{number}: {problem}, not {line.strip()[:60]!r}")
    raise_problems(problems)
    return placed


def _ctm_span(fields: list[str]) -> Label:
    try:
        start, duration = (float(field.replace(",", ".")) for field in fields[2:4])
        return Label(fields[4], start, round(start + duration, 7))
    except (ValueError, IndexError):
        raise DataError("expected 'name channel start duration phone', in seconds") from None


def _read_phn(path: Path, audio: Path) -> Placed:
    try:
        with ExitStack() as stack:
            frames = FileFrames(audio, stack)
    except AudioError as error:
        raise DataError(f"{audio}: {error}") from None
    rate, duration = frames.rate, frames.stated_frames / frames.rate or math.inf

    def span(fields: list[str]) -> Label:
        if len(fields) != 3 or not all(re.fullmatch(r"[0-9]{1,12}", field) for field in fields[:2]):
            raise DataError("expected 'start end phone', in whole samples")
        return Label(fields[2], int(fields[0]) / rate, int(fields[1]) / rate)

    placed = _parse(path, list(_records(path)), span)
    end = max((span.end for _, span in placed), default=0)
    if end > duration + _OVERHANG:
        raise DataError(
            f"{path}: runs to {end:.2f} s, past the recording's end at {duration:.2f} s; "
            f"its times must count samples at the recording's {rate} Hz"
        )
    return placed


def _read_textgrid(path: Path) -> Placed:
    tiers = read_tiers(path)
    chosen = [tier for tier in tiers if re.search(r"\b(phon(e|eme)?s?|phn)$", tier.name.lower())] or tiers
    if len(chosen) != 1:
        raise DataError(f"{path}: name one interval tier 'phones'; it has {[tier.name for tier in tiers]}")
    return [(f"{path}: interval {number}", span) for number, span in enumerate(chosen[0].intervals, 1)]


@lru_cache(maxsize=1024)
def _bare(label: str) -> str:
    """Lower case, without a stress digit or Kaldi's word-position suffix."""
    return re.sub(r"(?<=[a-z])[012]?(_[beis])?$", "", label.lower())


def _normalise(placed: Placed) -> tuple[Label, ...]:
    is_timit = any(_bare(span.label) in _TIMIT_ONLY for _, span in placed)
    spans: list[Label] = []
    problems = []
    reached = 0.0
    for place, (written, start, end) in sorted(placed, key=lambda item: item[1][1:]):
        name = _bare(written)
        if not 0 <= start <= end < math.inf:
            problems.append(f"{place}: cannot run from {start} s to {end} s")
        elif start < reached - _ROUNDING:
            problems.append(f"{place}: starts at {start} s, before the last label's end at {reached} s")
        elif name not in TIMIT_TO_ARPABET and name not in _PAUSES and name not in _NOISES:
            problems.append(f"{place}: {written!r} is not an ARPAbet or TIMIT phone")
        elif end > reached:
            name = "pau" if name in _PAUSES else name
            label = None if name in _NOISES else name if is_timit else TIMIT_TO_ARPABET[name]
            if label and end > start:
                spans.append(Label(label, max(start, reached), end))
            reached = end
    raise_problems(problems)
    return tuple(spans)
