"""A second opinion from the grammar's own words in any order, which shows a word made up or left out."""

import math
from typing import NamedTuple

import numpy as np

from ..grammar import Grammar
from ..results.evidence import Evidence
from ..search import Graph, StatePath
from . import leftovers
from .confidence import Odds
from .filler import with_filler
from .inventory import Inventory, search_scores
from .measures import COMPANY, FREEDOM, Measured, measure
from .rivals import own_spellings, weighted_as, word_loop

_MOST_WORDS = 2000
_RELUCTANCE = 2.0  # the filler is dearer here, so that the words try for what the sentence passed over
_PENALTY_SHARE = 0.5  # the whole would drop short words that were said
_SHORTEST_WORD_SECONDS = 0.1


class Opinion(NamedTuple):
    made_up: list[int]  # the sentence's words that it does not hear
    missed: float  # the log odds of the likeliest word that it hears and the sentence lacks


def own_words_graph(grammar: Grammar, inventory: Inventory) -> Graph | None:
    """None for a vocabulary so large that any speech sounds like some of it."""
    if len(grammar.words) > _MOST_WORDS or not (spellings := own_spellings(grammar.graph)):
        return None
    loop = weighted_as(word_loop(spellings), grammar.word_graph)
    entry = _RELUCTANCE * inventory.filler.entry + inventory.tuning.repeat_penalty
    return inventory.build(with_filler(loop, entry), _PENALTY_SHARE * inventory.loop_penalty)


def second_opinion(
    graph: Graph, path: StatePath, spans: np.ndarray, evidence: Evidence, odds: Odds
) -> Opinion:
    inventory, loudness = odds.inventory, evidence.loudness
    rival = search_scores(graph, evidence.scores, beam=inventory.tuning.beam, lattice_beam=0).best
    theirs = measure(rival, evidence, inventory)
    pairs, made_up, spare = _paired(spans, theirs.spans[:, 1:3])
    lead = np.append(0, np.cumsum(rival.frame_scores - path.frame_scores))
    is_beaten = lead[spans[:, 1]] - lead[spans[:, 0]] > inventory.filler.entry
    made_up += [i for i, j in pairs if is_beaten[i] and path.words[i] != rival.words[j]]

    floor = leftovers.floor(spans, evidence)
    missed = [
        j
        for j, (start, end) in zip(spare, theirs.spans[spare, 1:3].tolist(), strict=True)
        if (end - start) * evidence.frame_step >= _SHORTEST_WORD_SECONDS
        and (loudness is None or loudness[start:end].max() >= floor)
    ]
    if not missed:
        return Opinion(made_up, -math.inf)
    alone = as_if_alone(Measured(theirs.values[missed], theirs.spans[missed]), math.log(len(graph.words)))
    return Opinion(made_up, max(odds(rival, evidence, alone)))


def as_if_alone(measured: Measured, log_choices: float) -> Measured:
    """Change the measures to those of words that were each the whole answer."""
    measured.values[:, COMPANY], measured.values[:, FREEDOM] = 0, (log_choices, log_choices, 0)
    return measured


def _paired(ours: np.ndarray, theirs: np.ndarray) -> tuple[list[tuple[int, int]], list[int], list[int]]:
    """Pair two paths' words by their overlap in time. Returns the pairs, and the words left over in each."""
    overlap = np.minimum(ours[:, 1, None], theirs[:, 1]) - np.maximum(ours[:, 0, None], theirs[:, 0])
    pairs = []
    left, right = set(range(len(ours))), set(range(len(theirs)))
    for i, j in sorted(np.argwhere(overlap > 0).tolist(), key=lambda pair: -overlap[pair[0], pair[1]]):
        if i in left and j in right:
            pairs.append((i, j))
            left.remove(i)
            right.remove(j)
    return pairs, sorted(left), sorted(right)
