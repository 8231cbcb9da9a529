"""Broad-class labels from phone labels whose stops cover closure and release together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from ..acoustic.default.filterbank import BIN_HZ, spectra_at
from ..audio import SAMPLE_RATE
from ..corpus import Label
from ..phonetics import (
    AFFRICATES,
    PHONE_CLASSES,
    SILENCE,
    TIMIT_CLASSES,
    TIMIT_TO_ARPABET,
    VOWELS,
)

_STEP = 0.005
_WINDOW = 128  # 8 ms, short enough to resolve a burst
_MIN_BURST_RISE_DB = 7.0
_MAX_FLAP_SECONDS = 0.065
_MAX_FLAP_DIP_DB = 22.0
_AFFRICATE_BURST_SECONDS = 0.015


class ClassSpan(NamedTuple):
    label: str
    phone: str
    start: float
    end: float


def labelled_spans(samples: Floats, phones: Sequence[Label]) -> list[ClassSpan]:
    """Class spans from TIMIT's or ARPAbet's phone labels."""
    return (
        _timit_spans(phones) if phones and phones[0].label in TIMIT_CLASSES else class_spans(samples, phones)
    )


def _timit_spans(phones: Sequence[Label]) -> list[ClassSpan]:
    """TIMIT labels closures itself, so only affricates are left to split."""
    spans = []
    for label, start, end in phones:
        classes, phone = TIMIT_CLASSES[label], TIMIT_TO_ARPABET[label]
        if phone is None:
            continue
        if len(classes) > 1:
            frication = min(start + _AFFRICATE_BURST_SECONDS, (start + end) / 2)
            spans.append(ClassSpan(classes[0], phone, start, frication))
            start = frication
        spans.append(ClassSpan(classes[-1], phone, start, end))
    return spans


def class_spans(samples: Floats, phones: Sequence[Label]) -> list[ClassSpan]:
    """Split each ARPAbet stop at its burst. One with no burst is all closure; a flapped T or D is SC."""
    low, high = _low_and_high(samples)
    labels = [SILENCE, *(span.label for span in phones), SILENCE]
    spans = []
    for before, after, span in zip(labels, labels[2:], phones, strict=False):
        phone, start, end = span.label, span.start, span.end
        first, last = round(start / _STEP), min(round(end / _STEP), len(high))
        if len(PHONE_CLASSES[phone]) == 1 or last - first < 3:
            spans.append(ClassSpan(PHONE_CLASSES[phone][-1], phone, start, end))
            continue
        rise, burst = _steepest_rise(high, first, last)
        burst_time = burst * _STEP
        dip = low[max(first - 4, 0) : last + 4].max() - low[first:last].min()
        flappable = phone in ("T", "D") and before in (*VOWELS, "R") and after in VOWELS
        if flappable and end - start < _MAX_FLAP_SECONDS and dip < _MAX_FLAP_DIP_DB:
            spans.append(ClassSpan("SC", phone, start, end))
        elif phone in AFFRICATES:
            burst_time = min(burst_time, (start + end) / 2)
            frication = min(burst_time + _AFFRICATE_BURST_SECONDS, (burst_time + end) / 2)
            spans.append(ClassSpan(SILENCE, phone, start, burst_time))
            spans.append(ClassSpan("ST", phone, burst_time, frication))
            spans.append(ClassSpan("Fr", phone, frication, end))
        elif after not in (*VOWELS, "R", "L", "W", "Y") and (rise < _MIN_BURST_RISE_DB or burst > last - 3):
            spans.append(ClassSpan(SILENCE, phone, start, end))
        else:
            spans.append(ClassSpan(SILENCE, phone, start, burst_time))
            spans.append(ClassSpan("ST", phone, burst_time, end))
    return [span for span in spans if span.end > span.start]


def _low_and_high(samples: Floats) -> Floats:
    """(2, steps): dB below and above 1.5 kHz. A long recording's spectra are never held all at once."""
    step = round(_STEP * SAMPLE_RATE)
    starts = np.arange(len(samples) // step) * step - (_WINDOW - step) // 2
    blocks = (spectra_at(samples, some, _WINDOW) for some in np.array_split(starts, len(starts) // 8192 + 1))
    bands = slice(round(250 / BIN_HZ), round(1500 / BIN_HZ)), slice(round(1500 / BIN_HZ), None)
    return 10 * np.log10(
        np.hstack([[power[:, band].sum(axis=1) for band in bands] for power in blocks]) + 1e-10
    )


def _steepest_rise(level: Floats, first: int, last: int) -> tuple[float, int]:
    """The size and frame of the burst: the first rise that comes near the interval's steepest."""
    frames = np.arange(first + 1, last - 1)
    rise = np.maximum(level[frames], level[frames + 1]) - np.maximum(
        level[frames - 1], level[np.maximum(frames - 2, 0)]
    )
    # A voice onset can be steeper than the burst before it.
    strong = rise >= min(rise.max(), max(0.6 * rise.max(), _MIN_BURST_RISE_DB))
    best = int(strong.argmax())
    while best + 1 < len(rise) and rise[best + 1] > rise[best]:
        best += 1
    return float(rise[best]), int(frames[best])
