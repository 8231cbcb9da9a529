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


def emit(builder: ir.IRBuilder, tile: Machine, in_bytes: bool, pointers: Sequence[Any], *counts: Any) -> None:
    """``sums[r * sums_step + c] = sum(source[r * step + k * gap + g] . weights[k, g, c])``.

    The sum is over taps k and groups g. ``pointers`` are to the sums, the source and the weights.
    All count in 32-bit lanes. The last count is how many of the turns may be joined into long ones.
    """
    sums, source, weights = (builder.bitcast(each, _I32.as_pointer()) for each in pointers)
    sums_step, step, gap, taps, turns, long_turns = counts
    lanes, in_halves = ir.VectorType(_I32, tile.lanes), in_bytes and tile.in_halves
    add = tile.add_bytes if in_bytes else partial(_add_portably, element=_I16)

    def vector_at(base: ir.Value, offset: int) -> ir.Value:
        return builder.bitcast(builder.gep(base, [_INDEX(offset)]), lanes.as_pointer())

    def repeated(offset: ir.Value, r: int, g: int) -> ir.Value:
        row = builder.gep(source, [builder.add(offset, builder.mul(step, _INDEX(r)))])
        value = builder.load(builder.gep(row, [_INDEX(g)]), align=1)
        vector = builder.insert_element(lanes(ir.Undefined), value, _I32(0))
        return builder.shuffle_vector(vector, vector, lanes(None))

    def take_turn(tap: ir.Value, turn: ir.Value, groups: int) -> None:
        done = builder.add(builder.mul(tap, turns), turn)
        factors = builder.gep(weights, [builder.mul(done, _INDEX(GROUPS * COLUMNS))])
        offset = builder.add(builder.mul(tap, gap), builder.mul(turn, _INDEX(GROUPS)))
        running = {place: _HALVES(None) if in_halves else builder.load(totals[place]) for place in totals}
        for g, (r, c) in product(range(groups), totals):
            pair = repeated(offset, r, g), builder.load(vector_at(factors, g * COLUMNS + c), align=4)
            running[r, c] = add(builder, running[r, c], pair)
        for place, total in running.items():
            if in_halves:
                widened = _call(builder, "llvm.x86.avx2.pmadd.wd", lanes, total, _HALVES([1] * 16))
                total = builder.add(builder.load(totals[place]), widened)
            builder.store(total, totals[place])

    places = product(range(tile.rows), range(0, COLUMNS, tile.lanes))
    totals = {place: cgutils.alloca_once_value(builder, lanes(None)) for place in places}
    with cgutils.for_range(builder, taps) as tap:
        if in_halves:
            apart = _INDEX(LONG_GROUPS // GROUPS)
            with cgutils.for_range_slice(builder, _INDEX(0), long_turns, apart) as (turn, _):
                take_turn(tap.index, turn, LONG_GROUPS)
        with cgutils.for_range(builder, turns, start=long_turns if in_halves else None) as short:
            take_turn(tap.index, short.index, GROUPS)
    for (r, c), home in totals.items():
        row = builder.gep(sums, [builder.mul(sums_step, _INDEX(r))])
        builder.store(builder.load(home), vector_at(row, c), align=4)


def _tile_code(
    _: Any, sums: Any, to: Any, source: Any, start: Any, weights: Any, at: Any, counts: Any
) -> Any:
    """`emit` on ``sums[to:]``, ``source[start:]`` and ``weights[at:]``. The source's type is the values'."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        arrays = {i: context.make_array(signature.args[i])(context, builder, given[i]) for i in (0, 2, 4)}
        pointers = [builder.gep(array.data, [given[i + 1]]) for i, array in arrays.items()]
        emit(builder, HOST, source.dtype.bitwidth == 8, pointers, *cgutils.unpack_tuple(builder, given[6]))

    whole = types.int64
    return types.void(sums, whole, source, whole, weights, whole, types.UniTuple(whole, 6)), generate


multiply_tile: Any = intrinsic(_tile_code)
