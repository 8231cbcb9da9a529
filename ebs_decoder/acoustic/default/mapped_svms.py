"""The default model's SVMs: linear in one learned feature map, whose inner product is their shared kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ..._base.archive import Arrays, require
from ..._base.arrays import Floats
from ..blocks import BlockStepper
from .filterbank import HOP, band_powers, power_spectra
from .fixed_point import LayerStack
from .layers import Layer
from .levels import TrackedLevels, WindowedLevels
from .stepping import GROUP, REST_AFTER, MapStepper

_ARRAYS = ("weights", "scale", "bias")


class MappedSvms:
    """All layers but the last are the map. Each column of the last is one SVM."""

    kind: ClassVar[str] = "mapped"
    hop: ClassVar[int] = HOP

    def __init__(self, layers: Sequence[Layer], levels: TrackedLevels | WindowedLevels) -> None:
        self.layers, self.levels = tuple(layers), levels
        self._stack = LayerStack(layers, levels.width)
        step, self._behind, self._ahead = 1, 0, 0  # in frames
        longest_step = GROUP if isinstance(levels, TrackedLevels) else 2
        for layer in layers:
            self._behind += step * (layer.split - 1 - layer.first)
            self._ahead += step * (layer.last - layer.stride + 1)
            step, rest = divmod(step * layer.stride, layer.split)
            require(not rest and longest_step % step == 0, "the layers change the frame rate")
        require(step == 1 and layers[-1].split == 1, "the layers change the frame rate")
        require(self._ahead < GROUP * (REST_AFTER - 1), "the layers look too far ahead")

    @property
    def count(self) -> int:
        return self._stack.outputs

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return self.levels.names

    def parameters(self, samples: Floats) -> Floats:
        return self.levels(band_powers(power_spectra(samples)))

    def stepper(self) -> MapStepper | BlockStepper:
        if isinstance(self.levels, TrackedLevels):
            return MapStepper(self.levels, self._stack, max(-(-self._ahead // GROUP), 1) * GROUP)
        before, after = self.levels.context
        edge = 3  # frames that the analysis window and a stride reach into
        context = before + self._behind + edge, after + self._ahead + edge
        return BlockStepper(
            lambda samples: self.margins_of(self.parameters(samples)), self.count, HOP, context
        )

    def margins_of(self, parameters: Floats) -> Floats:
        return self._stack(parameters)

    def mapped(self, parameters: Floats) -> Floats:
        """(frames, dimensions): the space in which the SVMs are linear."""
        return self._map(parameters)

    @cached_property
    def _map(self) -> LayerStack:
        return LayerStack(self.layers[:-1], self.levels.width)

    @property
    def weights(self) -> Floats:
        """(dimensions + 1, SVMs), with the biases last."""
        last = self.layers[-1]
        return np.vstack([last.weights[0] * last.scale, last.bias])

    def with_svms(self, weights: np.ndarray, bias: np.ndarray) -> "MappedSvms":
        """The same map under other (dimensions, SVMs) weights."""
        return MappedSvms(
            (*self.layers[:-1], Layer.quantised(weights[None], bias, rectify=False)), self.levels
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return MappedSvms, (self.layers, self.levels)

    def to_archive(self) -> tuple[dict[str, Any], Arrays]:
        names = [field.name for field in fields(Layer) if field.name not in _ARRAYS]
        settings: dict[str, Any] = {
            "layers": [{name: getattr(layer, name) for name in names} for layer in self.layers]
        }
        if isinstance(self.levels, TrackedLevels):
            settings["levels"] = asdict(self.levels)
        arrays = {
            f"{name}{i}": getattr(layer, name) for i, layer in enumerate(self.layers) for name in _ARRAYS
        }
        return settings, arrays

    @classmethod
    def from_archive(cls, settings: Mapping[str, Any], arrays: Arrays) -> Self:
        layers = []
        for i, shape in enumerate(settings["layers"]):
            require(all(isinstance(value, int) for value in shape.values()), "a layer's shape is not whole")
            weights, scale, bias = (arrays[f"{name}{i}"] for name in _ARRAYS)
            layers.append(Layer(weights, scale.astype(np.float32), bias.astype(np.float32), **shape))
        if "levels" not in settings:
            return cls(layers, WindowedLevels())
        levels = TrackedLevels(**{name: float(value) for name, value in settings["levels"].items()})
        require(
            all(1e-6 <= abs(value) <= 200 for value in asdict(levels).values()), "a level is out of range"
        )
        return cls(layers, levels)
