"""NIST's time-marked format: ``name channel start duration label [confidence]``."""

from pathlib import Path

from ..corpus import Input, output_stems
from ..errors import OptionError
from ..phonetics import SILENCE
from ..results import DecodeResult, Result, Segmentation
from .tiers import Tier, accepted_paths, intervals, seconds


def to_ctm(result: Result, name: str | None = None, *, tier: Tier | None = None, channel: int = 0) -> str:
    """One tier: by default the words of a decoding, or the classes of a segmentation.

    ``name`` defaults to the audio file's stem. Later entries of an N-best list are ``name#2`` and so on.
    A status other than ``ok`` is a comment. ``channel`` counts from 0, and is written counting from 1.
    """
    audio = result.audio or "audio"
    name = _field(name or output_stems([Input(audio, Path(audio))])[0])
    tier = tier or ("words" if isinstance(result, DecodeResult) else "classes")
    lines = [] if result.status == "ok" else [f";; {name} {result.status}\n"]
    for rank, path in enumerate(accepted_paths(result), 1):
        if tier == "phones" and not _is_spelled_in_phones(path):
            raise OptionError(f"{audio}: this result is spelled in broad classes; use the classes tier")
        key = name if rank == 1 else f"{name}#{rank}"
        for label, start, end, confidence in intervals(path, tier):
            tail = "" if confidence is None else f" {confidence:.3f}"
            lines.append(
                f"{key} {channel + 1} {seconds(start)} {seconds(end - start)} {_field(label)}{tail}\n"
            )
    return "".join(lines)


def _is_spelled_in_phones(path: Segmentation) -> bool:
    return any(phone.label != SILENCE for phone in path.phones) or all(
        segment.label == SILENCE for segment in path.segments
    )


def _field(text: str) -> str:
    return "_".join(text.split())
