"""The papers' four SVMs, each on its own few parameters."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ..._base.archive import Arrays, require
from ..._base.arrays import Floats
from ..blocks import BlockStepper
from .contours import Reach, stacked
from .parameters import CONTEXT, PARAMETER_NAMES, acoustic_parameters
from .short_time import HOP


class Node(NamedTuple):
    """What one SVM separates (Table I of the segmentation paper) and what it sees (Table II)."""

    feature: str
    present: tuple[str, ...]
    absent: tuple[str, ...]
    parameters: tuple[str, ...]
    span: Reach = (0, 0)
    linear: bool = False

    @property
    def width(self) -> int:
        return len(self.parameters) * (sum(self.span) + 1)

    def inputs(self, parameters: Floats) -> Floats:
        """(frames, 13) to (frames, width)."""
        return stacked(parameters[:, [PARAMETER_NAMES.index(name) for name in self.parameters]], self.span)


#: In the order of ``hierarchy.MANNER_FORKS``.
NODES = (
    Node("silence", ("SIL",), ("V", "SC", "ST", "Fr"), ("E[0,F3-1000]", "E[F3,fs/2]", "peak_ratio")),
    Node(
        "sonorant",
        ("V", "SC"),
        ("ST", "Fr"),
        ("voicing", "zcr", "peak_ratio", "zcr_high_pass", "energy_ratio", "E[100,400]"),
    ),
    Node("consonant", ("SC",), ("V",), ("E[640,2800]", "E[2000,3000]"), linear=True),
    Node("stop", ("ST",), ("Fr",), ("onset", "offset", "E[0,F3-1000]", "E[F3-1000,fs/2]"), span=(6, 3)),
)

_BLOCK_VALUES = 1 << 17  # kernel values computed at once: they stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Svm:
    """A binary SVM on standardised inputs."""

    mean: Floats  # (width,)
    scale: Floats  # (width,)
    vectors: Floats  # (support vectors, width), standardised; a linear SVM's are summed into one
    weights: Floats  # (support vectors,)
    bias: float
    gamma: float | None  # None for the linear kernel

    def decision_function(self, inputs: Floats) -> Floats:
        points = (inputs - self.mean) / self.scale
        if self.gamma is None:
            return points @ (self.weights @ self.vectors) + np.float32(self.bias)
        extended = np.ones((len(points), points.shape[1] + 2), np.float32)
        extended[:, :-2] = points
        extended[:, -2] = np.einsum("td,td->t", points, points)
        margins = np.empty(len(points), np.float32)
        rows = max(_BLOCK_VALUES // len(self.weights), 1)
        for first in range(0, len(points), rows):
            kernel = extended[first : first + rows] @ self._exponent
            np.matmul(np.exp2(kernel, out=kernel), self.weights, out=margins[first : first + rows])
        return margins + np.float32(self.bias)

    @cached_property
    def _exponent(self) -> Floats:
        """Takes (x, |x|^2, 1) to -gamma |x - v|^2 in base 2, for every support vector v."""
        assert self.gamma is not None
        vectors = self.vectors.astype(np.float64).T
        rows = np.vstack([-2 * vectors, np.ones(vectors.shape[1]), (vectors**2).sum(axis=0)])
        return np.ascontiguousarray(rows * -self.gamma / np.log(2), np.float32)


_SVM_ARRAYS = ("mean", "scale", "vectors", "weights")


@dataclass(frozen=True, eq=False)
class PaperSvms:
    """Implements ``model.Svms``."""

    kind: ClassVar[str] = "paper"
    hop: ClassVar[int] = HOP

    machines: tuple[Svm, ...]  # one for each of NODES

    @property
    def context(self) -> tuple[int, int]:
        """Frames before and after a frame that can affect it."""
        before, after = np.max([node.span for node in NODES], axis=0).tolist()
        return CONTEXT[0] + before, CONTEXT[1] + after

    @property
    def count(self) -> int:
        return len(self.machines)

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return PARAMETER_NAMES

    def parameters(self, samples: Floats) -> Floats:
        return acoustic_parameters(samples)

    def stepper(self) -> BlockStepper:
        return BlockStepper(self.margins, self.count, HOP, self.context)

    def margins(self, samples: Floats) -> Floats:
        return self.score(self.parameters(samples))

    def score(self, parameters: Floats) -> Floats:
        """(frames, 13) parameters to (frames, 4) margins."""
        pairs = zip(NODES, self.machines, strict=True)
        return np.stack([svm.decision_function(node.inputs(parameters)) for node, svm in pairs], axis=1)

    def to_archive(self) -> tuple[dict[str, Any], Arrays]:
        pairs = [(node.feature, svm) for node, svm in zip(NODES, self.machines, strict=True)]
        settings = {feature: {"bias": svm.bias, "gamma": svm.gamma} for feature, svm in pairs}
        arrays = {f"{feature}.{name}": getattr(svm, name) for feature, svm in pairs for name in _SVM_ARRAYS}
        return settings, arrays

    @classmethod
    def from_archive(cls, settings: Mapping[str, Any], arrays: Arrays) -> Self:
        return cls(tuple(_read_svm(node, settings[node.feature], arrays) for node in NODES))


def _read_svm(node: Node, settings: Mapping[str, Any], arrays: Arrays) -> Svm:
    mean, scale, vectors, weights = (
        arrays[f"{node.feature}.{name}"].astype(np.float32, casting="equiv") for name in _SVM_ARRAYS
    )
    bias, gamma = float(settings["bias"]), None if node.linear else float(settings["gamma"])
    require(
        mean.shape == scale.shape == (node.width,)
        and weights.ndim == 1
        and len(weights) > 0
        and vectors.shape == (len(weights), node.width),
        f"the {node.feature} SVM has arrays of the wrong shape",
    )
    require(
        np.isfinite(bias) and (scale > 0).all() and (gamma is None or 0 < gamma < np.inf),
        f"the {node.feature} SVM has settings out of range",
    )
    return Svm(mean, scale, vectors, weights, bias, gamma)
