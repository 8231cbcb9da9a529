"""Convolutions over time in 16-bit integers.

Integer sums are exact, so a frame's result depends neither on the length of its block nor on the machine.
They also run two to four times as fast as float32 BLAS on short clips, and start no threads.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic
from numpy.typing import ArrayLike

from ..._base.arrays import Floats
from ..._base.jit import kernel

_ONE = 256.0  # activations are multiples of 1/256 between -128 and 128
_TILE_COLUMNS, _LANES = 32, 16
_FEATURES = getattr(config, "CPU_FEATURES", None) or codegen.get_host_cpu_features()
#: As many rows of sums as stay in registers. numba keeps a cache for each set of processor features.
_TILE_ROWS = 6 if "+avx512bw" in _FEATURES else 2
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
    residual: bool = False  # add the input to the rectified output

    @staticmethod
    def quantised(weights: np.ndarray, bias: np.ndarray, gain: ArrayLike = 1.0, **shape: Any) -> "Layer":
        """From float weights. ``gain``, like ``bias``, may differ from place to place."""
        step = np.maximum(np.abs(weights).max(axis=(0, 1)), 1e-12) / 127
        scale = np.resize(step, len(bias)) * gain
        return Layer(
            np.rint(weights / step).astype(np.int8),
            scale.astype(np.float32),
            bias.astype(np.float32),
            **shape,
        )

    def places(self, width: int) -> int:
        """How many times the weights fit along an input row."""
        return (width - self.weights.shape[1]) // self.shift + 1

    @property
    def last(self) -> int:
        return self.first + self.dilation * (len(self.weights) - 1)


class LayerStack:
    """Layers laid out for the kernel. Refuses any whose shapes would let it read out of bounds."""

    def __init__(self, layers: Sequence[Layer], width: int) -> None:
        table, weights, affine = [], [], []
        weights_start = columns_start = 0
        for layer in layers:
            _check(layer, width)
            taps, inputs, outputs = layer.weights.shape
            spare = -outputs % _TILE_COLUMNS
            # Tile by tile, then input pair by input pair: the order in which the kernel reads them.
            tiles = np.pad(layer.weights, ((0, 0), (0, 0), (0, spare))).reshape(
                taps * inputs // 2, 2, -1, _TILE_COLUMNS
            )
            weights.append(tiles.transpose(2, 0, 3, 1).ravel())
            affine.append(np.stack([layer.scale, layer.bias * _ONE]))
            shape = (layer.first, layer.dilation, layer.stride, layer.split, layer.rectify, layer.residual)
            table.append(
                (
                    taps,
                    inputs,
                    outputs,
                    layer.places(width),
                    layer.shift,
                    *shape,
                    weights_start,
                    columns_start,
                )
            )
            weights_start += tiles.size
            columns_start += len(layer.bias)
            width = layer.places(width) * outputs // layer.split
        self.outputs = width
        self._table = np.array(table, np.int64)
        self._weights = _cache_aligned(np.concatenate(weights))
        self._affine = np.concatenate(affine, axis=1).astype(np.float32)

    def __call__(self, rows: Floats, depth: int | None = None) -> Floats:
        """The output of the first ``depth`` layers, or of all."""
        return _convolve(rows, self._table[:depth], self._weights, self._affine)


def _check(layer: Layer, width: int) -> None:
    _, inputs, outputs = layer.weights.shape
    if not (
        layer.weights.dtype == np.int8
        and layer.weights.size
        and inputs <= width
        and 1 <= layer.shift <= width
        and inputs % 2 == 0
        and layer.scale.shape == layer.bias.shape == (layer.places(width) * outputs,)
        and -MAX_REACH <= layer.first <= 0 <= layer.last <= MAX_REACH
        and all(1 <= step <= 4 for step in (layer.dilation, layer.stride, layer.split))
        and outputs % layer.split == 0
        and (not layer.residual or (layer.stride, layer.split, inputs, outputs) == (1, 1, width, width))
    ):
        raise ValueError("a layer does not fit the one before it")


def _cache_aligned(values: np.ndarray) -> np.ndarray:
    buffer = np.empty(len(values) + 32, np.int16)
    aligned = buffer[-buffer.ctypes.data % 64 // 2 :][: len(values)]
    aligned[:] = values
    return aligned


def _tile_code(
    _: Any, sums: Any, source: Any, start: Any, step: Any, weights: Any, at: Any, pairs: Any
) -> Any:
    """``sums[r, c] += source[start + r * step + 2 * p + i] * weights[at + (p * columns + c) * 2 + i]``.

    Written as portable LLVM vector operations, because the optimiser does not find this register tiling
    from loops: they run at a third of its speed.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, source, weights = (
            context.make_array(signature.args[i])(context, builder, arguments[i]).data for i in (0, 1, 4)
        )
        start, step, at, pairs = (arguments[i] for i in (2, 3, 5, 6))
        int32, index = ir.IntType(32), ir.IntType(64)
        lanes = ir.VectorType(int32, _LANES)
        narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * _LANES) for bits in (16, 32))

        def pointer(base: Any, vector: Any, *offsets: Any) -> Any:
            for offset in offsets:
                base = builder.gep(base, [offset])
            return builder.bitcast(base, vector.as_pointer())

        def pick(vector: Any, places: Sequence[int]) -> Any:
            return builder.shuffle_vector(vector, vector, lanes(list(places)))

        columns = range(0, _TILE_COLUMNS, _LANES)
        homes = {
            (r, c): pointer(sums, lanes, index(r * _TILE_COLUMNS + c))
            for r in range(_TILE_ROWS)
            for c in columns
        }
        totals = {
            key: cgutils.alloca_once_value(builder, builder.load(home, align=4))
            for key, home in homes.items()
        }
        with cgutils.for_range(builder, pairs) as loop:
            here = builder.mul(loop.index, index(2 * _TILE_COLUMNS))
            factors = {
                c: builder.sext(builder.load(pointer(weights, narrow, at, here, index(2 * c)), align=2), wide)
                for c in columns
            }
            for r in range(_TILE_ROWS):
                offsets = start, builder.mul(step, index(r)), builder.mul(loop.index, index(2))
                pair = builder.load(pointer(source, ir.VectorType(int32, 1), *offsets), align=2)
                repeated = builder.sext(builder.bitcast(pick(pair, [0] * _LANES), narrow), wide)
                for c in columns:
                    products = builder.mul(repeated, factors[c])
                    summed = builder.add(*(pick(products, range(i, 2 * _LANES, 2)) for i in (0, 1)))
                    builder.store(builder.add(builder.load(totals[r, c]), summed), totals[r, c])
        for key, home in homes.items():
            builder.store(builder.load(totals[key]), home, align=4)

    return types.void(sums, source, types.int64, types.int64, weights, types.int64, types.int64), generate


