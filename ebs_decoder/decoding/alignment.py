"""Whether a transcript fits its recording. A search will align any text to any sound that is long enough."""

from dataclasses import replace

import numpy as np

from ..errors import AlignmentError
from ..phonetics import SONORANT_CLASSES
from ..results import DecodeResult

_MOST_STRAY_SECONDS = 0.25
_LENIENCE = 3  # a transcript that someone vouches for needs less evidence than a guess


def check_fit(result: DecodeResult, threshold: float) -> DecodeResult:
    """Return a decode under a transcript, or raise `AlignmentError`. A threshold of 0 accepts any fit."""
    problem = _problem(result, threshold / _LENIENCE)
    if problem:
        where = f"{result.audio}: " if result.audio else ""
        raise AlignmentError(f"{where}the transcript does not fit: {problem}")
    return replace(result, status="ok")


def _problem(result: DecodeResult, threshold: float) -> str | None:
    if result.status == "too_short":
        return f"{result.duration:.2f} s is too short to say it in"
    if result.status == "no_speech":
        return "the recording holds no speech"
    best = result.hypotheses[0]
    assert result.competitor is not None and result._evidence is not None
    free = result.competitor.pieces
    voiced = np.repeat(np.isin(free["label"], SONORANT_CLASSES), free["end"] - free["start"])
    time = result._evidence.time
    for start, end in best.path.pieces[best.path.pieces["pause"]][["start", "end"]].tolist():
        stray = start + np.flatnonzero(voiced[start:end])
        if threshold and time(len(stray)) > _MOST_STRAY_SECONDS:
            return f"it has no words for the speech from {time(stray[0]):.2f} to {time(stray[-1] + 1):.2f} s"
    if best.confidence < threshold:
        worst = min(best.words, key=lambda word: word.confidence)
        where = f'"{worst.word}" at {worst.start:.2f} s'
        return f"its confidence is {best.confidence:.2f}, below {threshold:.2g}; {where} fits worst"
    return None
