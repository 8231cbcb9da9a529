"""Hesitations and courtesies beside a sentence. Once recognised, they count as pauses."""

import math
from dataclasses import replace

import numpy as np

from ..results.evidence import Evidence
from ..search import Graph, NoPathError, StatePath, search
from .confidence import Odds
from .filler import with_filler
from .inventory import Inventory
from .measures import measure
from .own_words import as_if_alone
from .rivals import spell_out

#: A last sound may be shared with the next word, as in "it's seven".
_SPELLINGS = {
    "um": "AH M, AA M, ER M", "uh": "AH, AA, ER", "well": "W EH L", "okay": "OW K EY",
    "it's": "IH T S, IH T", "that's": "DH AE T S, DH AE T",
    "please": "P L IY Z", "thanks": "TH AE NG K S", "thank you": "TH AE NG K Y UW",
}  # fmt: skip
_SHORTEST_SECONDS, _LONGEST_SECONDS = 0.12, 1.5  # of the speech in a gap between words


def courtesies_graph(inventory: Inventory) -> Graph:
    """One courtesy or two."""
    spellings = {word: [tuple(way.split()) for way in ways.split(",")] for word, ways in _SPELLINGS.items()}
    graph = spell_out([(i, i + 1, word) for i in range(2) for word in spellings], [1, 2], spellings)
    return inventory.build(with_filler(graph, inventory.filler.entry), inventory.loop_penalty)


def without_courtesies(
    graph: Graph,
    own_words: Graph | None,
    spans: np.ndarray,
    other: np.ndarray,
    evidence: Evidence,
    odds: Odds,
) -> Evidence | None:
    """The evidence with a pause in place of each courtesy among the ``other`` speech, if there is one."""
    inventory, step, found = odds.inventory, evidence.frame_step, []
    for start, end in np.concatenate([[0], spans.ravel(), [len(other)]]).reshape(-1, 2).tolist():
        if _SHORTEST_SECONDS <= np.count_nonzero(other[start:end]) * step <= _LONGEST_SECONDS:
            loudness = None if evidence.loudness is None else evidence.loudness[start:end]
            gap = replace(evidence, scores=evidence.scores[start:end], loudness=loudness)
            found += [(start + low, start + high) for low, high in _courtesies(graph, own_words, gap, odds)]
    if not found:
        return None
    scores = evidence.scores.copy()
    for start, end in found:
        scores[start:end, inventory.pause_unit] = scores[start:end, inventory.best_unit]
    return replace(evidence, scores=scores)


def _courtesies(graph: Graph, own_words: Graph | None, gap: Evidence, odds: Odds) -> list[list[int]]:
    """Their frames. They must be likelier than not, and lead the grammar's words by what a word costs."""
    try:
        path = search(graph, gap.scores, lattice_beam=0).best
    except NoPathError:
        return []
    measured = as_if_alone(measure(path, gap, odds.inventory), math.log(len(_SPELLINGS)))
    if min(odds(path, gap, measured, rivals=False)) < 0:
        return []
    if own_words is not None:
        rival = search(own_words, gap.scores, beam=odds.inventory.tuning.beam, lattice_beam=0).best
        if path.score - rival.score < odds.inventory.loop_penalty or _is_answer(rival, own_words, gap, odds):
            return []
    spans = measured.spans[:, 1:3]
    return spans.tolist() if np.diff(spans).min() * gap.frame_step >= _SHORTEST_SECONDS else []


def _is_answer(path: StatePath, own_words: Graph, gap: Evidence, odds: Odds) -> bool:
    """Whether one word of the grammar would pass by itself. "Um" may fit an "on" even better."""
    if len(path.words) != 1:
        return False
    measured = as_if_alone(measure(path, gap, odds.inventory), math.log(len(own_words.words)))
    return odds(path, gap, measured, rivals=False)[0] > 0
