"""The layers of the map, as they are stored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._base.arrays import Floats
from .tile import BYTE_WEIGHT_TOP, HALF_TOP, LONG_GROUPS, heaviest_half

MAX_REACH = 16  # rows that a layer may look to either side


@dataclass(frozen=True, eq=False)
class Layer:
    """``output[t] = bias + scale * sum(input[stride * t + first + dilation * k] @ weights[k])``.

    Input beyond either end is zero. Weights narrower than an input row slide along it, ``shift`` values at a
    time, which makes the layer a convolution over frequency too.
    """

    weights: np.ndarray  # (taps, inputs, outputs) int8
    scale: Floats  # (places * outputs,)
    bias: Floats  # (places * outputs,)
    first: int = 0
    dilation: int = 1
    stride: int = 1
    shift: int = 1
    split: int = 1  # each output row is read as this many consecutive rows, which undoes a stride
    rectify: bool = True
    residual: int = 0  # 1 adds this layer's input to the rectified output, 2 the layer before's, and so on
    #: Its input is held as whole numbers from 0 to 127, and not as multiples of 1/256 from -128 to 128.
    in_bytes: bool = False
    depthwise: bool = False  # each output reads its own input alone, so weights are (taps, 1, outputs)

    @staticmethod
    def quantised(weights: np.ndarray, bias: np.ndarray, gain: ArrayLike = 1.0, **shape: Any) -> "Layer":
        """From float weights. ``gain``, like ``bias``, may differ from place to place."""
        top = BYTE_WEIGHT_TOP if shape.get("in_bytes") else 127
        step = np.maximum(np.abs(weights).max(axis=(0, 1)), 1e-12) / top
        if shape.get("in_bytes"):  # rounding may add a half to each of a half lane's weights
            step = np.maximum(step, heaviest_half(weights) / (HALF_TOP - LONG_GROUPS))
        scale = np.resize(step, len(bias)) * gain
        whole = np.rint(weights / step).astype(np.int8)
        return Layer(whole, scale.astype(np.float32), bias.astype(np.float32), **shape)

    def places(self, width: int) -> int:
        """How many times the weights fit along an input row."""
        return 1 if self.depthwise else (width - self.weights.shape[1]) // self.shift + 1

    @property
    def last(self) -> int:
        return self.first + self.dilation * (len(self.weights) - 1)

    def fits(self, width: int) -> bool:
        """Whether it can take rows of that width without reading out of bounds."""
        _, inputs, outputs = self.weights.shape
        lane = 4 if self.in_bytes else 2
        if self.depthwise:
            whole_lanes = (inputs, outputs, self.in_bytes) == (1, width, False)
        else:
            whole_lanes = width % lane == 0
        return bool(
            whole_lanes
            and self.weights.dtype == np.int8
            and self.weights.size
            and not (self.in_bytes and np.abs(self.weights.astype(np.int16)).max() > BYTE_WEIGHT_TOP)
            and inputs <= width
            and 1 <= self.shift <= width
            and self.scale.shape == self.bias.shape == (self.places(width) * outputs,)
            and -MAX_REACH <= self.first <= 0 <= self.last <= MAX_REACH
            and all(1 <= step <= 4 for step in (self.dilation, self.stride, self.split))
            and self.last >= self.stride - 1
            and outputs % self.split == 0
        )
