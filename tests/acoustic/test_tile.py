"""Each processor's tile, compiled for that processor. Those that this machine can run give the same sums."""

import ctypes

import numpy as np
import pytest
from llvmlite import binding, ir

from ebs_decoder import Model
from ebs_decoder.acoustic.default import tile
from ebs_decoder.acoustic.default.layers import Layer

X86, ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"
PROCESSORS = [
    (X86, "+avx512f,+avx512bw,+avx512vnni", "vpdpbusd"),
    (X86, "+avx2,+avxvnni", "vpdpbusd"),
    (X86, "+avx2", "vpmaddubsw"),
    (X86, "+sse2", "pmul"),
    (ARM, "+neon,+dotprod", "sdot"),
]


def compiled(triple, features, emit=tile.emit, pointers=3, counts=6):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        target = binding.Target.from_triple(triple).create_target_machine(features=features, opt=3)
    except RuntimeError:
        pytest.skip(f"this LLVM cannot compile for {triple}")
    module = ir.Module()
    arguments = [ir.IntType(8).as_pointer()] * pointers + [ir.IntType(64)] * counts
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), arguments), "tile")
    builder = ir.IRBuilder(function.append_basic_block())
    emit(builder, tile.machine(features), True, function.args[:pointers], *function.args[pointers:])
    builder.ret_void()
    return binding.parse_assembly(str(module)), target


@pytest.mark.parametrize(("triple", "features", "instruction"), PROCESSORS)
def test_the_tile_uses_the_dot_product_instruction(triple, features, instruction):
    for module, target in compiled(triple, features), compiled(triple, features, tile.emit_sparse, 4, 2):
        assert instruction in target.emit_assembly(module)


def run(features, emit, arrays, *counts):
    host = binding.get_host_cpu_features()
    if not all(host.get(name[1:]) for name in features.split(",")):
        pytest.skip(f"this processor lacks {features}")
    code = compiled(binding.get_process_triple(), features, emit, len(arrays), len(counts))
    with binding.create_mcjit_compiler(*code) as engine:
        engine.finalize_object()
        arguments = [*(each.ctypes.data for each in arrays), *counts]
        ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(arguments))(engine.get_function_address("tile"))(
            *arguments
        )


@pytest.mark.parametrize("long_turns", [0, 4])
@pytest.mark.parametrize("features", [features for _, features, _ in PROCESSORS])
def test_the_tile_is_exact_at_the_ends_of_its_ranges(features, long_turns):
    random, rows, groups = np.random.default_rng(0), tile.machine(features).rows, 12
    source = random.choice([0, 5, tile.BYTE_TOP, tile.BYTE_TOP], (rows, groups, 4)).astype(np.int8)
    source[0] = tile.BYTE_TOP
    weights = random.choice([7, *[tile.BYTE_WEIGHT_TOP] * 9], (groups, 1, 4))
    if long_turns:
        weights[: tile.LONG_GROUPS] = 16
        weights[0] = 17
        assert weights[: tile.LONG_GROUPS, 0, :2].sum() == tile.HALF_TOP
    weights = (random.choice([-1, 1], (1, tile.COLUMNS, 1)) * weights).astype(np.int8)
    sums = np.zeros((rows, tile.COLUMNS), np.int32)
    run(
        features,
        tile.emit,
        (sums, source, weights),
        tile.COLUMNS,
        groups,
        0,
        1,
        groups // tile.GROUPS,
        long_turns,
    )
    np.testing.assert_array_equal(sums, np.einsum("rgi,gci->rc", source.astype(int), weights.astype(int)))


@pytest.mark.parametrize("features", [features for _, features, _ in PROCESSORS])
def test_the_sparse_tile_sums_the_listed_lanes_exactly(features):
    random, runs, groups = np.random.default_rng(0), tile.machine(features).rows, 12
    source = random.choice([5, *[tile.BYTE_TOP] * 3], (groups, 4)).astype(np.int8)
    weights = random.choice([7, *[tile.BYTE_WEIGHT_TOP] * 9], (runs, groups, 1, 4))
    weights = (random.choice([-1, 1], (runs, 1, tile.COLUMNS, 1)) * weights).astype(np.int8)
    sums, listed = np.zeros((runs, tile.COLUMNS), np.int32), np.array([1, 2, 5, 9, 11, 0], np.int32)
    run(features, tile.emit_sparse, (sums, source, weights, listed), groups * tile.COLUMNS, 3)
    expected = np.einsum("gi,rgci->rc", source[listed].astype(int), weights[:, listed].astype(int))
    np.testing.assert_array_equal(sums, expected)


def test_rounded_weights_allow_long_turns():
    weights = np.random.default_rng(0).normal(0, 1, (2, 64, 8))
    weights[1, 32:, 0] = -3
    rounded = Layer.quantised(weights, np.zeros(8), in_bytes=True)
    half_lanes = rounded.weights.reshape(4, 8, 2, 2, 8).astype(int)
    assert np.abs(half_lanes.sum(axis=(1, 3))).max() * tile.BYTE_TOP < 2**15
    np.testing.assert_allclose(rounded.weights * rounded.scale, weights, atol=0.1)


def test_the_default_model_allows_long_turns():
    layers = Model.load("default").svms.layers
    dense = [layer for layer in layers if layer.in_bytes and not layer.residual]  # the others skip zeros
    assert max(tile.heaviest_half(layer.weights).max() for layer in dense) <= tile.HALF_TOP
