"""A manifest's rows, from a table as editors and spreadsheets save it."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..audio import AUDIO_SUFFIXES
from ..errors import DataError
from .text_files import read_lines

_COLUMN_NAMES = {
    "audio": "audio audiofile audiopath audiofilepath wav wavpath wavfilename path filepath filename file",
    "speaker": "speaker speakerid spk spkid clientid",
    "text": "text transcript transcription sentence words word",
    "labels": "labels",
    "split": "split",
}
_SEPARATORS = "\t,;| "
_HEADER_SEARCH_LINES = 30
_MAX_CELL_LINES = 20


@dataclass(frozen=True, slots=True)
class Row:
    origin: str  # file:line
    cells: dict[str, str]  # by the keys of _COLUMN_NAMES; only the columns that the table has
    problem: str | None = None


def read_rows(path: Path) -> list[Row]:
    lines = read_lines(path)
    position, separator, header = _find_header(path, lines)
    columns = _columns(header)
    for column, index in columns.items():
        if sum(_plain(cell) == _plain(header[index]) for cell in header) > 1:
            raise DataError(f"{path}:{lines[position][0]}: two columns are named '{column}'; rename one")
    # Typed with spaces, a table is clear only if the transcript comes last and takes the rest of the line.
    limit = len(header) - 1 if columns.get("text") == len(header) - 1 else -1
    rows = []
    for number, line in _join_wrapped(lines[position + 1 :], separator):
        origin = f"{path}:{number}"
        try:
            cells = _split(line, separator, limit)
        except csv.Error:
            rows.append(
                Row(origin, {}, "unbalanced quotes; close the quoted cell, and double any quote within it")
            )
            continue
        is_comment = line.startswith(("#", "```")) and not any(cells[1:]) and not _names_audio(line)
        if not any(cells) or is_comment or cells[: len(header)] == header:
            continue
        named = {column: cells[index] if index < len(cells) else "" for column, index in columns.items()}
        problem = None
        if any(cells[len(header) :]):
            problem = f"{len(cells)} cells under {len(header)} columns; quote a cell that holds {separator!r}"
        elif not named["audio"]:
            problem = "the audio cell is empty"
        rows.append(Row(origin, named, problem))
    if not rows:
        raise DataError(f"{path}: no recordings are listed under the header")
    return rows


def _join_wrapped(lines: list[tuple[int, str]], separator: str) -> Iterator[tuple[int, str]]:
    """Rejoin quoted cells that hold line breaks, without letting a stray quote swallow other recordings."""
    opens_cell = re.compile(rf'(^|[{separator}])"([^"]|"")*$')
    index = 0
    while index < len(lines):
        number, line = lines[index]
        index += 1
        if line.count('"') % 2 and opens_cell.search(line):
            rest = [text for _, text in lines[index : index + _MAX_CELL_LINES]]
            count = next((n for n, text in enumerate(rest, 1) if text.count('"') % 2), 0)
            joined = " ".join([line, *rest[:count]])
            quoted = re.match(r'([^"]|"")*', joined[len(line) :])
            if quoted and not any(map(_names_audio, quoted[0].replace(separator, " ").split())):
                line, index = joined, index + count
        yield number, line


def _names_audio(cell: str) -> bool:
    return cell.strip().lower().endswith(AUDIO_SUFFIXES)


def _find_header(path: Path, lines: list[tuple[int, str]]) -> tuple[int, str, list[str]]:
    """The line and separator that give the most known column names."""
    best, most = None, 0
    for position, (_, line) in enumerate(lines[:_HEADER_SEARCH_LINES]):
        for separator in _SEPARATORS:
            try:
                cells = _split(line.lstrip("#"), separator)
            except csv.Error:
                continue
            columns = _columns(cells)
            is_prose = separator == " " and len(columns) < len(cells)
            if "audio" in columns and len(columns) > most and not is_prose:
                while not cells[-1]:
                    cells.pop()
                best, most = (position, separator, cells), len(columns)
    if best is None:
        raise DataError(
            f"{path}: no header row with an 'audio' column; begin with the line: audio,speaker,text"
        )
    return best


def _split(line: str, separator: str, limit: int = -1) -> list[str]:
    if separator == " ":
        return line.strip().split(maxsplit=limit)
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    try:
        tidy = re.sub(rf'" +(?=[{separator}]|$)', '"', line)
        cells = next(csv.reader([tidy], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        if separator != "\t":
            raise
        cells = line.split(separator)  # tab-separated files are often written with no quoting at all
    return [cell.strip() for cell in cells]


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _columns(header: list[str]) -> dict[str, int]:
    """Each known column's index. Where two names could serve, the first in ``_COLUMN_NAMES`` wins."""
    plain = [_plain(cell) for cell in header]
    found = {column: [n for n in names.split() if n in plain] for column, names in _COLUMN_NAMES.items()}
    return {column: plain.index(names[0]) for column, names in found.items() if names}
