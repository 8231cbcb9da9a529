"""A manifest: a table of recordings with their speakers, transcripts and labels."""

import os
from pathlib import Path

from .._base.files import StrPath
from ..errors import DataError
from .labels import LabelReader
from .records import Utterance
from .table import Row, read_rows
from .text_files import locate, raise_problems

MANIFEST_NAMES = ("manifest.tsv", "manifest.csv")


def read_manifest(path: StrPath, *, labels: bool = False, require_text: bool = False) -> list[Utterance]:
    """The rows, in order. One ``DataError`` names every bad row.

    ``labels`` loads phone labels for the recordings that have any. ``require_text`` refuses a table with no
    text column, which would otherwise read as recordings in which nothing is said.
    """
    path = Path(path)
    rows = read_rows(path)
    if require_text and not any("text" in row.cells for row in rows):
        raise DataError(f"{path}: there is no 'text' column; add one that holds the transcripts")
    reader = LabelReader(path.parent) if labels else None
    utterances, problems = [], []
    for row in rows:
        try:
            utterances.append(_utterance(row, path.parent, reader))
        except DataError as error:
            problems += [f"{row.origin}: {line}" for line in str(error).split("\n")]
    raise_problems(problems)
    return utterances


def _utterance(row: Row, folder: Path, reader: LabelReader | None) -> Utterance:
    if row.problem:
        raise DataError(row.problem)
    cells = row.cells
    audio = locate(cells["audio"], folder)
    if not os.path.isfile(audio):
        raise DataError(f"no such audio file: {audio} (paths are relative to the manifest)")
    phones = None
    if reader:
        phones = reader.read(audio, locate(cells["labels"], folder) if cells.get("labels") else None)
    speaker = cells.get("speaker") or cells["audio"]
    text = " ".join(cells.get("text", "").split())
    return Utterance(audio, speaker, text, phones, cells.get("split", "").lower() or None, row.origin)
