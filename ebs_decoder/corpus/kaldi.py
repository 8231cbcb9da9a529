"""Kaldi's data folders: ``wav.scp``, and beside it perhaps ``segments``, ``text`` and ``utt2spk``."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..audio import Excerpt
from ..errors import AudioError, DataError
from .labels import LabelReader
from .records import Input, Utterance
from .text_files import locate, raise_problems, read_lines

_Line = tuple[str, str, str]  # its file and number, its key, and the rest


def is_kaldi_folder(path: Path) -> bool:
    return os.path.isfile(path / "wav.scp")


def kaldi_inputs(scp: Path) -> list[Input]:
    """An input for each segment, or else for each recording, with its line of ``text`` if it has one."""
    texts = _read_keyed(scp.with_name("text"))
    return [replace(entry, text=texts.get(entry.name)) for entry in _listed(scp)]


def _listed(scp: Path) -> list[Input]:
    recordings = [_recording(line, scp.parent) for line in _lines(scp)]
    if not recordings:
        raise DataError(f"{scp}: no recordings are listed")
    segments = scp.with_name("segments")
    if not os.path.isfile(segments):
        return recordings
    by_key: dict[str, Input] = {}
    for recording in recordings:
        if by_key.setdefault(recording.name, recording) != recording:
            by_key[recording.name] = Input(
                recording.name, None, f"{scp}: two lines have the key {recording.name}"
            )
    lines = list(_lines(segments))
    if scp.name != "wav.scp":  # a share of the folder's recordings, or a list that merely lies there
        lines = [line for line in lines if line[2] and line[2].split()[0] in by_key]
        if not lines:
            return recordings
    if not lines:
        raise DataError(f"{segments}: no segments are listed; remove it to decode whole recordings")
    return [_segment(line, by_key) for line in lines]


def read_kaldi(scp: Path, labels: bool, require_text: bool) -> list[Utterance]:
    """One ``DataError`` names every bad line. Labels come from ``phones.ctm``, under the utterances' keys."""
    inputs = _listed(scp)
    texts, speakers = _read_keyed(scp.with_name("text")), _read_keyed(scp.with_name("utt2spk"))
    if require_text and not texts:
        raise DataError(f"{scp}: there is no 'text' file beside it; add one that holds the transcripts")
    reader = LabelReader(scp.parent)
    utterances, problems = [], []
    for entry in inputs:
        key, origin = entry.name, f"{scp}: {entry.name}"
        if entry.path is None or not os.path.isfile(entry.path):
            problems.append(entry.problem or f"{origin}: no such audio file: {entry.path}")
        elif texts and key not in texts:
            problems.append(f"{scp.with_name('text')}: there is no line for {key}")
        else:
            phones = reader.read_keyed(key) if labels else None
            text, speaker = " ".join(texts.get(key, "").split()), speakers.get(key) or key
            utterances.append(Utterance(entry.path, speaker, text, phones, None, origin, key, entry.excerpt))
    raise_problems(problems)
    return utterances


def _read_keyed(path: Path) -> dict[str, str]:
    """A file such as ``text``, or nothing where there is none."""
    values: dict[str, str] = {}
    for origin, key, value in _lines(path) if os.path.isfile(path) else ():
        if values.setdefault(key, value) != value:
            raise DataError(f"{origin}: an earlier line has the key {key} too")
    return values


def _lines(path: Path) -> Iterator[_Line]:
    for number, line in read_lines(path):
        key, *rest = line.split(maxsplit=1)
        if not key.startswith("#"):
            yield f"{path}:{number}", key, rest[0].strip() if rest else ""


def _recording(line: _Line, folder: Path) -> Input:
    origin, key, target = line
    if len(target) > 1 and target[0] == target[-1] and target[0] in "\"'":
        target = target[1:-1]
    if not target:
        problem = "expected a key and then a path"
    elif target.endswith("|") or target.startswith("|"):
        problem = "commands are never run; write the audio to a file and list its path"
    elif re.search(r"\.ark:\d+$", target):
        problem = "Kaldi archives are not read; extract the audio with wav-copy and list its path"
    else:
        # Kaldi reads from the working folder; a list that was moved with its audio works too.
        return Input(key, locate(target, Path(), folder))
    return Input(key, None, f"{origin}: {problem}")


def _segment(line: _Line, recordings: dict[str, Input]) -> Input:
    origin, key, rest = line
    try:
        name, *numbers = rest.split()
        start, end = (float(number.replace(",", ".")) for number in numbers[:2])
        (channel,) = map(int, numbers[2:]) if numbers[2:] else (None,)
    except ValueError:
        return Input(key, None, f"{origin}: expected 'utterance recording start end', in seconds")
    if name not in recordings:
        return Input(key, None, f"{origin}: wav.scp has no recording {name}")
    recording = replace(recordings[name], name=key)
    if recording.path is None:
        return recording
    try:
        return replace(recording, excerpt=Excerpt(recording.path, start, None if end == -1 else end, channel))
    except AudioError:
        return Input(key, None, f"{origin}: a segment cannot run from {start:g} s to {end:g} s")
