"""From frame posteriors to results: one search, over the grammar or over a free loop."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from .acoustic.hierarchy import Hierarchy
from .acoustic.model import Floats, Model, Tuning
from .confidence import sentence_confidence, word_confidences, word_measures
from .evidence import Evidence
from .grammar import Grammar
from .phone_graph import free_loop
from .phonetics import CLASSES, PHONES, SONORANT_CLASSES, class_symbol
from .posteriors import spell
from .results import DecodeResult, Hypothesis, Segmentation, SegmentResult, Status
from .search import Distinct, Graph, NoPathError, Search, StatePath, Trellis, search
from .topology import Topology

_SHORTEST_SPEECH_SECONDS = 0.03
_MOST_FLOAT32_SCORES = 1 << 24  # about 20 minutes; more are kept as float16, which is good to 0.1%
_BLOCK_FRAMES = 4096


@dataclass(frozen=True, eq=False)
class Inventory:
    """The columns of a posterior matrix, and how to search them."""

    topology: Topology
    loop_symbols: tuple[str, ...]
    log_priors: Floats
    frame_step: float
    tuning: Tuning
    hierarchy: Hierarchy | None = None
    phone_bigram: Floats | None = None
    confidence_weights: tuple[float, ...] = ()

    @staticmethod
    def of_model(model: Model) -> "Inventory":
        symbols = tuple(map(class_symbol, CLASSES)) if model.phone_bigram is None else PHONES
        return Inventory(
            model.topology, symbols, model.log_priors, model.frame_step, model.tuning,
            model.hierarchy, model.phone_bigram, model.confidence_weights,
        )  # fmt: skip

    @staticmethod
    def of_labels(labels: tuple[str, ...], frame_step: float) -> "Inventory":
        """For someone else's classes or phones, whose priors we do not know."""
        topology, symbols = spell(labels, frame_step)
        tuning = Tuning(acoustic_scale=min(20 * frame_step, 1.0), switch_penalty=0.5, threshold=0.1)
        hierarchy = Hierarchy() if labels == CLASSES else None
        return Inventory(topology, symbols, np.zeros(len(labels), np.float32), frame_step, tuning, hierarchy)

    def tuned(self, options: dict[str, float]) -> "Inventory":
        if "lattice_beam" in options:
            options = {**options, "segment_lattice_beam": options["lattice_beam"]}
        return replace(self, tuning=replace(self.tuning, **options))

    @cached_property
    def loop(self) -> Graph:
        """For unconstrained segmentation."""
        return Graph.build(
            free_loop(self.loop_symbols, self.tuning.switch_penalty, self.phone_bigram), self.topology
        )

    @cached_property
    def competitor(self) -> Graph:
        """The loop with no idea of English, so that a rare word faces no harder a rival than a common one."""
        return Graph.build(free_loop(self.loop_symbols, self.tuning.switch_penalty), self.topology)

    @cached_property
    def _shifts(self) -> dict[bool, Floats]:
        scaled, tuning = self.log_priors * self.tuning.acoustic_scale, self.tuning
        return {True: scaled * tuning.prior_scale, False: scaled * tuning.segment_prior_scale}

    def evidence(
        self,
        log_posteriors: Floats,
        loudness: Floats | None,
        duration: float,
        *,
        constrained: bool,
        first_frame: int = 0,
    ) -> Evidence:
        """Turns ``log_posteriors`` into scores in place."""
        scale, shift = self.tuning.acoustic_scale, self._shifts[constrained]
        log_posteriors *= scale
        log_posteriors -= shift
        if log_posteriors.size > _MOST_FLOAT32_SCORES:
            log_posteriors = log_posteriors.astype(np.float16)
        return Evidence(
            log_posteriors, scale, shift, self.hierarchy, loudness, self.frame_step, duration, first_frame
        )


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
