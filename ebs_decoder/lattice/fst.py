"""OpenFst's binary format: a tropical vector FST from classes to words. Writing and reading need no pynini.

An OpenFst arc has two labels and one cost. Times, phones, tags and the two halves of each cost travel in one
more input symbol, which no arc uses, so they outlast any tool that leaves the states and arcs in place.
"""

import base64
import json
import re
import zlib
from typing import Any

import numpy as np

from ..errors import LatticeError
from ..graphs.openfst import MAGIC, Fst, read_fst, write_fst
from ..phonetics import CLASSES
from .path import Symbols
from .tables import FORMAT_VERSION, LATTICE_ARC, Tables, check_version

_EXTRAS = re.compile(r"#ebs-lattice-(\d{1,9}):(.*)")
_CARRIED = ("phone", "tag", "pause", "first", "acoustic", "graph")
_MAX_EXTRA_BYTES = 1 << 30


def is_fst(data: bytes) -> bool:
    return data.startswith(MAGIC)


def to_pynini(tables: Tables) -> Any:
    try:
        import pynini
    except ImportError:
        raise LatticeError(
            "to_fst needs pynini, which is not installed; write('NAME.fst') does not"
        ) from None
    return pynini.Fst.read_from_string(encode(tables, extras=False))


def encode(tables: Tables, extras: bool = True) -> bytes:
    rows = np.argsort(tables.arcs["source"], kind="stable")
    arcs = tables.arcs.take(rows)
    words = tables.symbols.words
    inputs = [*CLASSES, _pack(tables._replace(arcs=arcs), rows)] if extras else CLASSES
    fst = Fst(
        arcs["source"],
        arcs["target"],
        input=arcs["label"] + 1,
        output=arcs["word" if words else "label"] + 1,
        cost=_costs(arcs),
        final=_final_costs(len(tables.frames)),
        input_symbols=dict(enumerate(["<eps>", *inputs])),
        output_symbols=dict(enumerate(["<eps>", *(words or inputs)])),
    )
    return write_fst(fst, ("classes", "words" if words else "classes"))


def decode(data: bytes) -> Tables:
    try:
        fst = read_fst(data)
    except ValueError as error:
        raise LatticeError(str(error)) from None
    inputs, outputs = fst.input_symbols, fst.output_symbols
    found = next(filter(None, map(_EXTRAS.fullmatch, (inputs or {}).values())), None)
    if not (found and inputs and outputs):
        raise LatticeError("this FST has no times, so it is not a lattice that ebs-decoder wrote")
    check_version(int(found[1]))
    try:
        extras = json.loads(zlib.decompressobj().decompress(base64.b64decode(found[2]), _MAX_EXTRA_BYTES))
        frames = np.array(extras["frames"], np.int64).reshape(-1)
        words = {key: place for place, key in enumerate(sorted(outputs), -1)}
        arcs = np.zeros(len(fst.source), LATTICE_ARC)
        arcs["source"], arcs["target"] = fst.source, fst.target
        arcs["label"] = [CLASSES.index(inputs[label]) for label in fst.input.tolist()]
        arcs["word"] = [words[word] for word in fst.output.tolist()] if extras["words"] else -1
        same_ends = fst.start == 0 and np.array_equal(fst.final, _final_costs(len(frames)))
        if _shape(arcs) != extras["shape"] or not same_ends or not np.isfinite(fst.cost).all():
            raise LatticeError("its states or arcs were changed after it was written, so its times are lost")
        for field in _CARRIED:
            arcs[field] = extras[field]
        arcs["graph"] += _costs(arcs) - fst.cost.astype(np.float64)  # costs that another tool has changed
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


def _final_costs(nodes: int) -> np.ndarray:
    return np.append(np.full(nodes - 1, np.inf), 0)
