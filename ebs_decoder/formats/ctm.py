"""NIST's time-marked format: ``name channel start duration label [confidence]``."""

from collections.abc import Iterator
from pathlib import Path

from ..corpus import Input, output_stems
from ..errors import OptionError
from ..phonetics import SILENCE
from ..results import AlignResult, DecodeResult, Result, Segmentation, SpotResult
from .tiers import Interval, Tier, accepted_paths, in_passing, intervals, mismatches, seconds, spotted_words


def to_ctm(result: Result, name: str | None = None, *, tier: Tier | None = None, channel: int = 0) -> str:
    """One tier: by default the words of a decoding, or the classes of a segmentation.

    ``name`` defaults to the audio file's stem. ``channel`` counts from 0, and is written counting from 1.
    A status other than ``ok`` is a comment. So are the later entries of an N-best list, named ``name#2`` and
    so on, because sclite refuses a name that its reference lacks, and an alignment's mismatches.
    """
    return "".join(ctm_pieces(result, name, tier, channel))


def ctm_pieces(result: Result, name: str | None, tier: Tier | None, channel: int) -> Iterator[str]:
    audio = result.audio or "audio"
    name = _field(name or output_stems([Input(audio, Path(audio))])[0])
    tier = tier or ("words" if isinstance(result, DecodeResult | SpotResult) else "classes")
    if isinstance(result, SpotResult) and tier != "words" and not result.error:
        raise OptionError(f"spotting keeps words alone, and no {tier}; use ebs decode or ebs segment")
    if result.status != "ok":
        yield f";; {name} {result.status}\n"
    for kind, start, end, text in mismatches(result):
        yield ";; " + _line(name, channel, Interval(f"{kind}:{text}" if text else kind, start, end))
    rows = spotted_words(result) if isinstance(result, SpotResult) else []
    for rank, path in enumerate(in_passing(accepted_paths(result)), 1):
        if tier == "phones" and not _is_spelled_in_phones(path):
            raise OptionError(f"{audio}: this result is spelled in broad classes; use the classes tier")
        if isinstance(result, AlignResult):  # its paths are speakers, who share the recording's name
            rows += intervals(path, tier)
        else:
            key = name if rank == 1 else f";; {name}#{rank}"
            yield "".join([_line(key, channel, interval) for interval in intervals(path, tier)])
    if rows:
        yield "".join([_line(name, channel, row) for row in sorted(rows, key=lambda row: row.start)])


def _line(key: str, channel: int, interval: Interval) -> str:
    label, start, end, confidence = interval
    tail = "" if confidence is None else f" {confidence:.3f}"
    return f"{key} {channel + 1} {seconds(start)} {seconds(end - start)} {_field(label)}{tail}\n"


def _is_spelled_in_phones(path: Segmentation) -> bool:
    return any(phone.label != SILENCE for phone in path.phones) or all(
        segment.label == SILENCE for segment in path.segments
    )


def _field(text: str) -> str:
    return "_".join(text.split())
