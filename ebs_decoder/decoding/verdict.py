"""Whether a sentence is what was said: its weakest word decides, and what it leaves over may object."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..grammar import Grammar
from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES, GARBAGE, GARBAGE_WORD, SILENCE
from ..results.evidence import Evidence
from ..search import Graph, StatePath
from .choices import Choices
from .confidence import Odds, probability
from .filler import with_filler
from .inventory import Inventory, search_scores
from .measures import COMPANY, FREEDOM, MEASURES, Measured, measure
from .rivals import own_spellings, weighted_as, word_loop

#: Speech with less than this share of the talker's energy, 14 dB down, is somebody else's.
QUIET = 0.04
_SYLLABLE_SECONDS = 0.15  # a weak sound belongs to the loudest one this near
#: Other speech is passed over up to this length, or up to the length of the words.
_COURTESY_SECONDS, _COURTESY_SLOPE_SECONDS = 0.8, 0.08
_DISTRACTION = 1.5  # the log odds that it costs at that length
_SHORTEST_LEFTOVER_SECONDS, _SHORTEST_WORD_SECONDS, _SHORTEST_TALK_SECONDS = 0.05, 0.1, 0.25
#: The log odds that count against a sentence when its own words, in any order, tell another story.
_OBJECTION = 3.0
#: The log odds that count against a first or last word that the sentence could do without.
_STRAY = 2.0
#: Where ten words could stand, or this share of the grammar's, the other words do not vouch for one.
_OPEN_WORDS, _OPEN_SHARE = 9.5, 0.3
#: People swallow these. Where the grammar leaves them little choice, they are as good as their neighbours.
_FUNCTION_WORDS = frozenset(["a", "an", "and", "for", "i", "is", "it", "me", "my", "of", "the", "to", "with"])
_FEW_ALTERNATIVES = math.log(3.5)
#: In a sentence of so many words, any word with few alternatives gains these log odds.
_MANY_WORDS, _CARRIED = 5, 1.5
_MOST_OWN_WORDS = 2000
_RELUCTANCE = 2.0  # the own words' filler is dearer, so that they try for what the sentence passed over
#: A recording with more words, or more seconds from its first to its last, is judged word by word.
_LONG_WORDS, _LONG_SECONDS = 24, 20.0
_CONTEXT_SECONDS = 1.5
_LEAST_SHARE_OF_LONG = 0.1
#: So many words, each less likely than this, may be taken for an aside such as "it's".
_MOST_ASIDES, _SURELY_NOT = 2, 0.04
_SURELY_SO, _CERTAIN = 0.9, 30.0
_ALTERNATIVES, _OPTIONAL = map(MEASURES.index, ("log alternatives", "optional"))
_HOPELESS = -5.0  # log odds below which no objection is looked for


class Verdict(NamedTuple):
    path: StatePath  # in a long recording, without its doubtful words
    words: list[float]  # confidences
    confidence: float
    spans: np.ndarray  # (words, 2) frames
    is_plain: bool = False  # one word, and no other speech


class Judge:
    """Judges paths through one grammar."""

    def __init__(self, inventory: Inventory, grammar: Grammar) -> None:
        self._inventory, self._grammar = inventory, grammar
        self._odds = Odds(inventory, "words")
        self.choices = Choices(grammar.word_graph)

    def __call__(self, path: StatePath, evidence: Evidence, thorough: bool = True) -> Verdict:
        """Unless ``thorough``, no rivals are searched and no word is dropped."""
        words, dictation = path.words, self.choices.is_dictation
        measured = measure(path, evidence, self._inventory)
        spans = measured.spans[:, 1:3]
        if not words:
            return Verdict(path, [], 0.0, spans)
        measured.values[:, FREEDOM] = self.choices.of(words)
        odds = self._odds(path, evidence, measured, rivals=thorough and not dictation)
        if GARBAGE_WORD in words:
            odds = [_CERTAIN if word == GARBAGE_WORD else o for word, o in zip(words, odds, strict=True)]
        if len(words) > 2 and not dictation:
            odds = _vouched_for(odds, words, measured.values[:, _ALTERNATIVES])
        if len(words) == 1 and self._is_alone(spans, evidence):
            return Verdict(path, [probability(odds[0])], probability(odds[0]), spans, is_plain=True)
        verdict = Verdict(path, [probability(o) for o in odds], 0.0, spans)
        if dictation:
            return verdict._replace(confidence=sum(verdict.words) / len(words))
        if thorough and _is_long(spans, evidence) and (kept := self._good_words(verdict, evidence)):
            return kept
        weakest = odds[0] if len(odds) == 1 else self._together(odds, measured)
        if thorough and weakest > _HOPELESS:
            weakest = self._objections(weakest, path, evidence, measured)
        return verdict._replace(confidence=probability(weakest))

    def background(self, verdict: Verdict, evidence: Evidence) -> np.ndarray | None:
        """The frames of quieter talk, if there is some and the sentence has taken a word from it."""
        spans, step = verdict.spans, evidence.frame_step
        if evidence.loudness is None or not verdict.words or self.choices.is_dictation:
            return None
        speech = self._speech(evidence)
        level = evidence.loudness * speech
        floor = QUIET * level.max()
        # A word's edges may hold the start or the echo of a louder one.
        is_loud = [level[a + (b - a) // 5 : b - (b - a) // 5].max() >= floor for a, b in spans.tolist()]
        if all(is_loud) or _is_long(spans, evidence):
            return None
        # A sure word that runs on from a loud one is the talker's own, however soft.
        run = np.cumsum(np.append(0, (spans[1:, 0] - spans[:-1, 1]) * step > _SYLLABLE_SECONDS))
        is_own = is_loud | ((np.array(verdict.words) >= _SURELY_SO) & np.isin(run, run[is_loud]))
        quiet = (_widened(level, evidence) < floor) & ~_within(spans[is_own], len(speech))
        talk = quiet & speech & ~_within(spans[np.array(verdict.words) > 0.5], len(speech))
        return quiet if not is_own.all() and talk.sum() * step >= _SHORTEST_TALK_SECONDS else None

    def asides(self, verdict: Verdict, evidence: Evidence) -> np.ndarray | None:
        """The frames of optional words that are surely something else, if the others are not in doubt."""
        doubtful = np.array(verdict.words) < self._inventory.tuning.threshold
        if doubtful.all() or not doubtful.any() or doubtful.sum() > _MOST_ASIDES or self.choices.is_dictation:
            return None
        rest = tuple(word for word, out in zip(verdict.path.words, doubtful, strict=True) if not out)
        if np.array(verdict.words)[doubtful].max() > _SURELY_NOT or not self.choices.accepts(rest):
            return None
        return ~_within(verdict.spans[~doubtful], len(evidence.scores))

    def _is_open(self, measured: Measured) -> np.ndarray:
        fewest = min(_OPEN_WORDS, _OPEN_SHARE * len(self._grammar.words))
        return measured.values[:, _ALTERNATIVES] >= math.log(fewest)

    def _together(self, odds: list[float], measured: Measured) -> float:
        """The weakest word's odds, or those that all the open words are right, as each may be wrong alone."""
        against = 1.0
        for i in np.flatnonzero(self._is_open(measured)).tolist():
            may_be_stray = i in (0, len(odds) - 1) and measured.values[i, _OPTIONAL]
            against *= 1 + math.exp(min(_STRAY * bool(may_be_stray) - odds[i], _CERTAIN))
            against = min(against, math.exp(_CERTAIN))
        return min(*odds, -math.log(max(against - 1, math.exp(-_CERTAIN))))

    def _speech(self, evidence: Evidence) -> np.ndarray:
        scores, inventory = evidence.scores, self._inventory
        return scores[:, inventory.garbage_unit] > scores[:, inventory.pause_unit]

    def _is_alone(self, spans: np.ndarray, evidence: Evidence) -> bool:
        ((start, end),), speech = spans.tolist(), self._speech(evidence)
        other = np.count_nonzero(speech) - np.count_nonzero(speech[start:end])
        return other * evidence.frame_step < _SHORTEST_LEFTOVER_SECONDS

    def _leftover(self, spans: np.ndarray, evidence: Evidence) -> np.ndarray:
        """The frames of speech outside ``spans``, but for quieter talk."""
        other = self._speech(evidence)
        for start, end in spans.tolist():
            other[start:end] = False
        if (
            evidence.loudness is not None
            and np.count_nonzero(other) * evidence.frame_step >= _SHORTEST_LEFTOVER_SECONDS
        ):
            other &= _widened(evidence.loudness * other, evidence) >= _floor(spans, evidence)
        return other

    def _objections(self, odds: float, path: StatePath, evidence: Evidence, measured: Measured) -> float:
        spans, step = measured.spans[:, 1:3], evidence.frame_step
        leftover = np.count_nonzero(self._leftover(spans, evidence)) * step
        if leftover >= _SHORTEST_LEFTOVER_SECONDS:
            allowed = max(_COURTESY_SECONDS, step * float((spans[:, 1] - spans[:, 0]).sum()))
            odds = min(
                odds - _DISTRACTION * leftover / allowed, (allowed - leftover) / _COURTESY_SLOPE_SECONDS
            )
        elif len(spans) == 1:
            return odds
        is_open = self._is_open(measured)
        may_be_forced = (
            is_open & (measured.values[:, _OPTIONAL] == 0) & (measured.values[:, _ALTERNATIVES] > 0)
        )
        if leftover < _SHORTEST_LEFTOVER_SECONDS and not may_be_forced.any():
            return odds
        if odds <= _HOPELESS or self._own_words is None or GARBAGE_WORD in path.words:
            return odds

        tuning = self._inventory.tuning
        rival = search_scores(self._own_words, evidence.scores, beam=tuning.beam, lattice_beam=0).best
        theirs = measure(rival, evidence, self._inventory)
        pairs, made_up, missed = _paired(spans, theirs.spans[:, 1:3])
        lead = np.append(0, np.cumsum(rival.frame_scores - path.frame_scores))
        gains = lead[spans[:, 1]] - lead[spans[:, 0]]
        made_up += [
            i for i, j in pairs if path.words[i] != rival.words[j] and gains[i] > self._inventory.filler.entry
        ]
        if may_be_forced[made_up].any():
            odds = min(odds, 0) - _OBJECTION
        floor = _floor(spans, evidence)
        missed = [
            i
            for i, (start, end) in zip(missed, theirs.spans[missed, 1:3].tolist(), strict=True)
            if (end - start) * step >= _SHORTEST_WORD_SECONDS
            and (evidence.loudness is None or evidence.loudness[start:end].max() >= floor)
        ]
        if missed:
            theirs.values[:, COMPANY] = 0  # each is judged as if it had been said alone
            theirs.values[:, FREEDOM] = *[math.log(len(self._own_words.words))] * 2, 0
            heard = self._odds(rival, evidence, Measured(theirs.values[missed], theirs.spans[missed]))
            odds = min(odds, -max(heard) + (-_OBJECTION if is_open.any() else _OBJECTION))
        return odds

    @cached_property
    def _own_words(self) -> Graph | None:
        graph = self._grammar.graph
        if len(graph.words) > _MOST_OWN_WORDS or not (spellings := own_spellings(graph)):
            return None
        loop = weighted_as(word_loop(spellings), self._grammar.word_graph)
        inventory = self._inventory
        return inventory.build(
            with_filler(loop, _RELUCTANCE * inventory.filler.entry), inventory.loop_penalty
        )

    def _good_words(self, verdict: Verdict, evidence: Evidence) -> Verdict | None:
        """Without the words that are doubtful or stand amid other speech, if the grammar allows the rest."""
        threshold, spans, step = self._inventory.tuning.threshold, verdict.spans, evidence.frame_step
        confidences = np.array(verdict.words)
        kept = confidences >= threshold
        if not threshold:
            return verdict._replace(confidence=float(confidences.mean()))
        if not kept.any():
            return None
        ours, other = (
            np.append(0, np.cumsum(frames) * step)
            for frames in (_within(spans[kept], len(evidence.scores)), self._leftover(spans[kept], evidence))
        )
        reach = round(_CONTEXT_SECONDS / step)
        low, high = np.clip(spans + np.array([-reach, reach]), 0, len(evidence.scores)).T
        kept &= other[high] - other[low] <= np.maximum(ours[high] - ours[low], _COURTESY_SECONDS)
        path = _PassedOver(verdict.path, ~kept) if not kept.all() else verdict.path
        if step * np.diff(spans[kept]).sum() < _LEAST_SHARE_OF_LONG * (ours[-1] + other[-1]):
            return verdict
        if not self.choices.accepts(path.words):
            return None
        return Verdict(path, confidences[kept].tolist(), float(confidences[kept].min()), spans[kept])


