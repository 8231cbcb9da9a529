"""What the search needs to know about the columns of a posterior matrix."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from .._base.arrays import Floats
from .._base.jit import kernel
from ..acoustic.hierarchy import Hierarchy
from ..acoustic.model import BUNDLED_MODELS, Model, Tuning
from ..errors import ModelError
from ..grammar import Grammar
from ..graphs.penalty import with_repeat_penalty
from ..graphs.phone_graph import NONE, PhoneGraph, free_loop
from ..graphs.topology import Topology
from ..phonetics import CLASSES, FRICATIVES, GARBAGE, PHONES, SILENCE, SONORANT_CLASSES, class_symbol
from ..results.evidence import Evidence
from ..search import Graph, Search, StatePath, Trellis, search
from .filler import FillerCosts, any_sound, with_filler
from .posteriors import spell
from .rivals import common_spellings, word_loop

_MOST_FLOAT32_SCORES = 1 << 24  # about 20 minutes; more are kept as float16, which is good to 0.1%
_SHORTEST_SPEECH_SECONDS = 0.03
_BLOCK_FRAMES = 4096
#: The filler's cost a frame before the acoustic scale, where no calibration gives it.
_ROUGH_FILLER_AMONG_PHONES, _ROUGH_FILLER_AMONG_CLASSES = 2.5, 1.5
_FILLER_ENTRY_SECONDS = 0.05  # entering the filler costs as much as staying in it for this long
#: The share of its cost that the filler pays in silence, so that it leaves its edges to a pause.
_FILLER_IN_SILENCE = 0.01
_SCALE_A_SECOND = 22  # of frame step: the acoustic scale at which n-grams count as written
_NGRAM_BEAM = 15.0
#: N-grams favour short words, so an unknown long one is heard as several. These lean the other way.
_NGRAM_WORD_COST, _NGRAM_PHONE_GAIN = 1.0, 0.3


@dataclass(frozen=True, eq=False)
class Inventory:
    """The columns of a posterior matrix, and how to search them.

    Scores have two columns after the units: each frame's best sound, and `GARBAGE`.
    """

    topology: Topology
    loop_symbols: tuple[str, ...]
    log_priors: Floats
    frame_step: float
    tuning: Tuning
    hierarchy: Hierarchy | None = None
    phone_bigram: Floats | None = None
    calibration: Mapping[str, tuple[float, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "topology", {GARBAGE: (any_sound(self.garbage_unit),), **self.topology})

    given: frozenset[str] = frozenset()  # the settings that the user chose

    @staticmethod
    def of_model(model: Model) -> "Inventory":
        symbols = tuple(map(class_symbol, CLASSES)) if model.phone_bigram is None else PHONES
        return Inventory(
            model.topology, symbols, model.log_priors, model.frame_step, model.tuning,
            model.hierarchy, model.phone_bigram, model.calibration or _borrowed_calibration(model),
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
        if "word_penalty" in options:  # a user's is the whole cost of a word
            options = {**options, "repeat_penalty": 0.0}
        return replace(self, tuning=replace(self.tuning, **options), given=frozenset(options))

    @property
    def best_unit(self) -> int:
        return len(self.log_priors)

    @property
    def garbage_unit(self) -> int:
        return len(self.log_priors) + 1

    @cached_property
    def pause_unit(self) -> int:
        return self.topology[SILENCE][0].pieces[0].states[0].unit

    @cached_property
    def sounds(self) -> range:
        """The columns that compete for a frame: a tree's leaves, without the classes above them."""
        below_classes = self.hierarchy is not None and self.best_unit > len(CLASSES)
        return range(len(CLASSES) if below_classes else 0, self.best_unit)

    @cached_property
    def has_phones(self) -> bool:
        """Whether the sounds are finer than the broad classes."""
        return len(self.sounds) > len(CLASSES)

    @cached_property
    def filler(self) -> FillerCosts:
        rough = _ROUGH_FILLER_AMONG_PHONES if self.has_phones else _ROUGH_FILLER_AMONG_CLASSES
        frame = self.tuning.acoustic_scale * self.calibration.get("filler", (rough,))[0]
        return FillerCosts(frame, frame * _FILLER_ENTRY_SECONDS / self.frame_step)

    @cached_property
    def usual(self) -> Floats:
        """(2, columns): a true word's mean shortfall, and the log seconds of a phone that begins there."""
        columns = self.garbage_unit + 1
        rows = [
            self.calibration.get(name, (rough,) * columns)
            for name, rough in (("usual shortfall", 0.0), ("usual log seconds", -2.5))
        ]
        if any(len(row) != columns for row in rows):
            raise ModelError("the model is damaged: its calibration does not match its tree")
        return np.array(rows, np.float32)

    def build(self, graph: PhoneGraph, word_penalty: float = 0.0) -> Graph:
        """Spell a graph in these columns. Raises ``GrammarError`` if it needs a phone that they lack."""
        return Graph.build(graph, self.topology, word_penalty=word_penalty)

    def spell(self, grammar: Grammar, filler: bool = False) -> Graph:
        """A grammar with the cost of its words."""
        if grammar.lm_weight is not None:  # n-grams charge for each word themselves
            graph, scale = grammar.graph, np.float32(self.ngram_scale)
            weight = graph.weight
            if self.phone_bigram is not None and "word_penalty" not in self.given:
                is_phone = (graph.symbol != NONE) & ~graph.pause
                weight = weight + _NGRAM_PHONE_GAIN * is_phone - _NGRAM_WORD_COST * (graph.word != NONE)
            graph = replace(graph, weight=scale * weight.astype(np.float32), final=scale * graph.final)
            penalty = self.tuning.word_penalty if "word_penalty" in self.given else 0.0
            return self.build(with_filler(graph, self.filler.entry) if filler else graph, penalty)
        graph = with_repeat_penalty(grammar.graph, grammar.word_graph, self.tuning.repeat_penalty)
        if filler:  # it pays what a word would, or it would be the cheaper way to say one
            repeat = float((grammar.graph.weight - graph.weight).max())
            graph = with_filler(graph, self.filler.entry + repeat)
        return self.build(graph, self.tuning.word_penalty)

    @property
    def ngram_scale(self) -> float:
        """What brings log probabilities of words to the scale of these scores."""
        return min(self.tuning.acoustic_scale / (_SCALE_A_SECOND * self.frame_step), 1.0)

    def beam(self, grammar: Grammar) -> float:
        """Under n-grams every word is always open, so a wide beam costs much and finds no more."""
        if grammar.lm_weight is None or "beam" in self.given:
            return self.tuning.beam
        return min(self.tuning.beam, _NGRAM_BEAM * self.ngram_scale)

    @property
    def loop_penalty(self) -> float:
        """What a word costs where any word may follow it."""
        return self.tuning.word_penalty + self.tuning.repeat_penalty

    @cached_property
    def loop(self) -> Graph:
        """For unconstrained segmentation."""
        return self.build(free_loop(self.loop_symbols, self.tuning.switch_penalty, self.phone_bigram))

    @cached_property
    def competitor(self) -> Graph:
        """The loop with no idea of English."""
        return self.build(free_loop(self.loop_symbols, self.tuning.switch_penalty))

    @cached_property
    def common_words(self) -> Graph:
        """Any string of everyday English words."""
        loop = with_filler(word_loop(common_spellings()), self.filler.entry)
        return self.build(loop, self.filler.word)

    def has_speech(self, free: StatePath) -> bool:
        """Whether a free path holds a vowel or a sonorant consonant. Clicks and hiss alone are not speech."""
        pieces = zip(*(free.pieces[name].tolist() for name in ("label", "start", "end")), strict=True)
        voiced = sum([end - start for label, start, end in pieces if label in SONORANT_CLASSES])
        return voiced * self.frame_step > _SHORTEST_SPEECH_SECONDS

    def compete(self, evidence: Evidence) -> StatePath:
        """The best path with no grammar at all."""
        return search_scores(self.competitor, evidence.scores, lattice_beam=0).best

    @cached_property
    def _shifts(self) -> dict[bool, Floats]:
        scaled, tuning = self.log_priors * self.tuning.acoustic_scale, self.tuning
        return {True: scaled * tuning.prior_scale, False: scaled * tuning.segment_prior_scale}

    def scores(self, log_posteriors: Floats, constrained: bool = True) -> Floats:
        """(frames, units) to (frames, units + 2), row by row."""
        scores = np.empty((len(log_posteriors), self.garbage_unit + 1), np.float32)
        _fill_scores(
            np.ascontiguousarray(log_posteriors, np.float32), self.tuning.acoustic_scale,
            self._shifts[constrained], self.sounds.start, self.pause_unit, self.filler.frame, scores,
        )  # fmt: skip
        return scores

    def allow_cut_edges(self, scores: Floats) -> None:
        """Trimming by level cuts fricatives off a recording's ends, so a trace of any may stand there."""
        if self.tuning.cut_edge and len(scores):
            floors = self._trace_floors
            for row in scores[0], scores[-1]:
                np.maximum(row, floors, out=row)

    @cached_property
    def _trace_floors(self) -> Floats:
        units = [self.topology[phone][-1].pieces[0].states[0].unit for phone in FRICATIVES]
        floors = np.full(self.garbage_unit + 1, -np.inf, np.float32)
        floors[units] = self.tuning.acoustic_scale * np.log(self.tuning.cut_edge) - self._shifts[True][units]
        return floors

    def evidence(
        self,
        log_posteriors: Floats,
        loudness: Floats | None,
        duration: float,
        *,
        constrained: bool,
        first_frame: int = 0,
    ) -> Evidence:
        scores = self.scores(log_posteriors, constrained)
        return self.evidence_of(scores, loudness, duration, first_frame, constrained)

    def evidence_of(
        self,
        scores: Floats,
        loudness: Floats | None,
        duration: float,
        first_frame: int = 0,
        constrained: bool = True,
    ) -> Evidence:
        """Wrap rows that ``scores`` gave."""
        if scores.size > _MOST_FLOAT32_SCORES:
            scores = scores.astype(np.float16)
        return Evidence(
            scores, self.tuning.acoustic_scale, self._shifts[constrained], self.sounds, self.hierarchy,
            loudness, self.frame_step, duration, first_frame,
        )  # fmt: skip


