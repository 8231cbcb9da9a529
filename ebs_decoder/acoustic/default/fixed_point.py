"""Running the map's layers in integers, over any number of frames at a time.

Integer sums are exact, so a frame's result depends neither on the length of its block nor on the machine.
They also run several times as fast as float32 BLAS, and start no threads.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._base.jit import kernel
from .layers import Layer
from .tile import (
    BYTE_TOP,
    COLUMNS,
    GROUPS,
    HALF_TOP,
    HOST,
    LONG_GROUPS,
    LONG_INPUTS,
    ROWS,
    heaviest_half,
    multiply_sparse_tile,
    multiply_tile,
)

_ONE = 256.0  # 16-bit values are multiples of 1/256
_BLOCK = 240  # frames whose values stay in cache from one layer to the next
_BAND = 30  # rows whose sums are held at once: a whole number of tiles on every machine
#: A layer, with the rows that it reads. A last one stands for the output alone.
_STAGE = np.dtype(
    [
        (name, np.int64)
        for name in (
            "taps", "inputs", "outputs", "places", "shift", "first", "last", "dilation", "stride", "split",
            "rectify", "residual", "depthwise", "weights_at", "affine_at", "long_turns",
            "sparse",  # most of its inputs are zero, and are skipped
            "padded",  # its outputs, as whole tiles
            "width", "size",  # of its input rows, and the bytes in each value
            "kept", "kept_at",  # how many of them the next step needs again, and where they are saved
            "spare",  # rows that may be read past the last: zeros at the end, or for a partial tile
        )
    ]
)  # fmt: skip


class StackState(NamedTuple):
    counts: np.ndarray  # (stages,) rows that each has had
    kept: np.ndarray  # bytes: the latest rows of each


class LayerStack:
    """Layers laid out for the kernel. Refuses any whose shapes would let it read out of bounds."""

    def __init__(self, layers: Sequence[Layer], width: int) -> None:
        stages = np.zeros(len(layers) + 1, _STAGE)
        stages["size"] = [*(1 if layer.in_bytes else 2 for layer in layers), 2]
        units = np.where(stages["size"] == 1, 1, _ONE)
        weights: list[np.ndarray] = []
        affine: list[np.ndarray] = []
        for i, layer in enumerate(layers):
            if not layer.fits(width):
                raise ValueError("a layer does not fit the one before it")
            stage = stages[i]
            for name in ("shift", "first", "last", "dilation", "stride", "split", "rectify", "residual"):
                stage[name] = getattr(layer, name)
            stage["taps"], stage["inputs"], stage["outputs"] = layer.weights.shape
            stage["width"], stage["places"], stage["depthwise"] = width, layer.places(width), layer.depthwise
            stage["weights_at"], stage["affine_at"] = sum(map(len, weights)), sum(a.shape[1] for a in affine)
            stage["kept"], stage["spare"] = layer.last - layer.first, layer.last + layer.stride * (ROWS + 1)
            if HOST.in_halves and layer.in_bytes and heaviest_half(layer.weights).max() <= HALF_TOP:
                stage["long_turns"] = stage["inputs"] // LONG_INPUTS * (LONG_GROUPS // GROUPS)
            stage["sparse"] = i > 0 and _is_sparse(layer, layers[i - 1], width)
            columns = COLUMNS * (ROWS if stage["sparse"] else 1)
            stage["padded"] = -(-stage["outputs"] // columns) * columns
            weights.append(_packed(layer, stage["padded"]))
            affine.append(np.stack([layer.scale * (units[i + 1] / units[i]), layer.bias * units[i + 1]]))
            width = layer.places(width) * layer.weights.shape[2] // layer.split
        self.outputs = stages[-1]["width"] = width
        for i, layer in enumerate(layers):
            if layer.residual:
                _keep_for_residual(stages, i + 1 - layer.residual, i + 1)
        sizes = stages["kept"] * stages["width"] * stages["size"]
        stages["kept_at"], self._kept_bytes = np.cumsum(sizes) - sizes, int(sizes.sum())
        self._stages = stages
        self._weights = _cache_aligned(np.concatenate(weights))
        self._affine = np.concatenate(affine, axis=1).astype(np.float32)

    def start(self) -> StackState:
        return StackState(np.zeros(len(self._stages), np.int64), np.zeros(self._kept_bytes, np.int8))

    def step(self, rows: Floats, state: StackState, last: bool) -> Floats:
        """The output rows that these input rows settle, or if they are the ``last``, all that are left."""
        return _run(rows, self._stages, self._weights, self._affine, state.counts, state.kept, last)

    def __call__(self, rows: Floats) -> Floats:
        return self.step(rows, self.start(), True)


def _keep_for_residual(stages: np.ndarray, added: int, to: int) -> None:
    spanned = stages[max(added, 0) : to]
    if not (
        0 <= added < to
        and (spanned["stride"] * spanned["split"] == 1).all()
        and stages[added]["width"] == stages[to]["width"]
        and stages[added]["size"] == stages[to]["size"] == 2
    ):
        raise ValueError("a layer does not fit the one that it adds")
    stages[added]["kept"] = max(stages[added]["kept"], spanned["last"].sum())


def _is_sparse(layer: Layer, before: Layer, width: int) -> bool:
    """Whether it reads one whole row of rectified bytes."""
    is_one_row = layer.weights.shape[:2] == (1, width) and width % (4 * GROUPS) == 0
    return layer.in_bytes and is_one_row and before.rectify


def _packed(layer: Layer, columns: int) -> np.ndarray:
    """Bytes, in the order that the kernel reads them: by tile, then by lane's worth of inputs."""
    weights = layer.weights.astype(np.int8 if layer.in_bytes else np.int16)
    if not layer.depthwise:
        spare_inputs = -weights.shape[1] % (4 * GROUPS // weights.itemsize)
        weights = np.pad(weights, ((0, 0), (0, spare_inputs), (0, columns - weights.shape[2])))
        weights = weights.reshape(-1, 4 // weights.itemsize, weights.shape[2] // COLUMNS, COLUMNS)
        weights = weights.transpose(2, 0, 3, 1)
    packed = weights.ravel().view(np.int8)
    return np.pad(packed, (0, -len(packed) % 64))


def _cache_aligned(values: np.ndarray) -> np.ndarray:
    buffer = np.empty(len(values) + 64, np.int8)
    aligned = buffer[-buffer.ctypes.data % 64 :][: len(values)]
    aligned[:] = values
    return aligned


@kernel()
def _run(
    rows: Floats, stages: np.ndarray, weights: np.ndarray, affine: Floats,
    counts: np.ndarray, kept: np.ndarray, last: bool,
) -> Floats:  # fmt: skip
    """Each stage's rows lie in one arena: those kept from before, the new ones, and spare ones."""
    result = np.empty((len(rows) + counts[0] - counts[-1], stages[-1].width), np.float32)
    given = 0
    fresh, origin = np.empty(len(stages), np.int64), np.empty(len(stages), np.int64)
    widest = 0
    for stage in stages:
        widest = max(widest, stage.places * stage.padded + stage.sparse * stage.width)
    sums = np.empty(_BAND * widest, np.int32)
    for begin in range(0, max(len(rows), 1), _BLOCK):
        block = rows[begin : begin + _BLOCK]
        ends = last and begin + _BLOCK >= len(rows)
        narrow = np.empty(_plan(stages, counts, len(block), ends, fresh, origin), np.int8)
        wide = narrow.view(np.int16)
        for i in range(len(stages)):
            stage = stages[i]
            row = stage.width * stage.size
            start, stop = origin[i] * stage.size + counts[i] * row, origin[i] * stage.size + fresh[i] * row
            _copy(kept, stage.kept_at, narrow, start - stage.kept * row, stage.kept * row)
            if ends:
                narrow[stop : stop + stage.spare * row] = 0
            if not i:
                _take(block, narrow, wide, start // stage.size, stage.size)
            elif fresh[i] > counts[i]:
                _layer(stages, i - 1, origin, counts[i], fresh[i], narrow, wide, weights, affine, sums)
            _copy(narrow, stop - stage.kept * row, kept, stage.kept_at, stage.kept * row)
        made = result[given : given + fresh[-1] - counts[-1]].ravel()
        for k in range(len(made)):
            made[k] = wide[np.uint64(origin[-1] + counts[-1] * result.shape[1] + k)] * np.float32(1 / _ONE)
        given += fresh[-1] - counts[-1]
        for i in range(len(stages)):
            counts[i] = fresh[i]
    return result[:given]


@kernel(_nrt=False, no_cpython_wrapper=True)
def _plan(
    stages: np.ndarray, counts: np.ndarray, new: int, ends: bool, fresh: np.ndarray, origin: np.ndarray
) -> int:
    """Fill in each stage's new count, and where its row 0 would lie. Returns the bytes needed."""
    count, total = counts[0] + new, 0
    for i in range(len(stages)):
        stage = stages[i]
        fresh[i], origin[i] = count, total // stage.size + (stage.kept - counts[i]) * stage.width
        total += -((stage.kept + count - counts[i] + stage.spare) * stage.width * stage.size // -64) * 64
        if i + 1 < len(stages):
            count = (
                max(count - (0 if ends else stage.last) + stage.stride - 1, 0) // stage.stride * stage.split
            )
    return total


@kernel(_nrt=False, no_cpython_wrapper=True)
def _copy(source: np.ndarray, start: int, target: np.ndarray, at: int, count: int) -> None:
    for k in range(count):
        target[np.uint64(at + k)] = source[np.uint64(start + k)]


@kernel(_nrt=False, no_cpython_wrapper=True)
def _take(rows: Floats, narrow: np.ndarray, wide: np.ndarray, at: int, size: int) -> None:
    for t in range(len(rows)):
        here = np.uint64(at + t * rows.shape[1])
        for c in range(np.uint64(rows.shape[1])):
            if size == 1:
                narrow[here + c] = np.int32(np.rint(rows[t, c]))
            else:
                wide[here + c] = np.int32(np.rint(rows[t, c] * np.float32(_ONE)))


@kernel(no_cpython_wrapper=True)
def _layer(
    stages: np.ndarray, i: int, origin: np.ndarray, begin: int, end: int,
    narrow: np.ndarray, wide: np.ndarray, weights: np.ndarray, affine: Floats, sums: np.ndarray,
) -> None:  # fmt: skip
    """Work out rows ``begin:end`` of the stage after ``i``."""
    stage, size = stages[i], stages[i + 1].size
    begin, end, length = begin // stage.split, end // stage.split, stage.places * stage.outputs
    step, gap = stage.stride * stage.width, stage.dilation * stage.width
    source, target = origin[i] + stage.first * stage.width, origin[i + 1]
    added = origin[i + 1 - stage.residual] - target
    if stage.depthwise:
        factors = weights[stage.weights_at :].view(np.int16)
        for t in range(begin, end):
            for c in range(np.uint64(length)):
                sums[c] = 0
            for k in range(stage.taps):
                here, there = np.uint64(source + t * step + k * gap), np.uint64(k * length)
                for c in range(np.uint64(length)):
                    sums[c] += np.int32(wide[here + c]) * np.int32(factors[there + c])
            _finish(stage, sums, 0, length, affine, 0, narrow, wide, target + t * length, added, size)
        return
    padded, row = stage.padded, stage.places * stage.padded
    run = length if padded == stage.outputs else stage.outputs  # long runs are finished far faster
    for first in range(begin, end, _BAND):
        stop = min(first + _BAND, end)
        if stage.sparse:
            _multiply_sparse(stage, narrow, source + first * step, stop - first, weights, sums)
        elif stage.size == 1:
            _multiply(stage, narrow, source + first * step, stop - first, weights, sums)
        else:
            _multiply(stage, wide, source + first * step, stop - first, weights, sums)
        for t in range(first, stop):
            for at in range(0, length, run):
                start, here = (t - first) * row + at // stage.outputs * padded, target + t * length + at
                _finish(stage, sums, start, run, affine, at, narrow, wide, here, added, size)


@kernel(_nrt=False, no_cpython_wrapper=True)
def _multiply(
    stage: Any, values: np.ndarray, source: int, rows: int, weights: np.ndarray, sums: np.ndarray
) -> None:
    """The sums of a band of rows, whose inputs begin at ``values[source]``."""
    step, row = stage.stride * stage.width, stage.places * stage.padded
    turns, lane_gap = (
        -(-stage.inputs * stage.size // (4 * GROUPS)),
        stage.dilation * stage.width * stage.size // 4,
    )
    shape = row, step * stage.size // 4, lane_gap, stage.taps, turns, stage.long_turns
    for column in range(0, stage.padded, COLUMNS):
        tile = stage.weights_at + column * stage.taps * turns * 4 * GROUPS
        for place in range(stage.places):
            for t in range(0, rows, ROWS):
                starts = (
                    t * row + place * stage.padded + column,
                    source + t * step + place * stage.shift,
                    tile,
                )
                multiply_tile((sums, values, weights), starts, shape)


@kernel(_nrt=False, no_cpython_wrapper=True)
def _multiply_sparse(
    stage: Any, values: np.ndarray, source: int, rows: int, weights: np.ndarray, sums: np.ndarray
) -> None:
    """The same, over only the lanes that are not zero. Each row's count and list of them follow the sums."""
    u, step, lanes, lists = np.uint64, stage.stride * stage.width, stage.width // 4, _BAND * stage.padded
    in_lanes = values.view(np.int32)
    for t in range(rows):
        inputs, listed = u((source + t * step) // 4), u(lists + t * stage.width + 1)
        count = spare = u(0)
        for g in range(u(lanes)):
            is_used = in_lanes[inputs + g] != 0
            sums[listed + count], count, spare = g, count + u(is_used), spare if is_used else u(g)
        sums[listed - u(1)], sums[listed + count] = count, spare  # a zero lane fills an odd turn
    for column in range(0, stage.padded, ROWS * COLUMNS):
        tile = stage.weights_at + column * stage.width
        for t in range(rows):
            at = lists + t * stage.width
            starts = t * stage.padded + column, source + t * step, tile, at + 1
            shape = lanes * COLUMNS, -(-sums[u(at)] // GROUPS)
            multiply_sparse_tile((sums, values, weights, sums), starts, shape)


@kernel(_nrt=False, no_cpython_wrapper=True, forceinline=True)
def _finish(
    stage: Any, sums: np.ndarray, start: int, count: int, affine: Floats, column: int,
    narrow: np.ndarray, wide: np.ndarray, at: int, added: int, size: int,
) -> None:  # fmt: skip
    """Scale, rectify and round ``count`` sums. A residual lies ``added`` values from its target."""
    u, f = np.uint64, np.float32
    lowest, scale_at = f(0 if stage.rectify or size == 1 else -32767), stage.affine_at + column
    mine, to, own = u(start), u(at), u(scale_at)
    scale, bias = affine[0], affine[1]
    if size == 1:
        for c in range(u(count)):
            value = max(f(sums[mine + c]) * scale[own + c] + bias[own + c], lowest)
            narrow[to + c] = np.int32(np.rint(min(value, f(BYTE_TOP))))
        return
    kept, residual = f(added != 0), u(at + added)
    for c in range(u(count)):
        value = max(f(sums[mine + c]) * scale[own + c] + bias[own + c], lowest)
        sums[mine + c] = np.int32(
            np.rint(max(min(value + kept * f(wide[residual + c]), f(32767)), f(-32767)))
        )
    for c in range(u(count)):  # apart, as the compiler cannot tell that the residual lies elsewhere
        wide[to + c] = sums[mine + c]
