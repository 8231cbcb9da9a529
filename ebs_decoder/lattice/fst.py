"""OpenFst's binary format: a tropical vector FST from classes to words. Writing and reading need no pynini.

An OpenFst arc has two labels and one cost. Times, phones, tags and the two halves of each cost travel in one
more input symbol, which no arc uses, so they outlast any tool that leaves the states and arcs in place.
"""

import base64
import json
import re
import struct
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import GrammarError, LatticeError
from ..grammar.compile.openfst import import_pynini
from ..grammar.readers.fst_formats import MAGIC, read_binary
from ..phonetics import CLASSES
from .path import Symbols
from .tables import FORMAT_VERSION, LATTICE_ARC, Tables, check_version

_EXTRAS = re.compile(r"#ebs-lattice-(\d{1,9}):(.*)")
_CARRIED = ("phone", "tag", "pause", "first", "acoustic", "graph")
_MAX_EXTRA_BYTES = 1 << 30
_FST_ARC = np.dtype([("input", "<i4"), ("output", "<i4"), ("cost", "<f4"), ("target", "<i4")])
_SYMBOLS_MAGIC, _VECTOR_VERSION, _HAS_BOTH_TABLES, _EXPANDED_AND_MUTABLE = 2125658996, 2, 3, 3


def is_fst(data: bytes) -> bool:
    return data.startswith(MAGIC)


def to_pynini(tables: Tables) -> Any:
    try:
        pynini = import_pynini()
    except GrammarError:
        raise LatticeError(
            "to_fst needs pynini, which is not installed; write('NAME.fst') does not"
        ) from None
    return pynini.Fst.read_from_string(encode(tables, extras=False))


def encode(tables: Tables, extras: bool = True) -> bytes:
    rows = np.argsort(tables.arcs["source"], kind="stable")
    arcs = tables.arcs.take(rows)
    words, nodes = tables.symbols.words, len(tables.frames)
    body = np.empty(len(arcs), _FST_ARC)
    body["input"], body["output"] = arcs["label"] + 1, arcs["word" if words else "label"] + 1
    body["cost"], body["target"] = _costs(arcs), arcs["target"]
    inputs = [*CLASSES, _pack(tables._replace(arcs=arcs), rows)] if extras else CLASSES
    parts = [
        MAGIC + _string("vector") + _string("standard"),
        struct.pack("<iiQqqq", _VECTOR_VERSION, _HAS_BOTH_TABLES, _EXPANDED_AND_MUTABLE, 0, nodes, len(arcs)),
        _table("classes", inputs),
        _table("words", words) if words else _table("classes", inputs),
    ]
    bounds = np.searchsorted(arcs["source"], np.arange(nodes + 1)).tolist()
    for node in range(nodes):
        leaving = body[bounds[node] : bounds[node + 1]]
        parts += struct.pack("<fq", 0 if node == nodes - 1 else np.inf, len(leaving)), leaving.tobytes()
    return b"".join(parts)


def decode(data: bytes) -> Tables:
    try:
        automaton, inputs, outputs = read_binary(data, "the lattice")
    except GrammarError as error:
        raise LatticeError(str(error).removeprefix("the lattice: ").replace("grammar", "lattice")) from None
    found = next(filter(None, map(_EXTRAS.fullmatch, (inputs or {}).values())), None)
    if not (found and inputs and outputs):
        raise LatticeError("this FST has no times, so it is not a lattice that ebs-decoder wrote")
    check_version(int(found[1]))
    try:
        extras = json.loads(zlib.decompressobj().decompress(base64.b64decode(found[2]), _MAX_EXTRA_BYTES))
        node, frames = automaton.state_names, np.array(extras["frames"], np.int64).reshape(-1)
        words = {key: place for place, key in enumerate(sorted(outputs), -1)}
        arcs = np.zeros(len(automaton.arcs), LATTICE_ARC)
        sources, targets, labels, weights = zip(*automaton.arcs, strict=True)
        arcs["source"], arcs["target"] = [node[s] for s in sources], [node[t] for t in targets]
        arcs["label"] = [CLASSES.index(inputs[label]) for label, _ in labels]
        arcs["word"] = [words[word] if extras["words"] else -1 for _, word in labels]
        finals = {node[state]: weight for state, weight in automaton.final.items()}
        if _shape(arcs) != extras["shape"] or node[0] != 0 or finals != {len(frames) - 1: 0}:
            raise LatticeError("its states or arcs were changed after it was written, so its times are lost")
        for field in _CARRIED:
            arcs[field] = extras[field]
        arcs["graph"] += np.array(weights) + _costs(arcs)  # costs that another tool has changed
        symbols = Symbols(
            tuple(map(str, extras["phones"])),
            tuple(outputs[key] for key in words)[1:],
            tuple(tuple(map(str, tags)) for tags in extras["tags"]),
        )
        return Tables(
            frames, arcs.take(np.argsort(extras["rows"], axis=None)), symbols, float(extras["frame_step"])
        )
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError, zlib.error) as error:
        raise LatticeError(f"damaged OpenFst lattice ({str(error)[:100]})") from None


def _pack(tables: Tables, rows: np.ndarray) -> str:
    extras = {
        "frame_step": tables.frame_step,
        "frames": tables.frames.tolist(),
        "phones": tables.symbols.phones,
        "tags": tables.symbols.tags,
        "words": bool(tables.symbols.words),
        "rows": rows.tolist(),  # the lattice's order of arcs, which decides ties
        "shape": _shape(tables.arcs),
        **{field: tables.arcs[field].tolist() for field in _CARRIED},
    }
    packed = base64.b64encode(zlib.compress(json.dumps(extras).encode(), 1))
    return f"#ebs-lattice-{FORMAT_VERSION}:{packed.decode()}"


def _shape(arcs: np.ndarray) -> int:
    return zlib.crc32(np.array([arcs[field] for field in ("source", "target", "label", "word")], "<i4").data)


def _costs(arcs: np.ndarray) -> np.ndarray:
    return (0 - (arcs["acoustic"] + arcs["graph"])).astype(np.float32)


def _string(text: str) -> bytes:
    return struct.pack("<i", len(text.encode())) + text.encode()


def _table(name: str, symbols: Sequence[str]) -> bytes:
    rows = [_string(symbol) + struct.pack("<q", key) for key, symbol in enumerate(["<eps>", *symbols])]
    head = struct.pack("<i", _SYMBOLS_MAGIC) + _string(name) + struct.pack("<qq", len(rows), len(rows))
    return b"".join([head, *rows])
