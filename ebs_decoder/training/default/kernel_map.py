"""The feature map that the default model's SVMs share, in PyTorch, and its fixed-point twin.

It is a small convolutional network. It learns under a logistic stand-in for each fork's SVM.
"""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...acoustic.default.layers import Layer
from ...acoustic.default.stepping import GROUP
from ...acoustic.default.tile import BYTE_TOP
from .convolutions import Depthwise, Windows, reach

_DIMENSIONS = 128
_INPUT_STEP = 1 / 32
_SATURATED = 1e-4  # the share of values that may pass what a byte holds
_MASK_ROWS = 8192
_LANE = 4  # bytes


@dataclass(frozen=True)
class Shape:
    width: int = 320
    hidden: int = 512
    blocks: int = 6
    taps: int = 5  # of each block's filter over time
    ahead: int = 2  # how many of the blocks look one row ahead
    dropout: float = 0.1


class _Normalised(nn.Module):
    """A linear map under a batch norm."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(outputs)

    def affine(self) -> tuple[np.ndarray, np.ndarray]:
        norm = self.norm
        assert norm.running_mean is not None and norm.running_var is not None
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        return _array(gain), _array(norm.bias - gain * norm.running_mean)


class _Convolution(_Normalised):
    def __init__(
        self, inputs: int, outputs: int, taps: int, stride: int = 1, shift: int = 1, places: int = 1
    ) -> None:
        super().__init__(places * outputs)
        self.inputs, self.taps, self.stride, self.shift = inputs, taps, stride, shift
        self.linear = nn.Linear(taps * inputs, outputs, bias=False)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        if self.taps == self.stride:
            return self.norm(self.linear(rows.view(-1, self.taps * self.inputs)))
        return self.norm(
            self.linear(Windows.apply(rows, self.taps, self.stride, self.inputs, self.shift)).flatten(1)
        )

    def export(self, to: "_Exporter", **shape: Any) -> None:
        weights = _array(self.linear.weight.T).reshape(self.taps, self.inputs, -1)
        to.add(
            weights, *self.affine(), first=-reach(self.taps), stride=self.stride, shift=self.shift, **shape
        )


class _Filter(_Normalised):
    """Each value's own filter over time."""

    def __init__(self, width: int, taps: int, ahead: int) -> None:
        super().__init__(width)
        self.first = ahead + 1 - taps
        weights = torch.randn(taps, width) * 0.3
        weights[-self.first] += 0.5
        self.weights = nn.Parameter(weights)

    def forward(self, rows: torch.Tensor, clips: np.ndarray) -> torch.Tensor:
        return self.norm(Depthwise.apply(rows, self.weights, self.first, clips))

    def export(self, to: "_Exporter") -> None:
        to.add(_array(self.weights)[:, None], *self.affine(), first=self.first, depthwise=True, rectify=False)


class _Block(nn.Module):
    def __init__(self, shape: Shape, ahead: int) -> None:
        super().__init__()
        self.filter = _Filter(shape.width, shape.taps, ahead)
        self.expand, self.reduce = (
            nn.Linear(shape.width, shape.hidden),
            nn.Linear(shape.hidden, shape.width, bias=False),
        )


