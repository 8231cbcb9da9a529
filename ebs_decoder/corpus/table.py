"""A manifest's rows, from a table as editors and spreadsheets save it."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..audio import AUDIO_SUFFIXES
from ..errors import DataError
from .text_files import MAX_TEXT_BYTES, read_lines

_COLUMN_NAMES = {
    "audio": "audio audiofile audiopath audiofilepath wav wavpath wavfilename path filepath filename file",
    "speaker": "speaker speakerid spk spkid clientid",
    "text": "text transcript transcription sentence words word",
    "labels": "labels",
    "split": "split",
}
_SEPARATORS = "\t,;| "
_HEADER_SEARCH_LINES = 30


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
    for number, cells in _split(lines[position + 1 :], separator, limit):
        origin = f"{path}:{number}"
        if any("\n" in cell and _names_audio(cell) for cell in cells):  # it has run on into other rows
            rows.append(Row(origin, {}, "unbalanced quotes; close the cell, and double any quote within it"))
            continue
        is_comment = cells[0].startswith(("#", "```")) and not any(cells[1:]) and not _names_audio(cells[0])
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


def _split(lines: list[tuple[int, str]], separator: str, limit: int = -1) -> Iterator[tuple[int, list[str]]]:
    """Each row's cells, with its first line's number."""
    if separator == " ":
        yield from ((number, line.strip().split(maxsplit=limit)) for number, line in lines)
    elif separator == "\t":  # corpora such as Common Voice leave a transcript's own quotes bare
        yield from (
            (number, [_unquoted(cell.strip()) for cell in line.split("\t")]) for number, line in lines
        )
    else:
        csv.field_size_limit(MAX_TEXT_BYTES)  # an hour's transcript is one cell
        reader = csv.reader((f"{line}\n" for _, line in lines), delimiter=separator, skipinitialspace=True)
        first = 0
        for cells in reader:
            yield lines[first][0], [cell.strip() for cell in cells]
            first = reader.line_num


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"').strip() if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _names_audio(cell: str) -> bool:
    return any(word.endswith(AUDIO_SUFFIXES) for word in re.split(r'[\s,;|"]', cell.lower()))


def _find_header(path: Path, lines: list[tuple[int, str]]) -> tuple[int, str, list[str]]:
    """The line and separator that give the most known column names."""
    best, most = None, 0
    for position, (_, line) in enumerate(lines[:_HEADER_SEARCH_LINES]):
        for separator in _SEPARATORS:
            ((_, cells),) = _split([(0, line.lstrip("#") or "#")], separator)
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


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _columns(header: list[str]) -> dict[str, int]:
    """Each known column's index. Where two names could serve, the first in ``_COLUMN_NAMES`` wins."""
    plain = [_plain(cell) for cell in header]
    found = {column: [n for n in names.split() if n in plain] for column, names in _COLUMN_NAMES.items()}
    return {column: plain.index(names[0]) for column, names in found.items() if names}
