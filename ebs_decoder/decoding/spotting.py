"""Finding a grammar's sentences inside other speech.

The search runs over a loop of the filler and the grammar. Its filler is dear, so it proposes many candidates,
and their confidence decides.
"""

import math
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from .._base.arrays import Floats
from ..errors import GrammarError
from ..grammar import Grammar
from ..graphs.penalty import with_repeat_penalty
from ..graphs.phone_graph import NONE
from ..phonetics import GARBAGE, GARBAGE_WORD, SILENCE
from ..results import Detection, Word
from ..results.evidence import Evidence
from ..search import Graph, Search, StatePath
from .choices import Choices
from .confidence import Odds, probability
from .filler import any_sound, with_arcs
from .inventory import Inventory
from .measures import FAR_SECONDS, Measured, measure

#: How often a stream, and a file, reads the search's best path.
LIVE_STRIDE_SECONDS, FILE_STRIDE_SECONDS = FAR_SECONDS, 20.0
#: The search starts afresh when it holds the first of these, and takes the second along.
_LONGEST_SEARCH_SECONDS, _OVERLAP_SECONDS = 8.0, 2.5
_LONGEST_SENTENCE_SECONDS = 60.0
#: As shares of the decoder's filler costs: a frame of filler, a frame of pause in a sentence, a sentence.
_FILLER_COST, _PAUSE_COST, _SENTENCE_COST = 1.0, 0.1, 1.0
_ROUGH_THRESHOLD = 0.7
_MOST_CHOICES = math.log(100)


def spotting_graph(sentences: Grammar, inventory: Inventory) -> Graph:
    """Any sounds and sentences. At least a frame of filler follows each sentence, and so marks its end."""
    costs = inventory.filler
    grammar = with_repeat_penalty(sentences.graph, sentences.word_graph, inventory.loop_penalty)
    moved = replace(grammar, source=grammar.source + 1, target=grammar.target + 1)
    ends = 1 + np.flatnonzero(grammar.final > -np.inf)
    loop = replace(moved, final=np.append(np.float32(0), np.full_like(grammar.final, -np.inf)))
    loop = with_arcs(
        loop, GARBAGE, np.append(0, ends), np.zeros(len(ends) + 1), np.append(0, grammar.final[ends - 1])
    )
    loop = with_arcs(loop, None, np.zeros(1), np.ones(1), np.array([-_SENTENCE_COST * costs.entry]))
    pause, sound = any_sound(inventory.pause_unit), any_sound(inventory.best_unit, _FILLER_COST * costs.frame)
    waiting = replace(any_sound(inventory.pause_unit, _PAUSE_COST * costs.frame), phone=SILENCE)
    topology = {**inventory.topology, GARBAGE: (pause, sound), SILENCE: (waiting,)}
    return replace(inventory, topology=topology).build(loop)


class Phrases:
    """A grammar that is ready to be spotted. Any number of spotters can share it."""

    def __init__(self, inventory: Inventory, grammar: Grammar, choices: Choices, max_active: int) -> None:
        if grammar.words == (GARBAGE_WORD,) or choices.is_dictation:
            raise GrammarError("this grammar matches any speech, so there is nothing to spot; decode with it")
        self.inventory, self._grammar, self._choices, self._max_active = (
            inventory,
            grammar,
            choices,
            max_active,
        )
        self._odds = Odds(inventory, "phrases")
        self._graph = spotting_graph(grammar, inventory)

    @cached_property
    def threshold(self) -> float:
        """The model's own."""
        return self.inventory.calibration.get("spotting threshold", (_ROUGH_THRESHOLD,))[0]

    def begin(self) -> Search:
        """The filler always reaches the end, so no scores need be kept for a second try."""
        beam = self.inventory.tuning.beam
        return Search(self._graph, beam=beam, max_active=self._max_active, lattice_beam=0, replay=list)

    def detections(
        self, path: StatePath, evidence: Evidence, measured: Measured, threshold: float
    ) -> list[Detection]:
        """Those of the measured sentences that reach ``threshold``."""
        odds = np.array(self._odds(path, evidence, measured))
        likely = np.flatnonzero(np.tanh(odds / 2) >= 2 * threshold - 1)
        spans, found = path.word_spans() if len(likely) else [], []
        for i in likely.tolist():
            said = [span for span in spans if measured.spans[i, 1] <= span.start < measured.spans[i, 2]]
            names = tuple(span.word for span in said)
            # Each sentence that the grammar might have given is one more chance of a false alarm.
            freedom = min(float(self._choices.of(names)[:, 0].sum()), _MOST_CHOICES)
            confidence = probability(odds[i] - freedom)
            if confidence >= threshold and any(name != GARBAGE_WORD for name in names):
                time = evidence.time
                words = tuple(
                    Word(w, time(start), time(end), confidence, tags) for w, tags, start, end in said
                )
                found.append(
                    Detection(
                        " ".join(names), words[0].start, words[-1].end, confidence, words,
                        partial(self._grammar.interpret, names),
                    )
                )  # fmt: skip
        return found


