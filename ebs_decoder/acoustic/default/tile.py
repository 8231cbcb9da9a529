"""The inner loop of every layer: a few rows times 32 columns of weights, summed in registers.

It is written in LLVM's vector operations, because the optimiser does not find this tiling from loops. Each
32-bit lane takes the dot product of two 16-bit values or four 8-bit ones. The 8-bit values lie within
`BYTE_TOP` and their weights within `BYTE_WEIGHT_TOP`, so that signed and unsigned instructions agree, and
four products fit in 16 bits. Every processor therefore gives the same sums.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic

BYTE_TOP, BYTE_WEIGHT_TOP = 127, 63
COLUMNS = 32
GROUPS = 2  # lanes' worth of inputs that each turn of the loop takes
#: AVX2 sums in halves of lanes. Widening them less often saves a quarter of its multiplications.
LONG_GROUPS, LONG_INPUTS = 8, 32
HALF_TOP = 32767 // BYTE_TOP  # the `heaviest_half` up to which a long turn is exact
_I8, _I16, _I32, _INDEX = map(ir.IntType, (8, 16, 32, 64))
_HALVES = ir.VectorType(_I16, 16)
_Pair = tuple[ir.Value, ir.Value]


class Machine(NamedTuple):
    lanes: int
    rows: int  # as many as keep their sums in registers
    add_bytes: Callable[[ir.IRBuilder, ir.Value, _Pair], ir.Value]
    in_halves: bool = False


def _as(builder: ir.IRBuilder, vector: ir.Value, element: ir.IntType) -> ir.Value:
    return builder.bitcast(vector, ir.VectorType(element, vector.type.count * 32 // element.width))


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _add_portably(builder: ir.IRBuilder, total: ir.Value, pair: _Pair, element: ir.IntType = _I8) -> ir.Value:
    size = 32 // element.width
    wide = ir.VectorType(_I32, size * total.type.count)
    products = builder.mul(*(builder.sext(_as(builder, each, element), wide) for each in pair))
    parts = [
        builder.shuffle_vector(products, products, total.type(list(range(i, wide.count, size))))
        for i in range(size)
    ]
    while len(parts) > 1:
        parts = [*parts[2:], builder.add(*parts[:2])]
    return builder.add(total, parts[0])


def _add_by_vnni(builder: ir.IRBuilder, total: ir.Value, pair: _Pair) -> ir.Value:
    operands = [_as(builder, each, _I8 if binding.llvm_version_info >= (22,) else _I32) for each in pair]
    return _call(builder, f"llvm.x86.avx512.vpdpbusd.{32 * total.type.count}", total.type, total, *operands)


def _add_by_avx2(builder: ir.IRBuilder, halves: ir.Value, pair: _Pair) -> ir.Value:
    operands = [_as(builder, each, _I8) for each in pair]
    return builder.add(halves, _call(builder, "llvm.x86.avx2.pmadd.ub.sw", _HALVES, *operands))


def _add_by_sdot(builder: ir.IRBuilder, total: ir.Value, pair: _Pair) -> ir.Value:
    operands = [_as(builder, each, _I8) for each in pair]
    return _call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", total.type, total, *operands)


def machine(features: str) -> Machine:
    """The best tile for LLVM's list of a processor's features."""
    choices = {
        "+avx512vnni": Machine(16, 5, _add_by_vnni),
        "+avxvnni": Machine(8, 3, _add_by_vnni),
        "+avx2": Machine(8, 2, _add_by_avx2, in_halves=True),
        "+dotprod": Machine(4, 2, _add_by_sdot),
    }
    present = features.split(",")
    return next((tile for name, tile in choices.items() if name in present), Machine(4, 2, _add_portably))


def heaviest_half(weights: np.ndarray) -> np.ndarray:
    """Of (taps, inputs, outputs), each output's largest sum of one sign in half a lane over a long turn."""
    padded = np.pad(weights.astype(np.float32), ((0, 0), (0, -weights.shape[1] % LONG_INPUTS), (0, 0)))
    turns = padded.reshape(-1, LONG_GROUPS, 2, 2, weights.shape[2])
    return np.maximum([turns, -turns], 0).sum(axis=(2, 4)).max(axis=(0, 1, 2))


#: numba keeps a cache for each set of processor features.
_CHOSEN_FEATURES = getattr(config, "CPU_FEATURES", None)
HOST = machine(codegen.get_host_cpu_features() if _CHOSEN_FEATURES is None else _CHOSEN_FEATURES)
ROWS = HOST.rows


