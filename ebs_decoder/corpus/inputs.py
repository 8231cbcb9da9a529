"""From command-line arguments to the recordings of a batch."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .._base.files import StrPath
from ..audio import AUDIO_SUFFIXES
from ..errors import DataError, OptionError
from .folders import audio_files
from .kaldi import is_kaldi_folder, kaldi_inputs
from .records import Input
from .table import read_rows
from .text_files import locate, safe_stem


def expand_inputs(arguments: Iterable[StrPath]) -> list[Input]:
    """Files, folders, manifests (.tsv, .csv), Kaldi folders and .scp files, and "-", in order.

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
            elif is_kaldi_folder(path):
                inputs += kaldi_inputs(path / "wav.scp")
            elif os.path.isdir(path):
                inputs += _from_folder(path)
            elif path.suffix.lower() in (".tsv", ".csv"):
                inputs += _from_manifest(path)
            elif path.suffix.lower() == ".scp":
                inputs += kaldi_inputs(path)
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
            labels = locate(row.cells["labels"], path.parent) if row.cells.get("labels") else None
            yield Input(name, locate(name, path.parent), text=row.cells.get("text"), labels=labels)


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
