"""The numbers by which a word or phrase of a path is judged.

A frame's shortfall is how far the path's sound scores below the frame's best sound, in natural logs before
the acoustic scale. Shortfalls enter as square roots, so that one wild frame does not decide.
"""

import math
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._base.jit import kernel
from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES, GARBAGE, SILENCE
from ..results.evidence import Evidence
from ..search import StatePath
from .inventory import Inventory

_BESIDE = ("near speech", "far speech", "quiet speech", "word", "edge")
_AMONG_OTHERS = ("log other words", "other words' shortfall", "neighbours' shortfall", "outermost")
MEASURES = (
    "phone shortfall", "frame shortfall", "worst phone", "vowels", "consonants", "first phone", "last phone",
    "best frames", "worst best frame", "usual shortfall", "unclearness",
    "log seconds", "log phones", "rushed phones", "longest phone", "pace", "unevenness",
    *(f"{name} before" for name in _BESIDE), *(f"{name} after" for name in _BESIDE),
    *_AMONG_OTHERS, "log choices", "log alternatives", "optional",
)  # fmt: skip
#: The columns that the grammar fills; see `Choices.of`.
FREEDOM = slice(-3, None)
#: The columns that say how a word stands among others. All are 0 for a word alone.
COMPANY = list(map(MEASURES.index, ("word before", "word after", *_AMONG_OTHERS)))
#: Speech this near a word may be a part of it that the grammar lacks. Speech farther off is other words.
NEAR_SECONDS, FAR_SECONDS = 0.08, 0.24
_PLAIN_SPEECH = 10.0  # a frame whose best sound leads the pause by more is no more speech for that
_RUSHED_SECONDS, _EDGE_SECONDS = 0.035, 0.025
_VOWEL = CLASSES.index("V")
_BEFORE, _AFTER, _OTHERS = map(MEASURES.index, ("near speech before", "near speech after", "log other words"))
_NO_LOUDNESS = np.empty(0, np.float32)


class Measured(NamedTuple):
    values: Floats  # (spans, MEASURES)
    spans: np.ndarray  # (spans, 4) frames: the end of the span before, start, end, and the start of the next


def measure(path: StatePath, evidence: Evidence, inventory: Inventory, phrases: bool = False) -> Measured:
    """A row for each word, or with ``phrases`` for each run of words between two fillers."""
    pieces, scores, phones = path.pieces, evidence.scores, path.symbols.phones
    best = scores[:, : len(CLASSES)].max(axis=1) if in_classes(path) else scores[:, inventory.best_unit]
    values, spans = np.zeros((len(pieces), len(MEASURES)), np.float32), np.empty((len(pieces), 4), np.int64)
    count = _measure(
        pieces, path.units, path.frame_scores, best.astype(np.float32),
        scores[:, inventory.pause_unit].astype(np.float32),
        _NO_LOUDNESS if evidence.loudness is None else np.array(evidence.loudness, np.float32),
        inventory.usual, phones.index(GARBAGE) if phrases else NONE, evidence.scale, evidence.frame_step,
        values, spans,
    )  # fmt: skip
    return Measured(values[:count], spans[:count])


def in_classes(path: StatePath) -> bool:
    """Whether the path's grammar is spelled in broad classes alone."""
    return len(path.symbols.phones) <= 2 and {SILENCE, GARBAGE}.issuperset(path.symbols.phones)