class _PassedOver(StatePath):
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


def _vouched_for(odds: list[float], words: tuple[str, ...], alternatives: np.ndarray) -> list[float]:
    is_slight = [
        w in _FUNCTION_WORDS and a < _FEW_ALTERNATIVES for w, a in zip(words, alternatives, strict=True)
    ]
    bonus = _CARRIED * (len(words) >= _MANY_WORDS)
    raised = [o + bonus * (a < _FEW_ALTERNATIVES) for o, a in zip(odds, alternatives.tolist(), strict=True)]
    for i in np.flatnonzero(is_slight).tolist():
        beside = [odds[j] for j in range(max(i - 2, 0), min(i + 3, len(odds))) if not is_slight[j]]
        raised[i] = max(raised[i], min(beside, default=odds[i]))
    return raised


def _is_long(spans: np.ndarray, evidence: Evidence) -> bool:
    return len(spans) > 1 and (
        len(spans) > _LONG_WORDS or (spans[-1, 1] - spans[0, 0]) * evidence.frame_step > _LONG_SECONDS
    )


def _within(spans: np.ndarray, frames: int) -> np.ndarray:
    inside = np.zeros(frames, bool)
    for start, end in spans.tolist():
        inside[start:end] = True
    return inside


def _widened(level: np.ndarray, evidence: Evidence) -> np.ndarray:
    """Each frame's level raised to that of its syllable."""
    reach = round(_SYLLABLE_SECONDS / evidence.frame_step)
    return sliding_window_view(np.pad(level, reach), 2 * reach + 1).max(axis=1)


def _floor(spans: np.ndarray, evidence: Evidence) -> float:
    """The loudness below which speech is not from whoever said the words at ``spans``."""
    if evidence.loudness is None:
        return 0.0
    peaks = sorted(evidence.loudness[start:end].max() for start, end in spans.tolist())
    return QUIET * float(peaks[len(peaks) // 2])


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