class _Sums:
    """A tile's running sums: ``rows`` runs of `COLUMNS`. Pointers and offsets count in 32-bit lanes."""

    def __init__(self, builder: ir.IRBuilder, tile: Machine, in_bytes: bool) -> None:
        self._builder, self._lanes = builder, ir.VectorType(_I32, tile.lanes)
        self._add = tile.add_bytes if in_bytes else partial(_add_portably, element=_I16)
        self.in_halves = in_bytes and tile.in_halves
        places = product(range(tile.rows), range(0, COLUMNS, tile.lanes))
        self._totals = {place: cgutils.alloca_once_value(builder, self._lanes(None)) for place in places}

    def take_turn(self, groups: int, operands: Callable[[int, int], _Pair]) -> None:
        """``operands(group, run)`` point to one lane of inputs, and to its `COLUMNS` lanes of weights."""
        builder, lanes, totals = self._builder, self._lanes, self._totals
        running = {at: _HALVES(None) if self.in_halves else builder.load(totals[at]) for at in totals}
        for g, (r, c) in product(range(groups), totals):
            source, weights = operands(g, r)
            first = builder.insert_element(lanes(ir.Undefined), builder.load(source, align=1), _I32(0))
            repeated = builder.shuffle_vector(first, first, lanes(None))
            pair = repeated, builder.load(self._vector_at(weights, c), align=4)
            running[r, c] = self._add(builder, running[r, c], pair)
        for place, total in running.items():
            if self.in_halves:
                widened = _call(builder, "llvm.x86.avx2.pmadd.wd", lanes, total, _HALVES([1] * 16))
                total = builder.add(builder.load(totals[place]), widened)
            builder.store(total, totals[place])

    def store(self, sums: ir.Value, step: ir.Value) -> None:
        builder = self._builder
        for (r, c), home in self._totals.items():
            builder.store(builder.load(home), self._vector_at(_at(builder, sums, (step, r)), c), align=4)

    def _vector_at(self, base: ir.Value, offset: int) -> ir.Value:
        return self._builder.bitcast(_at(self._builder, base, (1, offset)), self._lanes.as_pointer())


def _at(builder: ir.IRBuilder, pointer: ir.Value, *products: tuple[Any, Any]) -> ir.Value:
    """A pointer to lanes, moved on by each product."""
    pointer = builder.bitcast(pointer, _I32.as_pointer())
    for factors in products:
        offset = builder.mul(*(_INDEX(each) if isinstance(each, int) else each for each in factors))
        pointer = builder.gep(pointer, [offset])
    return pointer


def emit(builder: ir.IRBuilder, tile: Machine, in_bytes: bool, pointers: Sequence[Any], *counts: Any) -> None:
    """``sums[r * sums_step + c] = sum(source[r * step + k * gap + g] . weights[k, g, c])``.

    The sum is over taps k and groups g. ``pointers`` are to the sums, the source and the weights.
    All count in 32-bit lanes. The last count is how many of the turns may be joined into long ones.
    """
    (sums, source, weights), totals = pointers, _Sums(builder, tile, in_bytes)
    sums_step, step, gap, taps, turns, long_turns = counts

    def take_turn(tap: ir.Value, turn: ir.Value, groups: int) -> None:
        inputs = _at(builder, source, (tap, gap), (turn, GROUPS))
        factors = _at(builder, weights, (builder.add(builder.mul(tap, turns), turn), GROUPS * COLUMNS))
        totals.take_turn(
            groups,
            lambda g, r: (_at(builder, inputs, (step, r), (1, g)), _at(builder, factors, (g, COLUMNS))),
        )

    with cgutils.for_range(builder, taps) as tap:
        if totals.in_halves:
            apart = _INDEX(LONG_GROUPS // GROUPS)
            with cgutils.for_range_slice(builder, _INDEX(0), long_turns, apart) as (turn, _):
                take_turn(tap.index, turn, LONG_GROUPS)
        with cgutils.for_range(builder, turns, start=long_turns if totals.in_halves else None) as short:
            take_turn(tap.index, short.index, GROUPS)
    totals.store(sums, sums_step)


def emit_sparse(
    builder: ir.IRBuilder, tile: Machine, in_bytes: bool, pointers: Sequence[Any], *counts: Any
) -> None:
    """``sums[r * COLUMNS + c] = sum(source[g] . weights[r * weights_step + g * COLUMNS + c])``.

    One row meets several tiles of weights, over only the groups g that a fourth pointer lists.
    """
    (sums, source, weights, listed), totals = pointers, _Sums(builder, tile, in_bytes)
    weights_step, turns = counts
    with cgutils.for_range(builder, turns) as turn:
        places = (_at(builder, listed, (turn.index, GROUPS), (1, g)) for g in range(GROUPS))
        groups = [builder.zext(builder.load(place), _INDEX) for place in places]
        totals.take_turn(
            GROUPS,
            lambda g, r: (
                _at(builder, source, (1, groups[g])),
                _at(builder, weights, (weights_step, r), (groups[g], COLUMNS)),
            ),
        )
    totals.store(sums, _INDEX(COLUMNS))


def _callable_from_kernels(emitter: Callable[..., None]) -> Any:
    """It takes the arrays, the place to start in each, and the counts. The source's type is the values'."""

    def typed(_: Any, arrays: Any, starts: Any, counts: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
            values, offsets, numbers = (cgutils.unpack_tuple(builder, each) for each in given)
            pointers = [
                builder.gep(context.make_array(kind)(context, builder, value).data, [offset])
                for kind, value, offset in zip(arrays, values, offsets, strict=True)
            ]
            emitter(builder, HOST, arrays[1].dtype.bitwidth == 8, pointers, *numbers)

        return types.void(
            arrays, *(types.UniTuple(types.int64, len(each)) for each in (starts, counts))
        ), generate

    return intrinsic(typed)


multiply_tile, multiply_sparse_tile = map(_callable_from_kernels, (emit, emit_sparse))