def _borrowed_calibration(model: Model) -> Mapping[str, tuple[float, ...]]:
    """A model that has none takes that of the bundled model with the same units, if there is one."""
    like = (each for each in map(Model.load, BUNDLED_MODELS) if each.hierarchy.units == model.hierarchy.units)
    return next((each.calibration for each in like), {})


def search_scores(graph: Graph, scores: np.ndarray, **options: Any) -> Trellis:
    """Half-precision scores go in by blocks, so that they are never all widened at once."""
    if scores.dtype == np.float32:
        return search(graph, scores, **options)
    blocks = partial(np.array_split, scores, len(scores) // _BLOCK_FRAMES + 1)
    running = Search(graph, replay=blocks, **options)
    for block in blocks():
        running.step(block)
    return running.end()


@kernel(_nrt=False)
def _fill_scores(
    log_posteriors: Floats,
    scale: float,
    shift: Floats,
    first_sound: int,
    pause: int,
    cost: float,
    out: Floats,
) -> None:
    units, weight = len(shift), np.float32(scale)
    for t in range(len(out)):
        heard, row = log_posteriors[t], out[t]
        for unit in range(units):
            row[unit] = heard[unit] * weight - shift[unit]
        best = row[first_sound]
        for unit in range(first_sound, units):
            best = row[np.uint64(unit)] if row[np.uint64(unit)] > best else best
        row[units], row[units + 1] = best, max(best - cost, row[pause] - cost * _FILLER_IN_SILENCE)