@kernel(_nrt=False)
def _measure(
    pieces: np.ndarray, units: np.ndarray, heard: Floats, best: Floats, pause: Floats, loudness: Floats,
    usual: Floats, filler: int, scale: float, step: float, values: Floats, spans: np.ndarray,
) -> int:  # fmt: skip
    """With a ``filler`` phone, a span is a phrase; one that no filler has closed yet is left out."""
    count, first, last = 0, NONE, NONE
    for p in range(len(pieces)):
        piece = pieces[p]
        if not piece.pause:
            first, last = p if first == NONE else first, p
        ends = piece.word != NONE if filler == NONE else piece.pause and piece.phone == filler
        if ends and first != NONE:
            _inside(pieces[first : last + 1], units, heard, best, usual, scale, step, values[count])
            spans[count, 1], spans[count, 2] = pieces[first].start, pieces[last].end
            count += 1
        if ends or (filler == NONE and piece.pause):
            first = NONE

    total = 0.0
    for i in range(count):
        total += values[i, 0]
    for i in range(count):
        row, start, end = values[i], spans[i, 1], spans[i, 2]
        alone = filler != NONE or count == 1
        low = spans[i, 0] = 0 if alone or i == 0 else spans[i - 1, 2]
        high = spans[i, 3] = len(heard) if alone or i + 1 == count else spans[i + 1, 1]
        peak = 1e-20
        for t in range(start, min(end, len(loudness))):
            peak = max(peak, loudness[t])
        _beside(best, pause, loudness, start - 1, -1, start - low, peak, scale, step, row[_BEFORE:])
        _beside(best, pause, loudness, end, 1, high - end, peak, scale, step, row[_AFTER:])
        if filler == NONE:  # a recording that was trimmed may have lost a weak sound
            row[_BEFORE + 4], row[_AFTER + 4] = (
                start * step < _EDGE_SECONDS,
                (len(heard) - end) * step < _EDGE_SECONDS,
            )
        if not alone:
            row[_BEFORE + 3] = i > 0 and (start - low) * step < NEAR_SECONDS
            row[_AFTER + 3] = i + 1 < count and (high - end) * step < NEAR_SECONDS
            row[_OTHERS], row[_OTHERS + 1] = math.log(min(count, 8)), (total - row[0]) / (count - 1)
            row[_OTHERS + 2] = (
                values[i - 1 if i else 1, 0] + values[i + 1 if i + 1 < count else i - 1, 0]
            ) / 2
            row[_OTHERS + 3] = i == 0 or i + 1 == count
    return count


@kernel(_nrt=False, no_cpython_wrapper=True)
def _inside(
    pieces: np.ndarray, units: np.ndarray, heard: Floats, best: Floats, usual: Floats,
    scale: float, step: float, row: Floats,
) -> None:  # fmt: skip
    """Fill the measures of the span's own frames, in the order of ``MEASURES``."""
    phones = vowels = frames = rushed = longest = 0
    means = total = worst = vowel_means = first = last = bests = worst_best = 0.0
    expected = clearness = stretches = squares = 0.0
    start = pieces[0].start
    for p in range(len(pieces)):
        end = pieces[p].end
        if p + 1 < len(pieces) and not pieces[p + 1].first:
            continue
        if not pieces[p].pause:
            lost, least, length = 0.0, np.inf, end - start
            for t in range(start, end):
                shortfall = max(best[t] - heard[t], 0.0) / scale
                lost, least = lost + shortfall, min(least, shortfall)
                expected += usual[0, units[t]] / length
                clearness += best[t] / scale
            last = lost / length
            first = first if phones else last
            phones, frames, total, means = phones + 1, frames + length, total + lost, means + last
            worst, bests, worst_best = max(worst, last), bests + least, max(worst_best, least)
            if pieces[p].label == _VOWEL:
                vowels, vowel_means = vowels + 1, vowel_means + last
            stretch = math.log(length * step) - usual[1, units[start]]
            stretches, squares = stretches + stretch, squares + stretch * stretch
            rushed, longest = rushed + (length * step < _RUSHED_SECONDS), max(longest, length)
        start = end
    shortfalls = (
        means / phones, total / frames, worst, vowel_means / max(vowels, 1),
        max(means - vowel_means, 0.0) / max(phones - vowels, 1), first, last, bests / phones, worst_best,
        expected / phones,
    )  # fmt: skip
    for k in range(len(shortfalls)):
        row[k] = math.sqrt(shortfalls[k])
    pace = stretches / phones
    others = (
        -clearness / frames, math.log(frames * step), math.log(phones), rushed / phones,
        math.log(longest * step), pace, math.sqrt(max(squares / phones - pace * pace, 0.0)),
    )  # fmt: skip
    for k in range(len(others)):
        row[len(shortfalls) + k] = others[k]


@kernel(_nrt=False, no_cpython_wrapper=True)
def _beside(
    best: Floats, pause: Floats, loudness: Floats, edge: int, way: int, room: int, peak: float,
    scale: float, step: float, row: Floats,
) -> None:  # fmt: skip
    """How much unexplained speech lies next to a span, and how much quieter than the span it is."""
    near, far = max(round(NEAR_SECONDS / step), 1), max(round(FAR_SECONDS / step), 2)
    close = distant = 0.0
    level = 1e-20 if len(loudness) else peak
    for k in range(min(far, room)):
        t = edge + way * k
        speech = min(max(best[t] - pause[t], 0.0) / scale, _PLAIN_SPEECH)
        if k < near:
            close += speech / near
        else:
            distant += speech / (far - near)
        if len(loudness) and 2 * k >= near:
            level = max(level, loudness[t])
    row[0], row[1] = math.sqrt(close), math.sqrt(distant)
    row[2] = math.sqrt(close + distant) * min(max(math.log10(peak / level) / 2, 0.0), 1.5)
