"""Whether a sentence is what was said: its weakest word decides, and what it leaves over may object.

The constants are in log odds, which are calibrated and so suit any model.
They say what each kind of mistake is worth.
"""

import math
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..grammar import Grammar
from ..phonetics import GARBAGE_WORD
from ..results.evidence import Evidence
from ..search import Graph, StatePath
from . import leftovers
from .choices import Choices
from .confidence import Odds, probability
from .courtesies import courtesies_graph, without_courtesies
from .inventory import Inventory
from .long_recordings import PassedOver, good_words, is_long
from .measures import FREEDOM, MEASURES, Measured, in_classes, measure
from .own_words import own_words_graph, second_opinion

_OBJECTION = 3.0  # against a sentence when its own words, in any order, tell another story
_STRAY = 2.0  # against a first or last word that the sentence could do without
_DISTRACTION = 1.5  # against a sentence with as much other speech as is allowed
_EXCESS_A_SECOND = 12.5  # against one with more
_CARRIED = 1.5  # for a word that is not open, in a sentence of many words
_HOPELESS, _CERTAIN = -5.0, 30.0

#: A word is open where ten could stand, or this share of the grammar's. The others do not vouch for it.
_OPEN_WORDS, _OPEN_SHARE = 9.5, 0.3
_FEW_ALTERNATIVES, _MANY_WORDS = math.log(3.5), 5
#: People swallow these. With few alternatives, they are as good as their neighbours.
_FUNCTION_WORDS = frozenset(["a", "an", "and", "for", "i", "is", "it", "me", "my", "of", "the", "to", "with"])
#: So many words, each less likely than this, may be taken for an aside such as "it's".
_MOST_ASIDES, _SURELY_NOT = 2, 0.04
_ALTERNATIVES, _OPTIONAL = map(MEASURES.index, ("log alternatives", "optional"))


class Verdict(NamedTuple):
    path: StatePath  # in a long recording, without its doubtful words
    words: list[float]  # confidences
    confidence: float
    spans: np.ndarray  # (words, 2) frames
    is_final: bool = False  # no other search could improve on it


