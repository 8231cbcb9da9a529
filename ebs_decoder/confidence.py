"""How likely a word is to be what was said, judged against a competitor that is free to say anything.

The competitor is the best path through a loop of all phones. A word's shortfall against it is summed up in
a few measures, and a logistic function that was fitted with the model turns those into a probability.
"""

import math
from collections.abc import Sequence

import numpy as np

from .errors import ModelError
from .evidence import Evidence
from .jit import kernel
from .phone_graph import NONE
from .search import StatePath

MEASURES = ("bias", "mean shortfall", "phone shortfall", "worst phone", "speech beside it", "log length")
#: For posteriors that no calibration came with.
ROUGH_WEIGHTS = (4.0, -4.0, 0.0, 0.0, -2.0, 0.0)
_BESIDE_SECONDS = 0.3


def word_measures(path: StatePath, competitor: StatePath, evidence: Evidence) -> np.ndarray:
    """(words, measures). Each depends only on the word and the pause around it."""
    measures = np.empty((len(path.pieces), len(MEASURES)))
    beside = round(_BESIDE_SECONDS / evidence.frame_step)
    return measures[
        : _measure(path.pieces, path.frame_scores, competitor.frame_scores, evidence.scale, beside, measures)
    ]


def word_confidences(measures: np.ndarray, weights: Sequence[float]) -> list[float]:
    if len(weights) not in (0, len(MEASURES)):
        raise ModelError(
            f"the model is damaged: it has {len(weights)} confidence weights, not {len(MEASURES)}"
        )
    return [0.5 + 0.5 * math.tanh(logit / 2) for logit in measures.dot(weights or ROUGH_WEIGHTS).tolist()]


def sentence_confidence(confidences: Sequence[float]) -> float:
    """The geometric mean: one wrong word sinks a phrase, but not an hour of dictation."""
    if not confidences:
        return 0.0
    return math.exp(sum([math.log(max(value, 1e-9)) for value in confidences]) / len(confidences))


@kernel(_nrt=False)
def _measure(
    pieces: np.ndarray, ours: np.ndarray, theirs: np.ndarray, scale: float, beside: int, out: np.ndarray
) -> int:
    words = phones = start = first = frames = 0
    total = phone_total = phone_means = worst = 0.0
    for p in range(len(pieces)):
        piece = pieces[p]
        if piece.pause:
            continue
        if phones == 0 and frames == 0:
            start, first = piece.start, p
        for t in range(piece.start, piece.end):
            phone_total += (theirs[t] - ours[t]) / scale
        frames += piece.end - piece.start
        if p + 1 == len(pieces) or pieces[p + 1].first:
            mean = max(phone_total / frames, 0.0)
            total, phone_means, worst = total + phone_total, phone_means + mean, max(worst, mean)
            phones, phone_total, frames = phones + 1, 0.0, 0
        if piece.word != NONE:
            stray = 0.0
            for side in (first - 1, p + 1):
                if 0 <= side < len(pieces) and pieces[side].pause:
                    for t in range(
                        max(pieces[side].start, start - beside), min(pieces[side].end, piece.end + beside)
                    ):
                        stray += (theirs[t] - ours[t]) / scale
            length = piece.end - start
            out[words, 0] = 1
            out[words, 1] = math.sqrt(max(total / length, 0.0))
            out[words, 2] = math.sqrt(phone_means / phones)
            out[words, 3] = math.sqrt(worst)
            out[words, 4] = math.sqrt(max(stray / beside, 0.0))
            out[words, 5] = math.log(length / beside)
            words, phones, total, phone_means, worst = words + 1, 0, 0.0, 0.0, 0.0
    return words
