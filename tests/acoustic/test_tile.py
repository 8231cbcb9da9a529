"""Each processor's tile, compiled for that processor. Those that this machine can run give the same sums."""

import ctypes

import numpy as np
import pytest
from llvmlite import binding, ir

from ebs_decoder.acoustic.default import tile

X86, ARM = "x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"
PROCESSORS = [
    (X86, "+avx512f,+avx512bw,+avx512vnni", "vpdpbusd"),
    (X86, "+avx2,+avxvnni", "vpdpbusd"),
    (X86, "+avx2", "vpmaddubsw"),
    (X86, "+sse2", "pmul"),
    (ARM, "+neon,+dotprod", "sdot"),
]


def compiled(triple, features):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        target = binding.Target.from_triple(triple).create_target_machine(features=features, opt=3)
    except RuntimeError:
        pytest.skip(f"this LLVM cannot compile for {triple}")
    module = ir.Module()
    arguments = [ir.IntType(8).as_pointer()] * 3 + [ir.IntType(64)] * 5
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), arguments), "tile")
    builder = ir.IRBuilder(function.append_basic_block())
    tile.emit(builder, tile.machine(features), True, function.args[:3], *function.args[3:])
    builder.ret_void()
    return binding.parse_assembly(str(module)), target


@pytest.mark.parametrize(("triple", "features", "instruction"), PROCESSORS)
def test_the_tile_uses_the_dot_product_instruction(triple, features, instruction):
    module, target = compiled(triple, features)
    assert instruction in target.emit_assembly(module)


@pytest.mark.parametrize(("triple", "features", "_"), PROCESSORS)
def test_the_tile_is_exact_at_the_ends_of_its_ranges(triple, features, _):
    host = binding.get_host_cpu_features()
    if not all(host.get(name[1:]) for name in features.split(",")):
        pytest.skip(f"this processor lacks {features}")
    random, rows = np.random.default_rng(0), tile.machine(features).rows
    source = random.choice([0, 5, tile.BYTE_TOP, tile.BYTE_TOP], (rows, 4, 4)).astype(np.int8)
    weights = random.choice([-1, 1], (1, tile.COLUMNS, 1)) * random.choice(
        [7, *[tile.BYTE_WEIGHT_TOP] * 9], (4, 1, 4)
    )
    weights, sums = weights.astype(np.int8), np.zeros((rows, tile.COLUMNS), np.int32)
    with binding.create_mcjit_compiler(*compiled(binding.get_process_triple(), features)) as engine:
        engine.finalize_object()
        run = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 8)(engine.get_function_address("tile"))
        run(
            sums.ctypes.data, source.ctypes.data, weights.ctypes.data, tile.COLUMNS, 4, 0, 1, 4 // tile.GROUPS
        )
    np.testing.assert_array_equal(sums, np.einsum("rgi,gci->rc", source.astype(int), weights.astype(int)))
