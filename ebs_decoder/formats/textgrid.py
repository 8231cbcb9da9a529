"""Praat's long text format."""

from collections.abc import Iterator
from itertools import groupby

from ..errors import AudioError
from ..results import DecodeResult, Result, Segmentation
from .tiers import TIERS, Interval, accepted_paths, in_passing, intervals, seconds

_HEADER = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
_DIGITS = 9


def to_textgrid(result: Result) -> str:
    """Tiers for words (of a decoding), phones, classes and landmarks, each covering the whole recording.

    Later entries of an N-best list add ``words-2`` and so on. With nothing recognised, the tiers are empty.
    """
    return "".join(textgrid_pieces(result))


def textgrid_pieces(result: Result) -> Iterator[str]:
    end = round(result.duration, _DIGITS)
    if end <= 0:
        raise AudioError(result.error or f"{result.audio or 'the audio'}: has no samples to annotate")
    names = TIERS if isinstance(result, DecodeResult) else TIERS[1:]
    paths, count = accepted_paths(result), len(names) + 1
    size = count * max(len(paths), 1)
    yield _HEADER + _text(
        ["xmin = 0", f"xmax = {seconds(end)}", "tiers? <exists>", f"size = {size}", "item []:"]
    )
    for rank, path in enumerate(in_passing(paths) if paths else (None,)):
        suffix = f"-{rank + 1}" if rank else ""
        tiers = [_interval_tier(name + suffix, intervals(path, name) if path else [], end) for name in names]
        tiers.append(_point_tier("landmarks" + suffix, path, end))
        for number, tier in enumerate(tiers, rank * count + 1):
            yield _text([f"    item [{number}]:", *(f"        {line}" for line in tier)])


def _text(lines: list[str]) -> str:
    """Praat ends each value with a space, and some readers count on it."""
    return "".join([f"{line}\n" if line.endswith(":") else f"{line} \n" for line in lines])


def _interval_tier(name: str, labelled: list[Interval], end: float) -> list[str]:
    filled, reached = [], 0.0
    for label, start, stop, _ in [*labelled, Interval("", end, end)]:
        # Resampling can carry the last frame a fraction of a sample past the original's end.
        for text, until in (("", min(start, end)), (label, min(stop, end))):
            if until > reached:
                filled.append(
                    [f"xmin = {seconds(reached)}", f"xmax = {seconds(until)}", f"text = {_quote(text)}"]
                )
                reached = until
    return _tier("IntervalTier", name, end, "intervals", filled)


def _point_tier(name: str, path: Segmentation | None, end: float) -> list[str]:
    # Praat keeps one point an instant, and one sound's offset is often the next one's onset.
    instants = groupby(path.landmarks if path else (), key=lambda mark: min(mark.time, end))
    points = [
        [f"number = {seconds(time)}", f"mark = {_quote(' '.join(mark.kind for mark in marks))}"]
        for time, marks in instants
    ]
    return _tier("TextTier", name, end, "points", points)


def _tier(kind: str, name: str, end: float, noun: str, entries: list[list[str]]) -> list[str]:
    lines = [f'class = "{kind}"', f'name = "{name}"', "xmin = 0", f"xmax = {seconds(end)}"]
    lines.append(f"{noun}: size = {len(entries)}")
    for number, entry in enumerate(entries, 1):
        lines += [f"{noun} [{number}]:", *(f"    {line}" for line in entry)]
    return lines


def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
