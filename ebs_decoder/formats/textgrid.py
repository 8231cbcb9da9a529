"""Praat's long text format."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

from ..errors import AudioError
from ..results import AlignResult, DecodeResult, Result, Segmentation, SpotResult
from ..results.landmarks import landmark_times
from .tiers import (
    TIERS,
    Interval,
    accepted_paths,
    in_passing,
    intervals,
    mismatches,
    seconds,
    spotted_words,
    tier_name,
)

_DIGITS = 9


def to_textgrid(result: Result) -> str:
    """Tiers for words (of a decoding), phones, classes and landmarks, each covering the whole recording.

    Later entries of an N-best list add ``words-2`` and so on. With nothing recognised, the tiers are empty.
    An alignment with mismatches adds ``untranscribed`` and ``unspoken``.
    Spotting has ``phrases`` and ``words`` alone.
    """
    return "".join(textgrid_pieces(result))


def textgrid_pieces(result: Result) -> Iterator[str]:
    """Each value ends with a space, as in Praat's own files: some readers count on it."""
    end = round(result.duration, _DIGITS)
    if end <= 0:
        raise AudioError(result.error or f"{result.audio or 'the audio'}: has no samples to annotate")
    size = (len(TIERS) + isinstance(result, DecodeResult)) * max(len(accepted_paths(result)), 1)
    size += 2 * sum(bool(mismatches(path)) for path in accepted_paths(result))
    tiers = _tiers(result, end)
    if isinstance(result, SpotResult):
        phrases = [Interval(found.text, found.start, found.end) for found in result.detections]
        named = {"phrases": phrases, "words": spotted_words(result)}
        size, tiers = len(named), (_interval_tier(name, spans, end) for name, spans in named.items())
    yield (
        'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
        f"xmin = 0 \nxmax = {seconds(end)} \ntiers? <exists> \nsize = {size} \nitem []:\n"
    )
    for number, tier in enumerate(tiers, 1):
        yield f"    item [{number}]:\n{tier}"


def _tiers(result: Result, end: float) -> Iterator[str]:
    paths = accepted_paths(result)
    for rank, path in enumerate(in_passing(paths) if paths else (None,)):
        suffix = f"-{rank + 1}" if rank and not isinstance(result, AlignResult) else ""
        for name in TIERS if isinstance(result, DecodeResult) else TIERS[1:]:
            yield _interval_tier(tier_name(path, name) + suffix, intervals(path, name) if path else [], end)
        marks = landmark_times(path.path, path._evidence) if path else []
        yield _point_tier(tier_name(path, "landmarks") + suffix, marks, end)
    for path in filter(mismatches, paths):  # last, so that the other tiers keep their numbers
        yield from _mismatch_tiers(path, end)


def _mismatch_tiers(path: Segmentation, end: float) -> Iterator[str]:
    found = mismatches(path)
    stretches = [Interval(*mismatch[:3]) for mismatch in found if mismatch.kind == "untranscribed"]
    yield _interval_tier(tier_name(path, "untranscribed"), stretches, end)
    words = [(mismatch.text, mismatch.start) for mismatch in found if mismatch.kind == "unspoken"]
    yield _point_tier(tier_name(path, "unspoken"), words, end)


def _interval_tier(name: str, labelled: list[Interval], end: float) -> str:
    entries: list[str] = []
    reached, left = 0.0, seconds(0)
    for label, start, stop, _ in [*labelled, Interval("", end, end)]:
        for text, until in (("", start), (label, stop)):
            # Resampling can carry the last frame a fraction of a sample past the original's end.
            if until > reached and reached < end:
                right = seconds(reached := min(until, end))
                entries.append(
                    f"        intervals [{len(entries) + 1}]:\n"
                    f"            xmin = {left} \n"
                    f"            xmax = {right} \n"
                    f"            text = {_quote(text)} \n"
                )
                left = right
    return _tier("IntervalTier", name, end, "intervals", entries)


def _point_tier(name: str, marks: Iterable[tuple[str, float]], end: float) -> str:
    # Praat keeps one point an instant, and one sound's offset is often the next one's onset.
    entries = [
        f"        points [{number}]:\n"
        f"            number = {seconds(time)} \n"
        f"            mark = {_quote(' '.join([label for label, _ in together]))} \n"
        for number, (time, together) in enumerate(groupby(marks, key=lambda mark: min(mark[1], end)), 1)
    ]
    return _tier("TextTier", name, end, "points", entries)


def _tier(kind: str, name: str, end: float, noun: str, entries: list[str]) -> str:
    head = f'class = "{kind}"', f"name = {_quote(name)}", "xmin = 0", f"xmax = {seconds(end)}"
    return "".join([*(f"        {line} \n" for line in (*head, f"{noun}: size = {len(entries)}")), *entries])


@lru_cache(maxsize=1024)
def _quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