class Spotter:
    """Takes frames in blocks of any size, with the same results, in bounded memory. It is for one thread."""

    def __init__(self, phrases: Phrases, threshold: float | None, first_frame: int, stride: float) -> None:
        self._phrases, self._inventory = phrases, phrases.inventory
        self._threshold = phrases.threshold if threshold is None else threshold
        self._stride, self._settling = self._frames(stride), self._frames(FAR_SECONDS)
        self._scores = np.empty((0, self._inventory.garbage_unit + 1), np.float32)
        self._loudness = np.empty(0, np.float32)
        self._has_loudness = True
        self._first = first_frame  # the frame of the first row
        self._filled = self._searched = 0  # rows
        self._words: tuple[str, ...] = ()  # of the best path, at the last look
        self._is_pending = False  # whether some of them have yet to be judged
        self._found_until = -math.inf  # seconds
        self._judged: set[tuple[int, int]] = set()
        self._search = phrases.begin()

    def step(self, log_posteriors: Floats, loudness: Floats | None) -> list[Detection]:
        """Take more frames, and return the sentences that they settle."""
        self._store(self._inventory.scores(log_posteriors), loudness)
        found = []
        while self._searched + self._stride <= self._filled:
            self._search.step(self._scores[self._searched : self._searched + self._stride])
            self._searched += self._stride
            found += self._look()
        return found

    def finish(self) -> list[Detection]:
        """End the audio. It is taken to be followed by silence, which closes a sentence at its very end."""
        silence = np.full((self._settling, self._scores.shape[1]), -1e3, np.float32)
        silence[:, [self._inventory.pause_unit, self._inventory.best_unit]] = 0
        self._store(silence, np.zeros(len(silence), np.float32))
        self._search.step(self._scores[self._searched : self._filled])
        self._searched = self._filled
        return self._settled(self._search.end().best)

    def _frames(self, seconds: float) -> int:
        return max(round(seconds / self._inventory.frame_step), 1)

    def _store(self, scores: Floats, loudness: Floats | None) -> None:
        start, self._filled = self._filled, self._filled + len(scores)
        if self._filled > len(self._scores):
            self._scores = np.concatenate([self._scores[:start], scores, np.empty_like(self._scores[:start])])
            self._loudness = np.resize(self._loudness, len(self._scores))
        self._scores[start : self._filled] = scores
        self._has_loudness &= loudness is not None
        self._loudness[start : self._filled] = 0 if loudness is None else loudness

    def _look(self) -> list[Detection]:
        best = self._search.partial()
        assert best is not None  # the filler takes any frames
        is_full = self._searched >= self._frames(_LONGEST_SEARCH_SECONDS)
        # Words that are new at this look have seldom settled, so they wait for the next.
        found = self._settled(best.path) if self._is_pending or is_full else []
        if best.words != self._words:
            self._words, self._is_pending = best.words, bool(best.words)
        if is_full:
            self._restart(best.path)
        return found

    def _settled(self, path: StatePath) -> list[Detection]:
        """Judge the path's sentences that are new, and that enough frames have followed."""
        rows, inventory = slice(self._searched), self._inventory
        loudness = self._loudness[rows] if self._has_loudness else None
        evidence = inventory.evidence_of(self._scores[rows], loudness, 0.0, self._first)
        values, spans = measure(path, evidence, inventory, phrases=True)
        ends = path.pieces["end"][path.pieces["word"] != NONE]
        self._is_pending = bool(len(ends)) and not (
            len(spans) and ends[-1] <= spans[-1, 2] <= self._searched - self._settling
        )
        new = [
            i
            for i, (_, start, end, _) in enumerate(spans.tolist())
            if end + self._settling <= self._searched
            and (start, end) not in self._judged
            and evidence.time((start + end) / 2) > self._found_until
        ]
        if not new:
            return []
        self._judged.update(map(tuple, spans[new, 1:3].tolist()))
        found = self._phrases.detections(path, evidence, Measured(values[new], spans[new]), self._threshold)
        if found:
            self._found_until = found[-1].end
        return found

    def _restart(self, path: StatePath) -> None:
        """Drop old rows, and search the rest afresh from a frame where the best path is in the filler."""
        pieces, cut = path.pieces, self._searched - self._frames(_OVERLAP_SECONDS)
        filler = pieces[pieces["pause"] & (pieces["phone"] == path.symbols.phones.index(GARBAGE))]
        ends = filler["end"][filler["start"] <= cut]
        if self._searched < self._frames(_LONGEST_SENTENCE_SECONDS):
            cut = min(cut, int(ends[-1]) - 1 if len(ends) else 0)
        if cut <= 0:
            return
        kept = self._filled - cut
        self._scores[:kept], self._loudness[:kept] = (
            self._scores[cut : self._filled],
            self._loudness[cut : self._filled],
        )
        self._first, self._filled, self._searched = self._first + cut, kept, self._searched - cut
        self._judged = {(start - cut, end - cut) for start, end in self._judged if start >= cut}
        self._search.begin()
        self._search.step(self._scores[: self._searched])
