"""From frame scores to results: one search, over the grammar or over a free loop."""

import math
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from ..grammar import Grammar
from ..phonetics import GARBAGE_WORD
from ..results import DecodeResult, Hypothesis, Segmentation, SegmentResult, Status
from ..results.evidence import Evidence
from ..search import Distinct, Graph, NoPathError, Search, StatePath, Trellis
from .inventory import Inventory, search_scores
from .leftovers import background
from .spotting import LIVE_STRIDE_SECONDS, Phrases, Spotter
from .verdict import Judge, Verdict

_SURELY_SPEECH = 0.5  # a calibrated confidence from which a sentence is not checked for vowels
#: The share of the filler's cost that is left where other speech is expected.
_CHEAP_FILLER = 0.1
_MOST_SHARED_ARCS, _STATES_A_COPY = 1000, 4


class Engine:
    """An inventory and a grammar, ready to search. Without a ``spot_threshold``, the model's is used."""

    def __init__(
        self, inventory: Inventory, grammar: Grammar, max_active: int, spot_threshold: float | None = None
    ) -> None:
        self.inventory, self.grammar, self.max_active = inventory, grammar, max_active
        self._spot_threshold = spot_threshold

    @cached_property
    def plain_graph(self) -> Graph:
        """The grammar with no filler. Raises ``GrammarError`` if the inventory lacks one of its phones."""
        return self.inventory.spell(self.grammar)

    @cached_property
    def graph(self) -> Graph:
        """With the filler, unless the choice is forced or the grammar is dictation."""
        if not self.inventory.tuning.threshold or self._judge.choices.is_dictation:
            return self.plain_graph
        return self.inventory.spell(self.grammar, filler=True)

    @cached_property
    def _judge(self) -> Judge:
        return Judge(self.inventory, self.grammar)

    @cached_property
    def _phrases(self) -> Phrases:
        return Phrases(self.inventory, self.grammar, self._judge.choices, self._room)

    @cached_property
    def _room(self) -> int:
        """``max_active``, and more where words have their own copies of first phones, which fill it."""
        graph = self.grammar.graph
        widest = int(np.bincount(graph.source).max(initial=0))
        copies = widest if widest > _MOST_SHARED_ARCS else 0
        return self.max_active + _STATES_A_COPY * copies

    def spotter(self, first_frame: int = 0, stride: float = LIVE_STRIDE_SECONDS) -> Spotter:
        return Spotter(self._phrases, self._spot_threshold, first_frame, stride)

    def begin(self) -> Search:
        """A search to step through one utterance, and then to hand to `judge`."""
        return Search(self.graph, **self._options(self.graph))

    def judge(self, search: Search, evidence: Evidence, n_best: int, name: str | None) -> DecodeResult:
        """End a search that has taken all of ``evidence``."""
        try:
            trellis = search.end()
        except NoPathError:
            trellis = None
        return self._result(trellis, evidence, n_best, name)

    def decode(self, evidence: Evidence, n_best: int, name: str | None) -> DecodeResult:
        self.inventory.allow_cut_edges(evidence.scores)
        return self._result(self._search(self.graph, evidence), evidence, n_best, name)

    def _result(
        self, trellis: Trellis | None, evidence: Evidence, n_best: int, name: str | None
    ) -> DecodeResult:
        time, threshold = evidence.time, self.inventory.tuning.threshold
        start, end = 0, len(evidence.scores)
        if trellis is None:
            return DecodeResult(
                audio=name, status="too_short", duration=evidence.duration, start=time(start), end=time(end)
            )
        verdict = self._judge(trellis.best, evidence)
        if threshold and not verdict.is_final:
            trellis, evidence, verdict = self._reconsider(trellis, evidence, verdict)
        status: Status = "ok" if verdict.words and verdict.confidence >= threshold else "no_match"
        if status == "ok":
            start, end = int(verdict.spans[0, 0]), int(verdict.spans[-1, 1])
        is_calibrated = "words" in self.inventory.calibration and verdict.path.words != (GARBAGE_WORD,)
        is_sure = is_calibrated and verdict.confidence >= _SURELY_SPEECH
        if evidence.is_flat():  # even a forced choice needs some signal
            status = "no_speech"
        elif status != "ok" or (threshold and not is_sure):
            free = self.inventory.compete(evidence)
            if not self.inventory.has_speech(free):
                status = "no_speech"
            elif status != "ok":
                # One frame at an edge may be a trace that was only allowed for.
                pieces, edge = free.pieces, int(self.inventory.tuning.cut_edge > 0)
                heard = pieces[~pieces["pause"] & (pieces["end"] > edge) & (pieces["start"] < end - edge)]
                start, end = int(heard["start"][0]), int(heard["end"][-1])
        return DecodeResult(
            audio=name, status=status, duration=evidence.duration, start=time(start), end=time(end),
            hypotheses=self._hypotheses(trellis, evidence, verdict, n_best),
            _evidence=evidence, _trellis=trellis, _compete=partial(self.inventory.compete, evidence),
        )  # fmt: skip

    def _reconsider(
        self, trellis: Trellis, evidence: Evidence, verdict: Verdict
    ) -> tuple[Trellis, Evidence, Verdict]:
        """Search again with a cheaper filler: over quieter talk, for ``<unk>``, or over an aside."""
        is_refused = verdict.confidence < self.inventory.tuning.threshold
        quiet = background(verdict.spans, np.array(verdict.words), evidence, self.inventory)
        if quiet is not None:
            trellis, evidence = self._again(self.graph, evidence, quiet)
            verdict = self._judge(trellis.best, evidence)
            if all(quiet[start:end].all() for start, end in verdict.spans.tolist()):
                verdict = verdict._replace(confidence=0.0)
        elif is_refused and GARBAGE_WORD in self.grammar.words:
            other, cheaper = self._again(self.plain_graph, evidence, slice(None))
            if GARBAGE_WORD in other.best.words:
                return other, cheaper, self._judge(other.best, evidence)
        elif is_refused and (asides := self._judge.asides(verdict, evidence)) is not None:
            other, cheaper = self._again(self.graph, evidence, asides)
            return other, cheaper, self._judge(other.best, evidence)
        return trellis, evidence, verdict

    def _again(
        self, graph: Graph, evidence: Evidence, frames: np.ndarray | slice
    ) -> tuple[Trellis, Evidence]:
        inventory, scores = self.inventory, evidence.scores.copy()
        cheap = scores[frames, inventory.best_unit] - _CHEAP_FILLER * inventory.filler.frame
        scores[frames, inventory.garbage_unit] = np.maximum(scores[frames, inventory.garbage_unit], cheap)
        return search_scores(graph, scores, **self._options(graph)), replace(evidence, scores=scores)

    def _hypotheses(
        self, trellis: Trellis, evidence: Evidence, best: Verdict, n_best: int
    ) -> tuple[Hypothesis, ...]:
        found = [self._hypothesis(best.path, trellis.best, trellis, evidence, best.words, best.confidence)]
        for path in trellis.n_best(n_best)[1:]:
            if path.words != best.path.words:
                verdict = self._judge(path, evidence, thorough=False)
                # No sentence is likelier than one that outscores it.
                bound = best.confidence * math.exp(min(path.score - trellis.best.score, 0))
                found.append(
                    self._hypothesis(
                        path, path, trellis, evidence, verdict.words, min(verdict.confidence, bound)
                    )
                )
        return tuple(found)

    def segment(
        self, evidence: Evidence, n_best: int, name: str | None, constrained: bool, distinct: Distinct
    ) -> SegmentResult:
        trellis = self._search(self.plain_graph if constrained else self.inventory.loop, evidence)
        if trellis is None:
            return SegmentResult(audio=name, status="too_short", duration=evidence.duration)
        paths = trellis.n_best(n_best, distinct)
        heard = self.inventory.has_speech(self.inventory.compete(evidence) if constrained else paths[0])
        return SegmentResult(
            audio=name, status="ok" if heard else "no_speech", duration=evidence.duration,
            segmentations=tuple([Segmentation(path.score, path, evidence) for path in paths]),
            _evidence=evidence, _trellis=trellis,
        )  # fmt: skip

    def _hypothesis(
        self, path: StatePath, searched: StatePath, trellis: Trellis, evidence: Evidence,
        words: list[float], confidence: float,
    ) -> Hypothesis:  # fmt: skip
        return Hypothesis(
            path.score, path, evidence, " ".join(path.words), confidence, words,
            partial(trellis.posterior, searched), partial(self.grammar.interpret, path.words),
        )  # fmt: skip

    def _options(self, graph: Graph) -> dict[str, Any]:
        tuning = self.inventory.tuning
        lattice_beam = tuning.lattice_beam if graph.words else tuning.segment_lattice_beam
        beam = self.inventory.beam(self.grammar) if graph.words else tuning.beam
        return {"beam": beam, "max_active": self._room, "lattice_beam": lattice_beam}

    def _search(self, graph: Graph, evidence: Evidence) -> Trellis | None:
        try:
            return search_scores(graph, evidence.scores, **self._options(graph))
        except NoPathError:  # scores are finite and silence can stretch, so only a lack of frames does this
            return None
