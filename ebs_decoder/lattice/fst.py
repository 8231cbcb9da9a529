"""OpenFst's binary format: a tropical vector FST from classes to words. Writing and reading need no pynini.

An OpenFst arc has two labels and one cost. Times, phones, tags and the two halves of each cost travel in more
input symbols, which no arc uses, so they outlast any tool that leaves the states and arcs in place.

Each is zlib data in base 64. The first holds JSON, which in version 1 has a list for each column. In version
2, numbered symbols follow with blocks of nodes and then of arcs, as little-endian records.
"""

import base64
import json
import re
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from ..errors import LatticeError
from ..graphs.openfst import MAGIC, Fst, SymbolNames, fst_parts, read_fst
from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES
from .path import Symbols
from .tables import BLOCK_ARCS, LATTICE_ARC, Tables, check_size, check_version

VERSION = 2
_EXTRAS = re.compile(r"#ebs-lattice-(\d{1,9}):(.*)")
_NODE = np.dtype([("frames", "<i4")])
#: ``rows`` is the lattice's order of arcs, which decides ties.
_ARC = np.dtype([
    ("rows", "<i4"), ("phone", "<i4"), ("tag", "<i4"), ("pause", "u1"), ("first", "u1"),
    ("acoustic", "<f8"), ("graph", "<f8"),
])  # fmt: skip
_CARRIED = (_ARC.names or ())[1:]
_MAX_JSON_BYTES = 1 << 30


def is_fst(data: bytes) -> bool:
    return data.startswith(MAGIC)


def to_pynini(tables: Tables) -> Any:
    try:
        import pynini
    except ImportError:
        raise LatticeError(
            "to_fst needs pynini, which is not installed; write('NAME.fst') does not"
        ) from None
    return pynini.Fst.read_from_string(b"".join(encode(tables, extras=False)))


def encode(tables: Tables, extras: bool = True) -> Iterator[bytes]:
    arcs, words = tables.arcs, tables.symbols.words
    rows = np.argsort(arcs["source"], kind="stable").astype(np.int32)
    label = arcs["label"].astype(np.int8)[rows] + 1
    fst = Fst(
        arcs["source"][rows],
        arcs["target"][rows],
        input=label,
        output=arcs["word"][rows] + 1 if words else label,
        cost=np.concatenate([_costs(block) for block in tables.blocks()])[rows],
        final=_final_costs(len(tables.frames)),
        output_symbols=dict(enumerate(["<eps>", *(words or CLASSES)])),
    )
    inputs = ["<eps>", *CLASSES, *(_extras(tables, rows, _shape(fst, bool(words))) if extras else ())]
    return fst_parts(
        fst._replace(input_symbols=dict(enumerate(inputs))), ("classes", "words" if words else "classes")
    )


def decode(file: BinaryIO) -> Tables:
    try:
        fst = read_fst(file.read())
    except ValueError as error:
        raise LatticeError(str(error)) from None
    check_size(len(fst.source))
    inputs, outputs = fst.input_symbols, fst.output_symbols
    found = next(filter(None, map(_EXTRAS.fullmatch, (inputs or {}).values())), None)
    if not (found and inputs and outputs):
        raise LatticeError("this FST has no times, so it is not a lattice that ebs-decoder wrote")
    check_version(int(found[1]), VERSION)
    try:
        extras = json.loads(_unpack(found[2], _MAX_JSON_BYTES))
        words = [outputs[key] for key in sorted(outputs)[1:]] if extras["words"] else []
        fst = fst._replace(
            input=_places(fst.input, {key: CLASSES.index(n) for key, n in inputs.items() if n in CLASSES})
            + 1,
            output=_places(fst.output, {key: place for place, key in enumerate(sorted(outputs))}),
        )
        same_ends = fst.start == 0 and np.array_equal(fst.final, _final_costs(len(fst.final)))
        if _shape(fst, bool(words)) != extras["shape"] or not same_ends or not np.isfinite(fst.cost).all():
            raise LatticeError("its states or arcs were changed after it was written, so its times are lost")
        if int(found[1]) > 1:
            extras |= _columns(inputs, "nodes", _NODE, len(fst.final)) | _columns(
                inputs, "arcs", _ARC, len(fst.source)
            )
        arcs = np.zeros(len(fst.source), LATTICE_ARC)
        arcs["source"], arcs["target"], arcs["label"] = fst.source, fst.target, fst.input - 1
        arcs["word"] = fst.output - 1 if words else NONE
        for field in _CARRIED:
            arcs[field] = extras[field]
        arcs["graph"] += _costs(arcs) - fst.cost.astype(np.float64)  # costs that another tool has changed
        tags = tuple(tuple(map(str, tags)) for tags in extras["tags"])
        return Tables(
            np.array(extras["frames"], np.int64).reshape(len(fst.final)),
            arcs.take(np.argsort(extras["rows"], axis=None)),
            Symbols(tuple(map(str, extras["phones"])), tuple(words), tags),
            float(extras["frame_step"]),
        )
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError, zlib.error) as error:
        raise LatticeError(f"damaged OpenFst lattice ({str(error)[:100]})") from None


