"""Tables for R, pandas and spreadsheets: one row for each word, phone, class, landmark or frame."""

import csv
import io
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import islice
from operator import itemgetter
from typing import Literal, get_args

from ..errors import OptionError
from ..results import Alignment, AlignResult, Result, Segmentation, SegmentResult, SpotResult
from ..results.evidence import Evidence
from .tiers import accepted_paths, in_passing, intervals, mismatches

Table = Literal["words", "phones", "classes", "landmarks", "frames"]
TABLES: tuple[Table, ...] = get_args(Table)
Row = Sequence[str | float | None]

_TIMES = ("start", "end", "duration")
_COLUMNS = {
    "words": ("word", *_TIMES, "confidence"),
    "phones": ("phone", *_TIMES, "word"),
    "classes": ("class", *_TIMES, "word"),
    "landmarks": ("landmark", "time", "phone", "word"),
}
_FORMULA_STARTS = ("=", "+", "-", "@")
_ROWS_A_PIECE = 1000


def to_csv(result: Result, tier: Table | None = None) -> str:
    """One table: by default the words, or the classes of a segmentation. The first line names the columns."""
    return "".join(csv_pieces(result, tier))


def csv_pieces(result: Result, tier: Table | None = None) -> Iterator[str]:
    """`to_csv` in pieces. The first is the header, and there are none if the columns cannot be known."""
    tier = tier or ("classes" if isinstance(result, SegmentResult) else "words")
    if tier not in TABLES:
        raise OptionError(f"tier must be one of {', '.join(TABLES)}, not {tier!r}")
    evidence = result._evidence
    if isinstance(result, SpotResult):
        if tier != "words":
            raise OptionError(f"spotting keeps words alone, and no {tier}; use ebs decode or ebs segment")
        yield from _table(result, ("text", *_TIMES, "confidence"), _detections(result))
    elif tier == "frames":
        yield from _frames(result, evidence) if evidence else ()
    elif tier != "landmarks" or evidence:
        features = _feature_names(evidence) if tier == "landmarks" and evidence else ()
        columns = ("speaker" if isinstance(result, AlignResult) else "rank", *_COLUMNS[tier], *features)
        yield from _table(result, columns, _path_rows(result, tier, features))


def _table(result: Result, columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """Rows start with a status, and may end early. A recording with none gets one, for its status."""
    name, blanks = _as_text(result.audio or ""), [None] * (len(columns) + 1)
    yield _lines([("audio", "status", *columns)])
    whole = ((name, *row, *blanks[len(row) :]) for row in rows)
    yield _lines(islice(whole, _ROWS_A_PIECE)) or _lines([(name, result.status, *blanks[1:])])
    while piece := _lines(islice(whole, _ROWS_A_PIECE)):
        yield piece


def _detections(result: SpotResult) -> Iterator[Row]:
    for found in result.detections:
        yield result.status, _as_text(found.text), *_times(found.start, found.end), round(found.confidence, 4)


def _path_rows(result: Result, tier: Table, features: Sequence[str]) -> Iterator[Row]:
    for rank, path in enumerate(in_passing(accepted_paths(result)), 1):
        whose = _as_text(path.speaker or "") if isinstance(path, Alignment) else rank
        rows = ((result.status, whose, *row) for row in _rows(path, tier, features))
        marks = [
            (
                kind,
                whose,
                _as_text(text) if tier == "words" else None,
                *_times(start, end)[: 1 if tier == "landmarks" else 3],
            )
            for kind, start, end, text in mismatches(path)
        ]
        yield from merge(marks, rows, key=itemgetter(3))


def _rows(path: Segmentation, tier: Table, features: Sequence[str]) -> Iterator[Row]:
    words = intervals(path, "words")
    starts = [word.start for word in words]

    def word_at(time: float) -> str | None:
        place = bisect_right(starts, time) - 1
        return _as_text(words[place].label) if place >= 0 and time < words[place].end else None

    if tier == "words":
        for label, start, end, confidence in words:
            yield _as_text(label), *_times(start, end), confidence and round(confidence, 4)
    elif tier == "phones" or tier == "classes":
        for label, start, end, _ in intervals(path, tier):
            yield _as_text(label), *_times(start, end), word_at((start + end) / 2)
    else:
        for mark in path.landmarks:
            inside = mark.time - 1e-7 * mark.kind.endswith("offset")
            yield mark.kind, mark.time, mark.phone, word_at(inside), *map(mark.features.get, features)


def _feature_names(evidence: Evidence) -> tuple[str, ...]:
    paths = evidence.hierarchy.named_forks if evidence.hierarchy else ()
    return tuple(dict.fromkeys(name for path in paths for name, _ in path))


def _frames(result: Result, evidence: Evidence) -> Iterator[str]:
    tree = evidence.hierarchy
    units = tree.units if tree else [f"unit_{column}" for column in range(len(evidence.shift))]
    yield _lines([("audio", "start", "end", *map(_as_text, units))])
    # One format for a whole row is several times as fast as the csv module.
    layout = (
        _lines([(_as_text(result.audio or ""), None)])[:-2].replace("%", "%%")
        + ",%.10g,%.10g"
        + ",%.4g" * len(units)
        + "\n"
    )
    step = evidence.frame_step
    for first in range(0, len(evidence.scores), _ROWS_A_PIECE):
        block = evidence.posteriors(slice(first, first + _ROWS_A_PIECE)).round(6).tolist()
        numbered = enumerate(block, evidence.first_frame + first)
        yield "".join([layout % (frame * step, (frame + 1) * step, *row) for frame, row in numbered])


def _times(start: float, end: float) -> tuple[float, float, float]:
    return start, end, round(end - start, 6)


def _as_text(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, even in quotes, but not after an apostrophe."""
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def _lines(rows: Iterable[Row]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()
