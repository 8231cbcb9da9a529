"""The tree of phonetic features. A unit's posterior is the product of the forks along its path."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..archive import require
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
    def signs(self) -> NDArray[np.float32]:
        """(units, forks): +1 or -1 for the side that a unit lies on, 0 for forks off its path."""
        signs = np.zeros((len(self.units), len(self.forks)), np.float32)
        for unit in range(len(self.units)):
            for fork, present in self.path(unit):
                signs[unit, fork] = 1 if present else -1
        return signs

    def log_posteriors(self, log_odds: NDArray[np.float32]) -> NDArray[np.float32]:
        """(frames, forks) log odds of each feature to (frames, units) log posteriors."""
        log_present = np.minimum(log_odds, 0) - np.log1p(np.exp(-np.abs(log_odds)))
        return log_present @ np.abs(self.signs.T) + log_odds @ np.minimum(self.signs.T, 0)
