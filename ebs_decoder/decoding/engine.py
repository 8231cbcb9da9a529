"""From frame posteriors to results: one search, over the grammar or over a free loop."""

from functools import cached_property, partial
from typing import Any

from ..grammar import Grammar
from ..phonetics import SONORANT_CLASSES
from ..results import DecodeResult, Hypothesis, Segmentation, SegmentResult, Status
from ..results.evidence import Evidence
from ..results.hypotheses import Meaning
from ..search import Distinct, Graph, NoPathError, Search, StatePath, Trellis
from .confidence import sentence_confidence, word_confidences
from .inventory import Inventory, search_scores

_SHORTEST_SPEECH_SECONDS = 0.03


class Engine:
    """An inventory and a grammar, ready to search."""

    def __init__(self, inventory: Inventory, grammar: Grammar, max_active: int) -> None:
        self.inventory, self.grammar, self.max_active = inventory, grammar, max_active

    @cached_property
    def plain_graph(self) -> Graph:
        """The grammar with no filler. Raises ``GrammarError`` if the inventory lacks one of its phones."""
        return self.inventory.build(self.grammar.graph, self.inventory.tuning.word_penalty)

    @property
    def graph(self) -> Graph:
        return self.plain_graph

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
        return self._result(self._search(self.graph, evidence), evidence, n_best, name)

    def _result(
        self, trellis: Trellis | None, evidence: Evidence, n_best: int, name: str | None
    ) -> DecodeResult:
        start, end = evidence.time(0), evidence.time(len(evidence.scores))
        if trellis is None:
            return DecodeResult(
                audio=name, status="too_short", duration=evidence.duration, start=start, end=end
            )
        hypotheses = tuple(
            self.hypothesis(path, trellis, evidence, word_confidences(path, evidence, self.inventory))
            for path in trellis.n_best(n_best)
        )
        threshold, best = self.inventory.tuning.threshold, hypotheses[0]
        status: Status = "ok" if best.text and best.confidence >= threshold else "no_match"
        is_forced = status == "ok" and not threshold  # but even a forced choice needs some signal
        if evidence.is_flat() or not (is_forced or _has_speech(self.inventory.compete(evidence), evidence)):
            status = "no_speech"
        if best.words:
            start, end = best.words[0].start, best.words[-1].end
        return DecodeResult(
            audio=name, status=status, duration=evidence.duration, hypotheses=hypotheses,
            start=start, end=end, _evidence=evidence, _trellis=trellis,
            _compete=partial(self.inventory.compete, evidence),
        )  # fmt: skip

    def segment(
        self, evidence: Evidence, n_best: int, name: str | None, constrained: bool, distinct: Distinct
    ) -> SegmentResult:
        trellis = self._search(self.plain_graph if constrained else self.inventory.loop, evidence)
        if trellis is None:
            return SegmentResult(audio=name, status="too_short", duration=evidence.duration)
        paths = trellis.n_best(n_best, distinct)
        heard = _has_speech(self.inventory.compete(evidence) if constrained else paths[0], evidence)
        return SegmentResult(
            audio=name, status="ok" if heard else "no_speech", duration=evidence.duration,
            segmentations=tuple([Segmentation(path.score, path, evidence) for path in paths]),
            _evidence=evidence, _trellis=trellis,
        )  # fmt: skip

    def hypothesis(
        self, path: StatePath, trellis: Trellis, evidence: Evidence, confidences: list[float]
    ) -> Hypothesis:
        return Hypothesis(
            path.score, path, evidence, " ".join(path.words), sentence_confidence(confidences), confidences,
            partial(trellis.posterior, path), partial(interpret, self.grammar, path.words),
        )  # fmt: skip

    def _options(self, graph: Graph) -> dict[str, Any]:
        tuning = self.inventory.tuning
        lattice_beam = tuning.lattice_beam if graph.words else tuning.segment_lattice_beam
        return {"beam": tuning.beam, "max_active": self.max_active, "lattice_beam": lattice_beam}

    def _search(self, graph: Graph, evidence: Evidence) -> Trellis | None:
        try:
            return search_scores(graph, evidence.scores, **self._options(graph))
        except NoPathError:  # scores are finite and silence can stretch, so only a lack of frames does this
            return None


def interpret(grammar: Grammar, words: tuple[str, ...]) -> Meaning:
    return grammar.interpret(words) if hasattr(grammar, "interpret") else (" ".join(words), {})


def _has_speech(path: StatePath, evidence: Evidence) -> bool:
    """Whether a free path holds a vowel or a sonorant consonant. Clicks and hiss alone are not speech."""
    pieces = zip(*(path.pieces[name].tolist() for name in ("label", "start", "end")), strict=True)
    voiced = sum([end - start for label, start, end in pieces if label in SONORANT_CLASSES])
    return voiced * evidence.frame_step > _SHORTEST_SPEECH_SECONDS