def _extras(tables: Tables, rows: np.ndarray, shape: int) -> Iterator[str]:
    phones, words, tags = tables.symbols
    head = {
        "frame_step": tables.frame_step,
        "phones": phones,
        "tags": tags,
        "words": bool(words),
        "shape": shape,
    }
    yield f"#ebs-lattice-{VERSION}:{_pack(json.dumps(head).encode())}"
    for first in range(0, len(tables.frames), BLOCK_ARCS):
        yield _block("nodes", first, tables.frames[first : first + BLOCK_ARCS].astype(_NODE))
    for first in range(0, len(rows), BLOCK_ARCS):
        taken = rows[first : first + BLOCK_ARCS]
        arcs, records = tables.arcs.take(taken), np.empty(len(taken), _ARC)
        records["rows"] = taken
        for field in _CARRIED:
            records[field] = arcs[field]
        yield _block("arcs", first, records)


def _block(kind: str, first: int, records: np.ndarray) -> str:
    """Like bytes of all the records lie together, where they compress best."""
    return f"#ebs-{kind}-{first}:{_pack(records.view(np.uint8).reshape(len(records), -1).T.tobytes())}"


def _columns(symbols: SymbolNames, kind: str, record: np.dtype, count: int) -> dict[str, np.ndarray]:
    blocks = dict(symbol.split(":") for symbol in symbols.values() if symbol.startswith(f"#ebs-{kind}-"))
    raw, first = np.empty((count, record.itemsize), np.uint8), 0
    while first < count:
        data = _unpack(blocks.pop(f"#ebs-{kind}-{first}"), raw[first:].nbytes)
        block = np.frombuffer(data, np.uint8).reshape(record.itemsize, -1).T
        raw[first : first + len(block)], first = block, first + len(block)
    return {field: raw.view(record)[field][:, 0] for field in record.names or ()}


def _pack(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 1)).decode()


def _unpack(text: str, most_bytes: int) -> bytes:
    stream = zlib.decompressobj()
    data = stream.decompress(base64.b64decode(text), most_bytes + 1)
    if not stream.eof:
        raise ValueError("its times are cut short or too long")
    return data


def _places(labels: np.ndarray, place_of: dict[int, int]) -> np.ndarray:
    used, inverse = np.unique(labels, return_inverse=True)
    return np.array([place_of[label] for label in used.tolist()], np.int32)[inverse]


def _shape(fst: Fst, has_words: bool) -> int:
    """A checksum of the sources, targets, classes and words."""
    checksum = 0
    word = fst.output - 1 if has_words else np.full(len(fst.source), NONE, np.int8)
    for column in (fst.source, fst.target, fst.input - 1, word):
        checksum = zlib.crc32(np.ascontiguousarray(column, "<i4").data, checksum)
    return checksum


def _costs(arcs: np.ndarray) -> np.ndarray:
    return (0 - (arcs["acoustic"] + arcs["graph"])).astype(np.float32)


def _final_costs(nodes: int) -> np.ndarray:
    return np.append(np.full(nodes - 1, np.inf), 0).astype(np.float32)
