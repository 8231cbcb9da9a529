"""How likely a word is to be what was said, judged against a competitor that is free to say anything.

The competitor is the best path through a loop of all phones. A word's shortfall against it is summed up in
a few measures, and a logistic function that was fitted with the model turns those into a probability.
"""

import math
from collections.abc import Sequence

import numpy as np

from .._base.jit import kernel
from ..graphs.phone_graph import NONE
from ..phonetics import GARBAGE_WORD
from ..results.evidence import Evidence
from ..search import StatePath
from .inventory import Inventory

MEASURES = ("bias", "shortfall a frame, averaged over phones", "total shortfall", "log length")
#: For posteriors that no calibration came with.
ROUGH_WEIGHTS = (5.0, -3.0, -2.0, 2.0)
#: Speech this close to a word, which the path took for a pause, counts against the word.
_BESIDE_SECONDS = 0.3


def word_measures(path: StatePath, competitor: StatePath, evidence: Evidence) -> np.ndarray:
    """(words, measures). Each depends only on the word and the pause around it."""
    measures = np.empty((len(path.pieces), len(MEASURES)))
    shortfall = competitor.frame_scores - path.frame_scores
    beside = round(_BESIDE_SECONDS / evidence.frame_step)
    return measures[: _measure(path.pieces, competitor.pieces, shortfall, evidence.scale, beside, measures)]


def word_confidences(path: StatePath, evidence: Evidence, inventory: Inventory) -> list[float]:
    """The probability of each of the path's words."""
    logits = word_measures(path, inventory.compete(evidence), evidence).dot(ROUGH_WEIGHTS).tolist()
    return [
        1.0 if word == GARBAGE_WORD else 0.5 + 0.5 * math.tanh(logit / 2)
        for word, logit in zip(path.words, logits, strict=True)
    ]


def sentence_confidence(confidences: Sequence[float]) -> float:
    """The geometric mean: one wrong word sinks a phrase, but not an hour of dictation."""
    if not confidences:
        return 0.0
    return math.exp(sum([math.log(max(value, 1e-9)) for value in confidences]) / len(confidences))


@kernel(_nrt=False)
def _measure(
    pieces: np.ndarray, rivals: np.ndarray, shortfall: np.ndarray, scale: float, beside: int, out: np.ndarray
) -> int:
    words = first = rival = 0
    for last in range(len(pieces)):
        if pieces[last].pause:
            first = last + 1
        if pieces[last].word == NONE:
            continue
        start, end = pieces[first].start, pieces[last].end
        phones, phone_start, phone_means = 0, start, 0.0
        for p in range(first, last + 1):
            if p == last or pieces[p + 1].first:
                lost = 0.0
                for t in range(phone_start, pieces[p].end):
                    lost += shortfall[t]
                phone_means += max(lost / (pieces[p].end - phone_start), 0.0)
                phones, phone_start = phones + 1, pieces[p].end
        low = max(pieces[first - 1].start, start - beside) if first and pieces[first - 1].pause else start
        high = (
            min(pieces[last + 1].end, end + beside)
            if last + 1 < len(pieces) and pieces[last + 1].pause
            else end
        )
        total = 0.0
        for t in range(low, high):
            total += shortfall[t]
        # The competitor pays for each phone that it needs to gain its lead.
        while rivals[rival].end <= low:
            rival += 1
        for r in range(rival, len(rivals)):
            if rivals[r].start >= high:
                break
            total += rivals[r].graph
        out[words, 0] = 1
        out[words, 1] = math.sqrt(phone_means / scale / phones)
        out[words, 2] = math.sqrt(max(total / scale / beside, 0.0))
        out[words, 3] = math.log((end - start) / beside)
        words, first = words + 1, last + 1
    return words