class Judge:
    """Judges paths through one grammar."""

    def __init__(self, inventory: Inventory, grammar: Grammar) -> None:
        self._inventory, self._grammar = inventory, grammar
        self._odds = Odds(inventory, "words")
        self.choices = Choices(grammar.word_graph)

    def __call__(self, path: StatePath, evidence: Evidence, thorough: bool = True) -> Verdict:
        """Unless ``thorough``, no rivals or courtesies are searched and no word is dropped."""
        return self._verdict(path, evidence, thorough, polite=thorough)

    def _verdict(self, path: StatePath, evidence: Evidence, thorough: bool, polite: bool) -> Verdict:
        words, inventory, dictation = path.words, self._inventory, self.choices.is_dictation
        measured = measure(path, evidence, inventory)
        spans = measured.spans[:, 1:3]
        if not words:
            return Verdict(path, [], 0.0, spans, is_final=True)
        measured.values[:, FREEDOM] = self.choices.of(words)
        odds = self._odds(path, evidence, measured, rivals=thorough and not dictation)
        if GARBAGE_WORD in words:
            odds = [_CERTAIN if word == GARBAGE_WORD else o for word, o in zip(words, odds, strict=True)]
        if len(words) > 2 and not dictation:
            odds = _vouched_for(odds, words, measured.values[:, _ALTERNATIVES], self._is_open(measured))
        confidences = [probability(o) for o in odds]
        if dictation:
            return Verdict(path, confidences, sum(confidences) / len(words), spans, is_final=True)
        if thorough and len(words) > 1 and is_long(words, spans, evidence, self.choices):
            return self._long(path, confidences, spans, evidence)

        other = leftovers.outside(spans, evidence, inventory)
        if len(words) == 1 and other is None:
            return Verdict(
                path, confidences, confidences[0], spans, confidences[0] >= inventory.tuning.threshold
            )
        if polite and other is not None and self._courtesies is not None and not in_classes(path):
            rest = without_courtesies(self._courtesies, self._own_words, spans, other, evidence, self._odds)
            if rest is not None:
                return self._verdict(path, rest, thorough, polite=False)
        whole = self._together(odds, measured)
        if thorough:
            whole = self._after_objections(whole, path, evidence, measured, other)
        return Verdict(path, confidences, probability(whole), spans)

    def asides(self, verdict: Verdict, evidence: Evidence) -> np.ndarray | None:
        """The frames beside the good words, if the others are optional and surely something else."""
        confidences = np.array(verdict.words)
        is_good = confidences >= self._inventory.tuning.threshold
        doubtful = confidences[~is_good]
        if not (is_good.any() and 0 < len(doubtful) <= _MOST_ASIDES and doubtful.max() < _SURELY_NOT):
            return None
        if not self.choices.accepts(tuple(compress(verdict.path.words, is_good))):
            return None
        return ~leftovers.within(verdict.spans[is_good], len(evidence.scores))

    def _long(self, path: StatePath, words: list[float], spans: np.ndarray, evidence: Evidence) -> Verdict:
        confidences, threshold = np.array(words), self._inventory.tuning.threshold
        if not threshold:
            return Verdict(path, words, float(confidences.mean()), spans, is_final=True)
        kept = good_words(path.words, confidences, spans, evidence, self._inventory, self.choices)
        if kept is None:
            return Verdict(path, words, 0.0, spans, is_final=True)
        path, words = path if kept.all() else PassedOver(path, ~kept), confidences[kept].tolist()
        return Verdict(path, words, min(words), spans[kept], is_final=True)

    def _is_open(self, measured: Measured) -> np.ndarray:
        fewest = min(_OPEN_WORDS, _OPEN_SHARE * len(self._grammar.words))
        return measured.values[:, _ALTERNATIVES] >= math.log(fewest)

    def _together(self, odds: list[float], measured: Measured) -> float:
        """The weakest word's odds, or those that all the open words are right, as each may be wrong alone."""
        all_right = 1.0
        for i in np.flatnonzero(self._is_open(measured)).tolist():
            may_be_stray = i in (0, len(odds) - 1) and bool(measured.values[i, _OPTIONAL])
            all_right *= probability(odds[i] - _STRAY * may_be_stray)
        return min(*odds, math.log((all_right + 1e-12) / (1 - all_right + 1e-12)))

    def _after_objections(
        self, odds: float, path: StatePath, evidence: Evidence, measured: Measured, other: np.ndarray | None
    ) -> float:
        spans, values, step = measured.spans[:, 1:3], measured.values, evidence.frame_step
        seconds = 0.0 if other is None else step * int(leftovers.talkers_own(other, spans, evidence).sum())
        if has_leftover := seconds >= leftovers.SHORTEST_SECONDS:
            allowed = max(leftovers.COURTESY_SECONDS, step * float(np.diff(spans).sum()))
            odds = min(odds - _DISTRACTION * seconds / allowed, _EXCESS_A_SECOND * (allowed - seconds))
        is_open = self._is_open(measured)
        may_be_forced = is_open & (values[:, _OPTIONAL] == 0) & (values[:, _ALTERNATIVES] > 0)
        is_worth_asking = has_leftover or (len(spans) > 1 and may_be_forced.any())
        if not is_worth_asking or odds <= _HOPELESS or GARBAGE_WORD in path.words or self._own_words is None:
            return odds
        made_up, missed = second_opinion(self._own_words, path, spans, evidence, self._odds)
        if may_be_forced[made_up].any():
            odds = min(odds, 0) - _OBJECTION
        # A word left out spoils a string, but seldom a sentence that has no open word.
        return min(odds, -missed - (_OBJECTION if is_open.any() else -_OBJECTION))

    @cached_property
    def _courtesies(self) -> Graph | None:
        """Only a calibrated model of phones can tell such short words."""
        inventory = self._inventory
        return courtesies_graph(inventory) if "words with rivals" in inventory.calibration else None

    @cached_property
    def _own_words(self) -> Graph | None:
        return own_words_graph(self._grammar, self._inventory)


def _vouched_for(
    odds: list[float], words: tuple[str, ...], alternatives: np.ndarray, is_open: np.ndarray
) -> list[float]:
    is_slight = (alternatives < _FEW_ALTERNATIVES) & [word in _FUNCTION_WORDS for word in words]
    raised: list[float] = (odds + _CARRIED * (len(words) >= _MANY_WORDS) * ~is_open).tolist()
    for i in compress(range(len(words)), is_slight):
        beside = [odds[j] for j in range(max(i - 2, 0), min(i + 3, len(odds))) if not is_slight[j]]
        raised[i] = max(raised[i], min(beside, default=odds[i]))
    return raised
