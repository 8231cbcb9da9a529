"""The default model's SVMs: linear in one learned feature map, whose inner product is their shared kernel."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, ClassVar, Self

import numpy as np

from ..._base.archive import Arrays, require
from ..._base.arrays import Floats
from . import filterbank
from .fixed_point import Layer, LayerStack

_ARRAYS = ("weights", "scale", "bias")


class MappedSvms:
    """All layers but the last are the map. Each column of the last is one SVM."""

    kind: ClassVar[str] = "mapped"
    hop: ClassVar[int] = filterbank.HOP

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = tuple(layers)
        self._stack = LayerStack(layers, filterbank.BANDS)
        step, reach = 1, 2  # the analysis window reaches into two more frames
        for layer in layers:
            reach += step * (max(-layer.first, layer.last) + layer.split - 1)
            require(step * layer.stride in (layer.split, 2 * layer.split), "the layers change the frame rate")
            step = step * layer.stride // layer.split
        require(step == 1 and layers[-1].split == 1, "the layers change the frame rate")
        before, after = (reach + frames for frames in filterbank.LEVEL_CONTEXT)
        # A slice must start on an even frame, as the map strides by two.
        self.context = (before + before % 2, after)

    @property
    def count(self) -> int:
        return self._stack.outputs

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple(f"{hz:.0f} Hz" for hz in filterbank.band_edges()[1:-1])

    def parameters(self, samples: Floats) -> Floats:
        return filterbank.band_levels(filterbank.band_powers(filterbank.power_spectra(samples)))

    def margins(self, samples: Floats) -> Floats:
        return self.margins_of(self.parameters(samples))

    def margins_of(self, parameters: Floats) -> Floats:
        return self._stack(parameters)

    def mapped(self, parameters: Floats) -> Floats:
        """(frames, dimensions): the space in which the SVMs are linear."""
        return self._stack(parameters, depth=-1)

    def with_svms(self, weights: np.ndarray, bias: np.ndarray) -> "MappedSvms":
        """The same map under other (dimensions, SVMs) weights."""
        return MappedSvms((*self.layers[:-1], Layer.quantised(weights[None], bias, rectify=False)))

    def __reduce__(self) -> tuple[Any, ...]:
        return MappedSvms, (self.layers,)

    def to_archive(self) -> tuple[dict[str, Any], Arrays]:
        names = [field.name for field in fields(Layer) if field.name not in _ARRAYS]
        shapes = [{name: getattr(layer, name) for name in names} for layer in self.layers]
        arrays = {
            f"{name}{i}": getattr(layer, name) for i, layer in enumerate(self.layers) for name in _ARRAYS
        }
        return {"layers": shapes}, arrays

    @classmethod
    def from_archive(cls, settings: Mapping[str, Any], arrays: Arrays) -> Self:
        layers = []
        for i, shape in enumerate(settings["layers"]):
            require(all(isinstance(value, int) for value in shape.values()), "a layer's shape is not whole")
            weights, scale, bias = (arrays[f"{name}{i}"] for name in _ARRAYS)
            layers.append(Layer(weights, scale.astype(np.float32), bias.astype(np.float32), **shape))
        return cls(layers)
