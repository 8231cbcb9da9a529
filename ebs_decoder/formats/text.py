"""Results for people to read, and as JSON lines."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..results import AlignResult, DecodeResult, Detection, Hypothesis, Result, Segmentation, SpotResult
from .tiers import TIERS, accepted_paths, in_passing, intervals, mismatches, tier_name

# A file's name may hold a tab or a line break, which would pass for the next column or record.
_CONTROLS = {code: repr(chr(code))[1:-1] for code in (*range(32), 127, 0x85, 0x2028, 0x2029)}
_ENCODER = json.JSONEncoder(check_circular=False)


def to_json(result: Result, *, explain: bool = False) -> str:
    """``result.to_dict()`` on one line."""
    return "".join(json_pieces(result, explain))


def json_pieces(result: Result, explain: bool) -> Iterator[str]:
    key = "hypotheses" if isinstance(result, DecodeResult) else "segmentations"
    later = getattr(result, key, ())[2:]  # an explanation needs two
    first: Any = {key: result.paths[:2]} if later else None
    result = replace(result, **first) if later else result
    record = result.to_dict(explain) if isinstance(result, DecodeResult) else result.to_dict()
    if not later:
        yield _ENCODER.encode(record) + "\n"
        return
    for place, (name, value) in enumerate(record.items()):
        entry = f'{", " if place else "{"}"{name}": {_ENCODER.encode(value)}'
        if name == key:
            yield entry.removesuffix("]")
            yield from (f", {_ENCODER.encode(path.to_dict())}" for path in in_passing(later))
        yield "]" if name == key else entry
    yield "}\n"


def to_text(result: Result, *, ranked: bool | None = None, explain: bool = False) -> str:
    """One line of tab-separated columns, and then any details, indented.

    ``ranked`` lists every path with its score and times. By default that is done where there are several.
    """
    return "".join(text_pieces(result, ranked, explain))


def text_pieces(result: Result, ranked: bool | None, explain: bool) -> Iterator[str]:
    columns = [] if result.audio is None else [result.audio]
    if isinstance(result, SpotResult):
        lines = [row([*columns, *_said(found, found.start, found.end)]) for found in result.detections]
        yield "\n".join(lines or [row([*columns, f"({result.status})"])]) + "\n"
        return
    if not isinstance(result, DecodeResult):
        columns.append(_class_string(result.paths[0]) if result.status == "ok" else f"({result.status})")
        yield row(columns) + "\n"
        yield from (_segmentation(rank, path) + "\n" for rank, path in enumerate(in_passing(result.paths), 1))
        return
    yield row(columns + _verdict(result)) + "\n"
    if len(result.hypotheses) > 1 if ranked is None else ranked:
        yield from (
            _hypothesis(rank, entry) + "\n" for rank, entry in enumerate(in_passing(result.hypotheses), 1)
        )
    yield from (f"  {row([str(mismatch)])}\n" for mismatch in mismatches(result))
    if explain and result.explanation:
        yield from (f"  {line}\n" for line in str(result.explanation).split("\n"))


def detection_text(found: Detection) -> str:
    """The line that `to_text` gives a detection."""
    return row(_said(found, found.start, found.end)) + "\n"


def to_value(result: Result) -> str:
    """A line with the value alone: a string as it is, and anything else as JSON. With no match it is empty.

    Spotting gives a line for each detection.
    """
    if isinstance(result, SpotResult):
        return "".join([row([_spelled(found.value)]) + "\n" for found in result.detections])
    if isinstance(result, DecodeResult) and result.status == "ok":
        return row([_spelled(result.hypotheses[0].value)]) + "\n"
    return "\n"


def alignment_text(result: DecodeResult, *, named: bool = False) -> str:
    """A tab-separated row for each word, phone, class and mismatch: tier, start, end, label.

    With ``named``, the recording's name comes first.
    """
    name, paths = [result.audio or ""] if named else [], accepted_paths(result)
    return "".join(
        row([*name, tier_name(path, tier), f"{start:.3f}", f"{end:.3f}", label]) + "\n"
        for path in (paths if isinstance(result, AlignResult) else paths[:1])
        for tier, label, start, end in (
            *((tier, *interval[:3]) for tier in TIERS for interval in intervals(path, tier)),
            *((kind, text, start, end) for kind, start, end, text in mismatches(path)),
        )
    )


def row(columns: list[str]) -> str:
    return "\t".join([column.translate(_CONTROLS) for column in columns])


def _verdict(result: DecodeResult) -> list[str]:
    if result.status == "ok":
        return _said(result.hypotheses[0], result.start, result.end)
    if result.audio is None and result.start is not None:  # in a stream, only its time says what was refused
        return [f"({result.status})", f"{result.start:.2f}-{result.end:.2f} s"]
    return [f"({result.status})"]


def _said(sentence: Hypothesis | Detection, start: float | None, end: float | None) -> list[str]:
    """Tags and the value get a column each, where they add something."""
    tags = [tag for word in sentence.words for tag in word.tags]
    columns = [sentence.text, f"{start:.2f}-{end:.2f} s", f"confidence {sentence.confidence:.2f}"]
    if tags:
        columns.append(" ".join([f"{{{tag}}}" for tag in tags]))
    if sentence.value not in (None, sentence.text, " ".join(tags)):
        columns.append(f"value {_spelled(sentence.value)}")
    return columns


def _spelled(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _hypothesis(rank: int, entry: Hypothesis) -> str:
    words = " ".join([f"{word.word} [{word.start:.2f}-{word.end:.2f}]" for word in entry.words])
    return (
        f"{rank:4}. score {entry.score:8.2f}  posterior {entry.posterior:.3f}  "
        f"confidence {entry.confidence:.2f}  {words.translate(_CONTROLS) or '(no words)'}"
    )


def _class_string(path: Segmentation) -> str:
    return "-".join([segment.label for segment in path.segments])


def _segmentation(rank: int, path: Segmentation) -> str:
    spans = " ".join([f"{label} [{start:.3f}-{end:.3f}]" for label, start, end in path.segments])
    return f"{rank:4}. score {path.score:8.2f}  {spans}"