_add_tile: Any = intrinsic(_tile_code)


@kernel()
def _convolve(rows: Floats, table: np.ndarray, weights: np.ndarray, affine: Floats) -> Floats:
    count, width = rows.shape
    margin = MAX_REACH + 4 * _TILE_ROWS  # zero rows at each end, for the taps and for a last, partial tile
    source = np.zeros((count + 2 * margin) * width, np.int16)
    for t in range(count):
        for c in range(width):
            source[np.uint64((margin + t) * width + c)] = np.int32(np.rint(rows[t, c] * np.float32(_ONE)))
    sums = np.empty((_TILE_ROWS, _TILE_COLUMNS), np.int32)
    for layer in range(len(table)):
        taps, inputs, outputs, places, shift, first, dilation, stride = table[layer, :8]
        split, rectify, residual, at, affine_at = table[layer, 8:]
        count, length = (count + stride - 1) // stride, places * outputs
        origin = margin * (length // split)
        target = np.zeros(count * length + 2 * origin, np.int16)
        lowest = np.float32(0 if rectify else -32767)
        tiles = (outputs + _TILE_COLUMNS - 1) // _TILE_COLUMNS
        for block in range(0, count, 32 * _TILE_ROWS):  # rows that stay in cache while the weights pass
            for index in range(tiles * places):
                column, place = index // places * _TILE_COLUMNS, index % places
                used = np.uint64(min(_TILE_COLUMNS, outputs - column))
                scale_at = np.uint64(affine_at + place * outputs + column)
                for t in range(block, min(block + 32 * _TILE_ROWS, count), _TILE_ROWS):
                    sums.fill(0)
                    for k in range(taps):
                        start = (margin + stride * t + first + dilation * k) * width + place * shift
                        tile = at + (column * taps + k * _TILE_COLUMNS) * inputs
                        _add_tile(sums, source, start, stride * width, weights, tile, inputs // 2)
                    for r in range(min(_TILE_ROWS, count - t)):
                        here = np.uint64(origin + (t + r) * length + place * outputs + column)
                        for c in range(used):
                            value = np.float32(sums[r, c]) * affine[0, scale_at + c] + affine[1, scale_at + c]
                            value = max(value, lowest)
                            if residual:
                                value += np.float32(source[here + c])
                            target[here + c] = np.int32(np.rint(min(value, np.float32(32767))))
        source, count, width = target, count * split, length // split
    result = np.empty((min(count, len(rows)), width), np.float32)
    for t in range(len(result)):
        for c in range(width):
            result[t, c] = np.float32(source[np.uint64((margin + t) * width + c)]) * np.float32(1 / _ONE)
    return result
