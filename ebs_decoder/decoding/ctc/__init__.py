"""Searching users' CTC posteriors. CTC's rules become part of the graph, so any grammar serves."""

from dataclasses import dataclass, field

import numpy as np

from ...acoustic.model import Tuning
from ...graphs.phone_graph import PhoneGraph
from ...search import Graph, StatePath
from ..confidence import Network
from ..inventory import Inventory
from ..measures import MEASURES
from .alphabet import Alphabet
from .respell import in_letters, with_blanks

# The frames of a CTC model are meant to be multiplied as they are, and it has weighed the words already.
_TUNING = Tuning(acoustic_scale=1.0, beam=40.0, lattice_beam=10.0, threshold=0.1)
#: A word's log odds, which are not calibrated. One that matches its frames is all but certain, so that even
#: a long string of them is accepted.
_SURE_ODDS, _LEAST_ODDS = 10.0, -30.0
_WEIGHTS = {
    "phone shortfall": -8.0,
    "log alternatives": -0.3,
    "near speech before": -0.8,
    "near speech after": -0.8,
}


@dataclass(frozen=True, eq=False)
class CtcInventory(Inventory):
    alphabet: Alphabet = field(kw_only=True)

    @staticmethod
    def of(labels: tuple[str, ...], blank: int, frame_step: float) -> "CtcInventory":
        alphabet, priors = Alphabet.of(labels, blank), np.zeros(len(labels), np.float32)
        column = [*(_WEIGHTS.get(name, 0.0) for name in MEASURES), _SURE_ODDS - _LEAST_ODDS]
        odds = Network(np.array(column, np.float32)[:, None], np.array([1, _LEAST_ODDS], np.float32))
        return CtcInventory(
            alphabet.topology(),
            tuple(alphabet.columns),
            priors,
            frame_step,
            _TUNING,
            calibration={"words": odds.weights()},
            alphabet=alphabet,
        )

    def has_speech(self, free: StatePath) -> bool:
        """One frame of any label may be a whole word."""
        return bool(free.pieces["label"].any())

    def build(self, graph: PhoneGraph, word_penalty: float = 0.0) -> Graph:
        if self.alphabet.has_letters and graph.words:
            graph = in_letters(graph, self.alphabet)
        return super().build(with_blanks(graph, self.alphabet), word_penalty)
