"""The probability that a word or phrase was said.

A small network, fitted with the model, turns the measures into log odds. Where they leave a word in doubt,
common English words are searched over its stretch, and a second network also weighs what those gain.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from ..errors import ModelError
from ..phonetics import GARBAGE_WORD
from ..results.evidence import Evidence
from ..search import StatePath, search
from .inventory import Inventory
from .measures import MEASURES, Measured, in_classes, measure

RIVAL_MEASURES = ("rivals' gain", "rivals' gain a frame")
#: The log odds between which a second opinion is asked for.
DOUBT = (-3.0, 1.0)
#: For posteriors that no calibration came with: a bias, and weights for a few of the measures.
_ROUGH_BIAS = 5.0
_ROUGH_WEIGHTS = {"phone shortfall": -4.0, "log phones": 0.8, "log alternatives": -0.5}
_ROUGH_AMONG_CLASSES = {"phone shortfall": -6.0}
_ROUGH_FOR_WORDS = {"near speech before": -0.8, "near speech after": -0.7}
_RIVAL_REACH_SECONDS = 0.15
#: In the filler's entry costs, which makes it fit any model's scale.
_RIVAL_BEAM = 1.4
_RIVAL_STATES = 100
_LONGEST_RIVALLED_SECONDS = 5.0


class Network(NamedTuple):
    """One hidden layer. The last row of ``hidden`` and the last of ``output`` are biases."""

    hidden: Floats  # (inputs + 1, units)
    output: Floats  # (units + 1,)

    @staticmethod
    def of(weights: Sequence[float], inputs: int) -> "Network":
        units, spare = divmod(len(weights) - 1, inputs + 2)
        if spare or units < 1:
            raise ModelError(f"the model is damaged: {len(weights)} weights do not fit {inputs} measures")
        flat = np.array(weights, np.float32)
        return Network(flat[: -units - 1].reshape(-1, units), flat[-units - 1 :])

    def weights(self) -> tuple[float, ...]:
        return tuple(round(weight, 5) for weight in [*self.hidden.ravel().tolist(), *self.output.tolist()])

    def __call__(self, rows: Floats) -> Floats:
        units = np.maximum(rows.dot(self.hidden[:-1]) + self.hidden[-1], 0)
        return units.dot(self.output[:-1]) + self.output[-1]


def _rough(kind: str, among_classes: bool) -> Network:
    """A weighted sum, as the difference of its two rectified halves."""
    weights = _ROUGH_WEIGHTS | (_ROUGH_AMONG_CLASSES if among_classes else {})
    weights |= _ROUGH_FOR_WORDS if kind == "words" else {}
    column = np.array([*(weights.get(name, 0.0) for name in MEASURES), _ROUGH_BIAS], np.float32)
    return Network(np.stack([column, -column], axis=1), np.array([1, -1, 0], np.float32))


@dataclass(frozen=True, eq=False)
class Odds:
    """Log odds for the ``kind`` "words" of a decoded sentence, or for spotted "phrases"."""

    inventory: Inventory
    kind: str

    def __call__(
        self, path: StatePath, evidence: Evidence, measured: Measured, rivals: bool = True
    ) -> list[float]:
        if in_classes(path) and self.inventory.has_phones:
            return _rough(self.kind, among_classes=True)(measured.values).tolist()
        odds = self._first(measured.values).tolist()
        if rivals and self._second is not None:
            for i in [i for i, value in enumerate(odds) if DOUBT[0] < value < DOUBT[1]]:
                gains = rival_gains(path, evidence, self.inventory, measured.spans[i])
                odds[i] = float(self._second(np.append(measured.values[i], gains)))
        return odds

    @cached_property
    def _first(self) -> Network:
        if self.kind in self.inventory.calibration:
            return Network.of(self.inventory.calibration[self.kind], len(MEASURES))
        return _rough(self.kind, among_classes=not self.inventory.has_phones)

    @cached_property
    def _second(self) -> Network | None:
        weights = self.inventory.calibration.get(f"{self.kind} with rivals")
        return None if weights is None else Network.of(weights, len(MEASURES) + len(RIVAL_MEASURES))


def rival_gains(path: StatePath, evidence: Evidence, inventory: Inventory, span: np.ndarray) -> Floats:
    """How much better common words explain a span, and any speech just beside it, than the path does."""
    before, start, end, after = span.tolist()
    if (end - start) * evidence.frame_step > _LONGEST_RIVALLED_SECONDS:
        return np.zeros(len(RIVAL_MEASURES), np.float32)
    reach, entry = round(_RIVAL_REACH_SECONDS / evidence.frame_step), inventory.filler.entry
    low, high = max(before, start - reach), min(after, end + reach)
    scores = evidence.scores[low:high]
    ours = float(path.frame_scores[start:end].sum()) - inventory.filler.word
    for side in (scores[: start - low], scores[end - low :]):
        as_pause, as_filler = side[:, [inventory.pause_unit, inventory.garbage_unit]].sum(axis=0, dtype=float)
        ours += max(as_pause, as_filler - entry)
    rival = search(
        inventory.common_words, scores, beam=_RIVAL_BEAM * entry, max_active=_RIVAL_STATES, lattice_beam=0
    )
    gain = max(rival.best.score - ours, 0.0) / evidence.scale
    return np.sqrt(np.array([gain * evidence.frame_step, gain / (end - start)], np.float32))


def probability(odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(odds / 2)


def word_confidences(path: StatePath, evidence: Evidence, inventory: Inventory) -> list[float]:
    """The probability of each word of a path that had no choice of words, such as an alignment."""
    odds = Odds(inventory, "words")(path, evidence, measure(path, evidence, inventory), rivals=False)
    return [1.0 if w == GARBAGE_WORD else probability(o) for w, o in zip(path.words, odds, strict=True)]


def sentence_confidence(confidences: Sequence[float]) -> float:
    """The geometric mean, for text that is not all or nothing, such as dictation or a transcript."""
    if not confidences:
        return 0.0
    return math.exp(sum([math.log(max(value, 1e-9)) for value in confidences]) / len(confidences))
