"""A long recording under a looping grammar keeps its good words, where an utterance is all or nothing."""

from itertools import compress

import numpy as np

from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES, GARBAGE, SILENCE
from ..results.evidence import Evidence
from ..search import StatePath
from . import leftovers
from .choices import Choices
from .inventory import Inventory

#: More words than this, or more seconds from the first to the last.
_LONG_WORDS, _LONG_SECONDS = 24, 20.0
_CONTEXT_SECONDS = 1.5
_LEAST_SHARE_OF_SPEECH = 0.1
_MOSTLY = 0.75


def is_long(words: tuple[str, ...], spans: np.ndarray, evidence: Evidence, choices: Choices) -> bool:
    seconds = (spans[-1, 1] - spans[0, 0]) * evidence.frame_step
    return bool(len(words) > _LONG_WORDS or seconds > _LONG_SECONDS) and choices.loops_in(words)


def good_words(
    words: tuple[str, ...], confidences: np.ndarray, spans: np.ndarray, evidence: Evidence,
    inventory: Inventory, choices: Choices,
) -> np.ndarray | None:  # fmt: skip
    """Which to keep: the likely words that do not stand amid other speech. None if too few are left."""
    frames, step, kept = len(evidence.scores), evidence.frame_step, confidences >= inventory.tuning.threshold
    if not kept.any():
        return None
    inside = leftovers.within(spans[kept], frames)
    others = leftovers.talkers_own(leftovers.speech(evidence, inventory) & ~inside, spans[kept], evidence)
    ours, other = (np.append(0, np.cumsum(each) * step) for each in (inside, others))
    reach = round(_CONTEXT_SECONDS / step)
    low, high = np.clip(spans + np.array([-reach, reach]), 0, frames).T
    kept &= other[high] - other[low] <= np.maximum(ours[high] - ours[low], leftovers.COURTESY_SECONDS)
    while (fragments := kept & (confidences < leftovers.SURE) & _runs_into(others, spans)).any():
        kept &= ~fragments
        others = others | leftovers.within(spans[fragments], frames)
    # In a loop of phrases a word cannot go alone, and takes along those between the same pauses.
    run = leftovers.runs(spans, evidence)
    for choice in (kept, ~np.isin(run, run[~kept])):
        is_enough = step * np.diff(spans[choice]).sum() >= _LEAST_SHARE_OF_SPEECH * (ours[-1] + other[-1])
        if is_enough and choices.accepts(tuple(compress(words, choice))):
            return choice
    return None


def _runs_into(others: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """The words with about their own length of other speech right beside them. They may be its syllables."""
    total, (start, end) = np.append(0, np.cumsum(others)), spans.T
    after = total[np.minimum(2 * end - start, len(others))] - total[end]
    before = total[start] - total[np.maximum(2 * start - end, 0)]
    return np.maximum(before, after) >= _MOSTLY * (end - start)


class PassedOver(StatePath):
    """A path with the filler in place of some of its words. Its scores are still the whole path's."""

    def __init__(self, path: StatePath, dropped: np.ndarray) -> None:
        phones = path.symbols.phones if GARBAGE in path.symbols.phones else (*path.symbols.phones, GARBAGE)
        self.score, self.symbols = path.score, path.symbols._replace(phones=phones)
        pieces = path.pieces.copy()
        ends = pieces["word"] != NONE
        lost = np.append(dropped, False)[np.cumsum(ends) - ends] & ~pieces["pause"]
        filler = {"label": CLASSES.index(SILENCE), "phone": phones.index(GARBAGE), "word": NONE, "tag": NONE}
        for name, value in filler.items():
            pieces[name][lost] = value
        pieces["first"][lost] = ~np.append(False, lost[:-1])[lost]
        pieces["pause"] |= lost
        self._arrays = pieces, path.units, path.frame_scores
