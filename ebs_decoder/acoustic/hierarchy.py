"""The tree of phonetic features. A unit's posterior is the product of the forks along its path."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._base.archive import require
from .._base.jit import kernel
from ..phonetics import CLASSES


@dataclass(frozen=True, slots=True)
class Fork:
    """A binary SVM's place in the tree: it splits ``parent`` by ``feature``.

    Tree nodes are numbered so that 0 is the root, and fork ``i`` has children ``2i + 1`` (the feature is
    present) and ``2i + 2`` (it is absent).
    """

    feature: str
    parent: int


#: The papers' four SVMs, which head every model. "stop" is their "continuant" with the sign turned.
MANNER_FORKS = (Fork("silence", 0), Fork("sonorant", 2), Fork("consonant", 3), Fork("stop", 4))
#: The tree node of each class, in the order of ``CLASSES``.
CLASS_NODES = (1, 6, 5, 7, 8)
#: Forks that tell the start of a phone from its end. They are timing, not phonetic features.
POSITION_FEATURES = ("onset", "offset")


@dataclass(frozen=True)
class Hierarchy:
    """Forks in top-down order, and the named tree nodes that are scored. The five classes come first."""

    forks: tuple[Fork, ...] = MANNER_FORKS
    units: tuple[str, ...] = CLASSES
    unit_nodes: tuple[int, ...] = CLASS_NODES

    def __post_init__(self) -> None:
        parents = [fork.parent for fork in self.forks]
        require(self.forks[:4] == MANNER_FORKS, "the tree does not start with the four manner forks")
        require(all(0 <= parent <= 2 * i for i, parent in enumerate(parents)), "a fork precedes its parent")
        require(len(set(parents)) == len(parents), "two forks split one node")
        require((self.units[:5], self.unit_nodes[:5]) == (CLASSES, CLASS_NODES), "the classes are missing")
        require(len(self.units) == len(self.unit_nodes), "units and nodes differ in number")
        require(all(0 < node <= 2 * len(parents) for node in self.unit_nodes), "a unit is outside the tree")

    def path(self, unit: int) -> list[tuple[int, bool]]:
        """The (fork, feature is present) decisions from the root to a unit."""
        steps = []
        node = self.unit_nodes[unit]
        while node:
            fork, absent = divmod(node - 1, 2)
            steps.append((fork, not absent))
            node = self.forks[fork].parent
        return steps[::-1]

    @cached_property
    def leaves(self) -> list[int]:
        """The units that no fork splits. Their posteriors sum to 1."""
        parents = {fork.parent for fork in self.forks}
        return [unit for unit, node in enumerate(self.unit_nodes) if node not in parents]

    @cached_property
    def signs(self) -> NDArray[np.float32]:
        """(units, forks): +1 or -1 for the side that a unit lies on, 0 for forks off its path."""
        signs = np.zeros((len(self.units), len(self.forks)), np.float32)
        for unit in range(len(self.units)):
            for fork, present in self.path(unit):
                signs[unit, fork] = 1 if present else -1
        return signs

    @cached_property
    def named_forks(self) -> list[list[tuple[str, int]]]:
        """For each unit, the (phonetic feature, fork) pairs on its path."""
        paths = (
            [(self.forks[fork].feature, fork) for fork, _ in self.path(u)] for u in range(len(self.units))
        )
        return [[step for step in path if step[0] not in POSITION_FEATURES] for path in paths]

    def feature_probabilities(self, posteriors: np.ndarray) -> np.ndarray:
        """(frames, units) to (frames, forks): the probability of each feature, given those above it."""
        present, below = (posteriors + 1e-300) @ self._leaf_sides
        return present / below

    @cached_property
    def _leaf_sides(self) -> np.ndarray:
        """(2, units, forks): whether a leaf has a fork's feature, and whether it lies below the fork."""
        sides = np.zeros((2, *self.signs.shape))
        sides[:, self.leaves] = self.signs[self.leaves] > 0, self.signs[self.leaves] != 0
        return sides

    @cached_property
    def _nodes(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array([fork.parent for fork in self.forks], np.uint64), np.array(self.unit_nodes, np.uint64)

    def log_posteriors(self, log_odds: NDArray[np.float32]) -> NDArray[np.float32]:
        """(frames, forks) log odds of each feature to (frames, units) log posteriors."""
        require(log_odds.shape[1:] == (len(self.forks),), "log odds must have a column for each fork")
        return _descend(np.ascontiguousarray(log_odds, np.float32), *self._nodes)


@kernel(fastmath=True)
def _descend(log_odds: np.ndarray, parents: np.ndarray, unit_nodes: np.ndarray) -> NDArray[np.float32]:
    forks = len(parents)
    result = np.empty((len(log_odds), len(unit_nodes)), np.float32)
    present = np.empty(forks, np.float32)
    nodes = np.zeros(2 * forks + 1, np.float32)
    f = np.float32
    for t in range(len(log_odds)):
        for i in range(forks):
            # log(1 + exp(-|x|)) by two short series, good to 1e-6: libm's would not vectorise.
            y = min(abs(log_odds[t, i]), f(20)) * f(-1 / 16)
            e = f(1) + y * (f(1) + y * (f(1 / 2) + y * (f(1 / 6) + y * (f(1 / 24) + y * f(1 / 120)))))
            for _ in range(4):
                e *= e
            s = e / (f(2) + e)
            q = s * s
            softplus = s * (f(2) + q * (f(2 / 3) + q * (f(2 / 5) + q * (f(2 / 7) + q * f(2.2 / 9)))))
            present[i] = min(log_odds[t, i], f(0)) - softplus
        for i in range(forks):
            value = nodes[parents[i]] + present[i]
            nodes[2 * i + 1] = value
            nodes[2 * i + 2] = value - log_odds[t, i]
        for unit in range(len(unit_nodes)):
            result[t, unit] = nodes[unit_nodes[unit]]
    return result
