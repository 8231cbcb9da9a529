"""The inner loop of every layer: a few rows times 32 columns of weights, summed in registers.

It is written in LLVM's vector operations, because the optimiser does not find this tiling from loops. Each
32-bit lane takes the dot product of two 16-bit values or four 8-bit ones. The 8-bit values lie within
`BYTE_TOP` and their weights within `BYTE_WEIGHT_TOP`, so that signed and unsigned instructions agree, and
four products fit in 16 bits. Every processor therefore gives the same sums.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic

BYTE_TOP, BYTE_WEIGHT_TOP = 127, 63
COLUMNS = 32
GROUPS = 2  # lanes' worth of inputs that each turn of the loop takes
_I8, _I16, _I32, _INDEX = map(ir.IntType, (8, 16, 32, 64))
_Pairs = Sequence[tuple[ir.Value, ir.Value]]


class Machine(NamedTuple):
    lanes: int
    rows: int  # as many as keep their sums in registers
    add_bytes: Callable[[ir.IRBuilder, ir.Value, _Pairs], ir.Value]


def _as(builder: ir.IRBuilder, vector: ir.Value, element: ir.IntType) -> ir.Value:
    return builder.bitcast(vector, ir.VectorType(element, vector.type.count * 32 // element.width))


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _add_portably(
    builder: ir.IRBuilder, total: ir.Value, pairs: _Pairs, element: ir.IntType = _I8
) -> ir.Value:
    size = 32 // element.width
    wide = ir.VectorType(_I32, size * total.type.count)
    for pair in pairs:
        products = builder.mul(*(builder.sext(_as(builder, each, element), wide) for each in pair))
        parts = [
            builder.shuffle_vector(products, products, total.type(list(range(i, wide.count, size))))
            for i in range(size)
        ]
        while len(parts) > 1:
            parts = [*parts[2:], builder.add(*parts[:2])]
        total = builder.add(total, parts[0])
    return total


def _add_by_vnni(builder: ir.IRBuilder, total: ir.Value, pairs: _Pairs) -> ir.Value:
    for pair in pairs:
        operands = [_as(builder, each, _I8 if binding.llvm_version_info >= (22,) else _I32) for each in pair]
        total = _call(
            builder, f"llvm.x86.avx512.vpdpbusd.{32 * total.type.count}", total.type, total, *operands
        )
    return total


def _add_by_avx2(builder: ir.IRBuilder, total: ir.Value, pairs: _Pairs) -> ir.Value:
    halves = ir.VectorType(_I16, 16)
    products = [
        _call(builder, "llvm.x86.avx2.pmadd.ub.sw", halves, *(_as(builder, each, _I8) for each in pair))
        for pair in pairs
    ]
    widened = _call(builder, "llvm.x86.avx2.pmadd.wd", total.type, builder.add(*products), halves([1] * 16))
    return builder.add(total, widened)


def _add_by_sdot(builder: ir.IRBuilder, total: ir.Value, pairs: _Pairs) -> ir.Value:
    for pair in pairs:
        operands = [_as(builder, each, _I8) for each in pair]
        total = _call(builder, "llvm.aarch64.neon.sdot.v4i32.v16i8", total.type, total, *operands)
    return total


def machine(features: str) -> Machine:
    """The best tile for LLVM's list of a processor's features."""
    choices = {
        "+avx512vnni": Machine(16, 5, _add_by_vnni),
        "+avxvnni": Machine(8, 3, _add_by_vnni),
        "+avx2": Machine(8, 2, _add_by_avx2),
        "+dotprod": Machine(4, 2, _add_by_sdot),
    }
    present = features.split(",")
    return next((tile for name, tile in choices.items() if name in present), Machine(4, 2, _add_portably))


#: numba keeps a cache for each set of processor features.
_CHOSEN_FEATURES = getattr(config, "CPU_FEATURES", None)
HOST = machine(codegen.get_host_cpu_features() if _CHOSEN_FEATURES is None else _CHOSEN_FEATURES)
ROWS = HOST.rows


def emit(builder: ir.IRBuilder, tile: Machine, in_bytes: bool, pointers: Sequence[Any], *counts: Any) -> None:
    """``sums[r * sums_step + c] = sum(source[r * step + k * gap + g] . weights[k, g, c])``.

    The sum is over taps k and groups g. ``pointers`` are to the sums, the source and the weights.
    All count in 32-bit lanes.
    """
    sums, source, weights = (builder.bitcast(each, _I32.as_pointer()) for each in pointers)
    sums_step, step, gap, taps, turns = counts
    lanes = ir.VectorType(_I32, tile.lanes)

    def vector_at(base: ir.Value, offset: int) -> ir.Value:
        return builder.bitcast(builder.gep(base, [_INDEX(offset)]), lanes.as_pointer())

    def repeated(row: ir.Value, offset: int) -> ir.Value:
        value = builder.load(builder.gep(row, [_INDEX(offset)]), align=1)
        vector = builder.insert_element(lanes(ir.Undefined), value, _I32(0))
        return builder.shuffle_vector(vector, vector, lanes(None))

    columns = range(0, COLUMNS, tile.lanes)
    totals = {
        (r, c): cgutils.alloca_once_value(builder, lanes(None)) for r in range(tile.rows) for c in columns
    }
    with cgutils.for_range(builder, taps) as tap, cgutils.for_range(builder, turns) as turn:
        done = builder.add(builder.mul(tap.index, turns), turn.index)
        factors = builder.gep(weights, [builder.mul(done, _INDEX(GROUPS * COLUMNS))])
        offset = builder.add(builder.mul(tap.index, gap), builder.mul(turn.index, _INDEX(GROUPS)))
        for (r, c), home in totals.items():
            row = builder.gep(source, [builder.add(offset, builder.mul(step, _INDEX(r)))])
            pairs = [
                (repeated(row, g), builder.load(vector_at(factors, g * COLUMNS + c), align=4))
                for g in range(GROUPS)
            ]
            total = builder.load(home)
            added = (
                tile.add_bytes(builder, total, pairs)
                if in_bytes
                else _add_portably(builder, total, pairs, _I16)
            )
            builder.store(added, home)
    for (r, c), home in totals.items():
        builder.store(
            builder.load(home), vector_at(builder.gep(sums, [builder.mul(sums_step, _INDEX(r))]), c), align=4
        )


def _tile_code(
    _: Any, sums: Any, to: Any, source: Any, start: Any, weights: Any, at: Any, counts: Any
) -> Any:
    """`emit` on ``sums[to:]``, ``source[start:]`` and ``weights[at:]``. The source's type is the values'."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        arrays = {i: context.make_array(signature.args[i])(context, builder, given[i]) for i in (0, 2, 4)}
        pointers = [builder.gep(array.data, [given[i + 1]]) for i, array in arrays.items()]
        emit(builder, HOST, source.dtype.bitwidth == 8, pointers, *cgutils.unpack_tuple(builder, given[6]))

    whole = types.int64
    return types.void(sums, whole, source, whole, weights, whole, types.UniTuple(whole, 5)), generate


multiply_tile: Any = intrinsic(_tile_code)
