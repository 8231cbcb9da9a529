"""From command-line arguments to the recordings of a batch."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._base.files import StrPath
from ..audio import AUDIO_SUFFIXES, Audio, load_audio
from ..errors import AudioError, DataError, OptionError
from .folders import audio_files
from .table import read_rows
from .text_files import locate, read_lines, safe_stem


@dataclass(frozen=True, slots=True)
class Input:
    """One entry of a batch. A bad one keeps its place and fails when it is loaded."""

    name: str  # for results: the path as given or listed, or a wav.scp key
    path: Path | None  # None for standard input, and where there is a problem
    problem: str | None = None

    @property
    def is_stdin(self) -> bool:
        """Such an input can be loaded only once, and only in the process that was started with it."""
        return self.path is None and self.problem is None

    def load(self, channel: int | None = None) -> Audio:
        if self.problem:
            raise AudioError(self.problem)
        if self.path is None and (sys.stdin is None or sys.stdin.isatty()):
            raise AudioError("'-' reads a recording from standard input, but nothing is piped in")
        return load_audio(self.path or sys.stdin.buffer, channel=channel)


def expand_inputs(arguments: Iterable[StrPath]) -> list[Input]:
    """Files, folders, manifests (.tsv, .csv), Kaldi .scp files and "-", in order.

    One that cannot be read keeps its place, with its problem.
    """
    inputs = []
    for argument in arguments:
        if not isinstance(argument, str | os.PathLike):
            raise OptionError(f"a batch takes paths, not {type(argument).__name__}; use Decoder.decode")
        name = os.fspath(argument)
        path = Path(name)
        try:
            if name == "-":
                inputs.append(Input(name, None))
            elif not name:
                raise DataError("an input's name is empty")
            elif os.path.isdir(path):
                inputs += _from_folder(path)
            elif path.suffix.lower() in (".tsv", ".csv"):
                inputs += _from_manifest(path)
            elif path.suffix.lower() == ".scp":
                inputs += _from_scp(path)
            else:
                inputs.append(Input(name, path))
        except DataError as error:
            inputs.append(Input(name, None, str(error)))
    return inputs


def _from_folder(folder: Path) -> list[Input]:
    errors: list[OSError] = []
    inputs = [Input(str(path), path) for path in sorted(audio_files(folder, errors.append))]
    inputs += [Input(error.filename, None, f"{error.filename}: {error.strerror}") for error in errors]
    if not inputs:
        raise DataError(f"{folder}: no audio files (.wav, .flac, .mp3 and so on) in this folder")
    return inputs


def _from_manifest(path: Path) -> Iterator[Input]:
    for row in read_rows(path):
        name = row.cells.get("audio") or row.origin
        if row.problem:
            yield Input(name, None, f"{row.origin}: {row.problem}")
        else:
            yield Input(name, locate(name, path.parent))


def _from_scp(path: Path) -> Iterator[Input]:
    lines = [(number, line) for number, line in read_lines(path) if not line.lstrip().startswith("#")]
    if not lines:
        raise DataError(f"{path}: no recordings are listed")
    for number, line in lines:
        key, *rest = line.split(maxsplit=1)
        target = rest[0].strip() if rest else ""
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
            yield Input(key, locate(target, Path(), path.parent))
            continue
        yield Input(key, None, f"{path}:{number}: {problem}")


def output_stems(inputs: Sequence[Input]) -> list[str]:
    """A file stem for each input: no folders or spaces, and distinct even where letter case is ignored.

    Namesakes get as many of their folders' names as tell them apart, and then a number.
    """
    parts = [_name_parts(entry) for entry in inputs]
    stems = [safe_stem(names[-1]) for names in parts]
    namesakes: dict[str, list[int]] = {}
    for index, stem in enumerate(stems):
        namesakes.setdefault(stem.casefold(), []).append(index)
    for group in namesakes.values():
        distinct = len({parts[index] for index in group})
        depth = 1
        while len({parts[index][-depth:] for index in group}) < distinct:
            depth += 1
        for index in group:
            stems[index] = safe_stem("_".join(parts[index][-depth:]))
    return _numbered(stems)


def _name_parts(entry: Input) -> tuple[str, ...]:
    *folders, name = ("stdin" if entry.is_stdin else entry.name).replace("\\", "/").split("/")
    if name.lower().endswith(AUDIO_SUFFIXES):
        name = name.rpartition(".")[0]
    return (*(folder for folder in folders if folder.strip(".")), name)


def _numbered(stems: list[str]) -> list[str]:
    taken = {stem.casefold() for stem in stems}
    uses: Counter[str] = Counter()
    result = []
    for stem in stems:
        key = stem.casefold()
        uses[key] += 1
        if uses[key] > 1:
            while f"{key}-{uses[key]}" in taken:
                uses[key] += 1
            stem = f"{stem}-{uses[key]}"
            taken.add(stem.casefold())
        result.append(stem)
    return result
