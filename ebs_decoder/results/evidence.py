"""What was heard in one recording, and the phonetic feature probabilities that can be read from it."""

from dataclasses import dataclass

import numpy as np

from .._base.arrays import Floats
from ..acoustic.hierarchy import Hierarchy
from ..search import StatePath

_FLAT_LOUDNESS = 1e-10


@dataclass(eq=False, slots=True)
class Evidence:
    """``scores = scale * log posteriors - shift``. Only the scores are kept, as an hour of them is large."""

    scores: Floats  # (frames, units + 2): the units, the best sound, and the filler
    scale: float
    shift: Floats  # (units,)
    sounds: range  # the units among which the best sound is chosen
    hierarchy: Hierarchy | None  # None for users' own units
    loudness: Floats | None  # (frames,); None without audio
    frame_step: float
    duration: float  # seconds from the start of the audio to the end of these frames
    first_frame: int = 0  # a stream's utterances keep the stream's clock

    def time(self, frame: float) -> float:
        return round((self.first_frame + frame) * self.frame_step * 1e6) / 1e6  # far faster than round(x, 6)

    def is_flat(self) -> bool:
        """Whether the audio is all zeros or a constant, give or take rounding."""
        return self.loudness is not None and bool(self.loudness.max() < _FLAT_LOUDNESS)

    def leaves(self, path: StatePath) -> np.ndarray:
        """(frames,): the path's units, with the best sound wherever it took any sound."""
        units = path.units.copy()
        free = np.flatnonzero(units >= len(self.shift))
        units[free] = self.sounds.start + self.scores[free, self.sounds.start : self.sounds.stop].argmax(
            axis=1
        )
        return units

    def posteriors(self, frames: slice | np.ndarray = slice(None)) -> np.ndarray:
        """(frames, units)."""
        return np.exp((self.scores[frames, : len(self.shift)] + self.shift) / self.scale, dtype=np.float64)

    def feature_probabilities(self, frames: slice | np.ndarray) -> np.ndarray:
        """(frames, forks): the probability of each fork's feature, given the features above it."""
        assert self.hierarchy is not None
        return self.hierarchy.feature_probabilities(self.posteriors(frames))
