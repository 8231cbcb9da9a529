"""From frame posteriors to results: one search, over the grammar or over a free loop."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from ..grammar import Grammar
from ..phonetics import SONORANT_CLASSES
from ..results import DecodeResult, Hypothesis, Segmentation, SegmentResult, Status
from ..results.evidence import Evidence
from ..search import Distinct, Graph, NoPathError, Search, StatePath, Trellis, search
from .confidence import sentence_confidence, word_confidences, word_measures
from .inventory import Inventory

_SHORTEST_SPEECH_SECONDS = 0.03
_BLOCK_FRAMES = 4096


class Engine:
    """An inventory and a grammar, ready to search."""

    def __init__(self, inventory: Inventory, grammar: Grammar, max_active: int) -> None:
        self.inventory, self.grammar, self.max_active = inventory, grammar, max_active

    @cached_property
    def graph(self) -> Graph:
        """Raises ``GrammarError`` if the grammar needs a phone that the inventory lacks."""
        inventory = self.inventory
        return Graph.build(self.grammar.graph, inventory.topology, word_penalty=inventory.tuning.word_penalty)

    def decode(self, evidence: Evidence, n_best: int, name: str | None) -> DecodeResult:
        trellis = self._search(self.graph, evidence)
        if trellis is None:
            return DecodeResult(audio=name, status="too_short", duration=evidence.duration)
        competitor = self._compete(evidence)
        hypotheses = tuple(
            [self._hypothesis(path, trellis, competitor, evidence) for path in trellis.n_best(n_best)]
        )
        threshold, best = self.inventory.tuning.threshold, hypotheses[0]
        status: Status = "ok" if best.text and best.confidence >= threshold else "no_match"
        is_forced = status == "ok" and not threshold  # but even a forced choice needs some signal
        if evidence.is_flat() or not (is_forced or _has_speech(competitor, evidence)):
            status = "no_speech"
        return DecodeResult(
            audio=name, status=status, duration=evidence.duration, hypotheses=hypotheses,
            _evidence=evidence, _trellis=trellis, competitor=competitor,
        )  # fmt: skip

    def segment(
        self, evidence: Evidence, n_best: int, name: str | None, constrained: bool, distinct: Distinct
    ) -> SegmentResult:
        trellis = self._search(self.graph if constrained else self.inventory.loop, evidence)
        if trellis is None:
            return SegmentResult(audio=name, status="too_short", duration=evidence.duration)
        paths = trellis.n_best(n_best, distinct)
        heard = _has_speech(self._compete(evidence) if constrained else paths[0], evidence)
        return SegmentResult(
            audio=name, status="ok" if heard else "no_speech", duration=evidence.duration,
            segmentations=tuple([Segmentation(path.score, path, evidence) for path in paths]),
            _evidence=evidence, _trellis=trellis,
        )  # fmt: skip

    def _compete(self, evidence: Evidence) -> StatePath:
        """The best path with no grammar at all."""
        return _search_scores(self.inventory.competitor, evidence.scores, lattice_beam=0).best

    def _search(self, graph: Graph, evidence: Evidence) -> Trellis | None:
        tuning = self.inventory.tuning
        lattice_beam = tuning.lattice_beam if graph.words else tuning.segment_lattice_beam
        try:
            return _search_scores(
                graph,
                evidence.scores,
                beam=tuning.beam,
                max_active=self.max_active,
                lattice_beam=lattice_beam,
            )
        except NoPathError:  # scores are finite and silence can stretch, so only a lack of frames does this
            return None

    def _hypothesis(
        self, path: StatePath, trellis: Trellis, competitor: StatePath, evidence: Evidence
    ) -> Hypothesis:
        confidences = word_confidences(
            word_measures(path, competitor, evidence), self.inventory.confidence_weights
        )
        posterior = partial(trellis.posterior, path)
        return Hypothesis(
            path.score,
            path,
            evidence,
            " ".join(path.words),
            sentence_confidence(confidences),
            confidences,
            posterior,
        )


def _search_scores(graph: Graph, scores: np.ndarray, **options: Any) -> Trellis:
    """Half-precision scores go in by blocks, so that they are never all widened at once."""
    if scores.dtype == np.float32:
        return search(graph, scores, **options)
    blocks = partial(np.array_split, scores, len(scores) // _BLOCK_FRAMES + 1)
    running = Search(graph, replay=blocks, **options)
    for block in blocks():
        running.step(block)
    return running.end()


def _has_speech(path: StatePath, evidence: Evidence) -> bool:
    """Whether a free path holds a vowel or a sonorant consonant. Clicks and hiss alone are not speech."""
    pieces = zip(*(path.pieces[name].tolist() for name in ("label", "start", "end")), strict=True)
    voiced = sum([end - start for label, start, end in pieces if label in SONORANT_CLASSES])
    return voiced * evidence.frame_step > _SHORTEST_SPEECH_SECONDS