class KernelMap(nn.Module):
    """Two convolutions over time and frequency at 20 ms, residual blocks at 40 ms, and then back to 10 ms."""

    def __init__(self, shape: Shape, forks: int, seed: int) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.first = _Convolution(16, 32, 6, stride=2, shift=4, places=17)
        self.second = _Convolution(3 * 32, 64, 3, shift=2 * 32, places=8)
        self.third = _Convolution(8 * 64, shape.width, 2, stride=2)
        self._blocks = [_Block(shape, ahead=1 <= i <= shape.ahead) for i in range(shape.blocks)]
        self.blocks = nn.ModuleList(self._blocks)
        self.last_filter = _Filter(shape.width, 2, ahead=0)
        self.top = _Convolution(shape.width, GROUP * _DIMENSIONS, 1)
        self.forks = nn.Linear(_DIMENSIONS, forks)
        # Drawing a fresh dropout mask costs as much as the layer, so each is a slice of this one.
        self._kept = (torch.rand(2 * _MASK_ROWS, shape.width) > shape.dropout) / (1 - shape.dropout)

    def matrices(self) -> list[nn.Parameter]:
        """The weights of the map's matrix products."""
        linears = (each for each in self.modules() if isinstance(each, nn.Linear) and each is not self.forks)
        return [cast(nn.Parameter, each.weight) for each in linears]

    def forward(
        self, levels: torch.Tensor, clips: np.ndarray, seen: list[torch.Tensor] | None = None
    ) -> torch.Tensor:
        """``clips`` numbers each frame's clip, -1 between them. ``seen`` collects what bytes will hold."""

        def note(rows: torch.Tensor) -> torch.Tensor:
            if seen is not None:
                seen.append(rows)
            return rows

        in_clip, row_clips = torch.from_numpy(clips[::2, None] >= 0).to(levels.dtype), clips[::GROUP].copy()
        rows = note(functional.relu(self.first(levels * _INPUT_STEP)) * in_clip)
        rows = self.third(note(functional.relu(self.second(rows)) * in_clip))
        self._kept = self._kept.to(rows.dtype)
        for block in self._blocks:
            change = block.reduce(note(block.expand(note(block.filter(rows, row_clips))).relu_()))
            if self.training:
                rows = torch.addcmul(
                    rows, change, self._kept[int(torch.randint(_MASK_ROWS, ())) :][: len(rows)]
                )
            else:
                rows = rows + change
        mapped = functional.relu(self.top(note(self.last_filter(rows, row_clips))))
        return self.forks(mapped.view(-1, _DIMENSIONS)).float()

    @torch.no_grad()
    def layers(self, levels: np.ndarray, clips: np.ndarray) -> list[Layer]:
        """The map in fixed point, under the stand-in nodes. Bytes are scaled to suit these frames."""
        seen: list[torch.Tensor] = []
        self.eval()(torch.from_numpy(levels), clips, seen)
        self.train()
        seen[0], seen[1] = seen[0].view(-1, 32), seen[1].view(-1, 64)  # all places share a scale
        orders = [_firing_together(_array(hidden) > 0) for hidden in seen[3::2]]
        ranges = (np.quantile(_array(rows), [_SATURATED, 1 - _SATURATED], axis=0) for rows in seen)
        to = _Exporter()
        for convolution in (self.first, self.second):
            convolution.export(to.bytes_over(*next(ranges)))
        self.third.export(to, rectify=False)
        for block, order in zip(self._blocks, orders, strict=True):
            block.filter.export(to.bytes_over(*next(ranges)))
            to.bytes_over(*next(ranges)[:, order]).add(
                _array(block.expand.weight.T)[None, :, order], 1, _array(block.expand.bias)[order]
            )
            weights = _array(block.reduce.weight.T)[None, order]
            to.add(weights, 1, np.zeros(weights.shape[2]), rectify=False, residual=3)
        self.last_filter.export(to.bytes_over(*next(ranges)))
        self.top.export(to, split=GROUP)
        to.add(_array(self.forks.weight.T)[None], 1, _array(self.forks.bias), rectify=False)
        return to.layers


class _Exporter:
    """Folds into each layer the steps and offsets by which bytes stand for its input and output."""

    def __init__(self) -> None:
        self.layers: list[Layer] = []
        self._input: tuple[np.ndarray, np.ndarray] | None = np.array([_INPUT_STEP]), np.zeros(1)
        self._output: tuple[np.ndarray, np.ndarray] | None = None

    def bytes_over(self, low: np.ndarray, high: np.ndarray) -> "_Exporter":
        """Hold the next layer's output in bytes. One that is rectified starts at 0, as its padding does."""
        span = np.maximum(high - low, np.median(high - low) / 20 + 1e-6)
        self._output = span / BYTE_TOP, low
        return self

    def add(self, weights: np.ndarray, gain: Any, bias: np.ndarray, **shape: Any) -> None:
        in_bytes = self._input is not None
        if self._input is not None:
            step, low = (np.resize(each, weights.shape[1]) for each in self._input)
            bias = bias + gain * np.resize(low @ weights.sum(axis=0), len(bias))
            weights = weights * step[:, None]
        if self._output is not None:
            step, low = self._output
            self._output = step, low = step, low * (not shape.get("rectify", True))
            gain, bias = (
                gain / np.resize(step, len(bias)),
                (bias - np.resize(low, len(bias))) / np.resize(step, len(bias)),
            )
        layer = Layer.quantised(weights, bias, gain, in_bytes=in_bytes, **shape)
        if self._input is not None:  # rounded weights must still cancel the input's offset
            zero = -np.resize(self._input[1] / self._input[0], weights.shape[1])
            exact, rounded = (
                np.resize(zero @ each.sum(axis=0), len(bias)) for each in (weights, layer.weights)
            )
            layer.bias[:] += gain * exact - layer.scale * rounded
        self.layers.append(layer)
        self._input, self._output = self._output, None


def _firing_together(fired: np.ndarray) -> list[int]:
    """An order for the columns of (rows, units) in which whole lanes are often zero, and so are skipped."""
    both = fired.T.astype(np.float32) @ fired.astype(np.float32) + 1
    counts = both.diagonal()
    alike = both / (counts + counts[:, None] - both)
    order, left = [], np.argsort(-counts, kind="stable").tolist()
    while left:
        lane = [left.pop(0)]
        for _ in range(_LANE - 1):
            lane.append(left.pop(int(alike[lane].sum(axis=0)[left].argmax())))
        order += lane
    return order


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().float().numpy()
