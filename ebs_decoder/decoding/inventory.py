"""What the search needs to know about the columns of a posterior matrix."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from .._base.arrays import Floats
from ..acoustic.hierarchy import Hierarchy
from ..acoustic.model import Model, Tuning
from ..graphs.phone_graph import free_loop
from ..graphs.topology import Topology
from ..phonetics import CLASSES, PHONES, class_symbol
from ..results.evidence import Evidence
from ..search import Graph
from .posteriors import spell

_MOST_FLOAT32_SCORES = 1 << 24  # about 20 minutes; more are kept as float16, which is good to 0.1%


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
