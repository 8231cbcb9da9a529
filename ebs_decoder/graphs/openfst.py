"""OpenFst's binary files as flat arrays, for lattices, for users' grammars and for talking to pynini.

Lattices must open without pynini. And OpenFst trusts the sizes in a file, so a damaged one can abort the
process that reads it. Hence this reader.
"""

import struct
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAGIC = struct.pack("<i", 2125659606)
SymbolNames = Mapping[int, str]

_WEIGHT_TYPES = {"standard": "<f4", "log": "<f4", "log64": "<f8"}
_HAS_INPUT_SYMBOLS, _HAS_OUTPUT_SYMBOLS, _IS_ALIGNED = 1, 2, 4
_SYMBOLS_MAGIC, _VECTOR_VERSION, _EXPANDED_AND_MUTABLE = 2125658996, 2, 3
_BLOCK_STATES = 1 << 16


class Fst(NamedTuple):
    """Label 0 is epsilon. Costs are negated natural logs."""

    source: NDArray[Any]  # (arcs,), ascending
    target: NDArray[Any]  # (arcs,)
    input: NDArray[Any]  # (arcs,)
    output: NDArray[Any]  # (arcs,)
    cost: NDArray[Any]  # (arcs,)
    final: NDArray[Any]  # (states,) inf where not final
    start: int = 0
    input_symbols: SymbolNames | None = None
    output_symbols: SymbolNames | None = None


def write_fst(fst: Fst, table_names: tuple[str, str] = ("inputs", "outputs")) -> bytes:
    """A vector FST of standard arcs."""
    return b"".join(fst_parts(fst, table_names))


def fst_parts(fst: Fst, table_names: tuple[str, str]) -> Iterator[bytes]:
    """The bytes of ``write_fst``, a few at a time."""
    states, tables = len(fst.final), (fst.input_symbols, fst.output_symbols)
    flags = _HAS_INPUT_SYMBOLS * bool(tables[0]) | _HAS_OUTPUT_SYMBOLS * bool(tables[1])
    yield MAGIC + _string("vector") + _string("standard")
    yield struct.pack(
        "<iiQqqq", _VECTOR_VERSION, flags, _EXPANDED_AND_MUTABLE, fst.start, states, len(fst.source)
    )
    for name, table in zip(table_names, tables, strict=True):
        if table:
            yield (
                struct.pack("<i", _SYMBOLS_MAGIC)
                + _string(name)
                + struct.pack("<qq", max(table) + 1, len(table))
            )
            yield from (_string(symbol) + struct.pack("<q", key) for key, symbol in table.items())
    firsts = range(0, states, _BLOCK_STATES)
    bounds = [*np.searchsorted(fst.source, firsts).tolist(), len(fst.source)]
    for first, (begin, stop) in zip(firsts, pairwise(bounds), strict=True):
        yield _states(fst, first, slice(begin, stop))


def _states(fst: Fst, first: int, arcs: slice) -> bytes:
    """Each state is a cost and a 64-bit count, followed by its arcs."""
    final, source = fst.final[first : first + _BLOCK_STATES], fst.source[arcs].astype(np.intp) - first
    body = np.zeros(3 * len(final) + 4 * len(source), "<i4")
    costs = body.view("<f4")
    counts = np.bincount(source, minlength=len(final))
    at = 3 * np.arange(len(final)) + 4 * (np.cumsum(counts) - counts)
    costs[at], body[at + 1] = final, counts
    at = 3 * (source + 1) + 4 * np.arange(len(source))
    body[at], body[at + 1] = fst.input[arcs], fst.output[arcs]
    costs[at + 2], body[at + 3] = fst.cost[arcs], fst.target[arcs]
    return body.tobytes()


def _string(text: str) -> bytes:
    return struct.pack("<i", len(text.encode())) + text.encode()


def read_fst(data: bytes) -> Fst:
    """A vector or const FST. Raises ``ValueError``, with a message for users, if it is anything else."""
    cursor = _Cursor(data, len(MAGIC))
    layout, arc_type = cursor.string(), cursor.string()
    if layout not in ("vector", "const") or arc_type not in _WEIGHT_TYPES:
        raise ValueError(
            f"cannot read a {layout[:40]!r} FST of {arc_type[:40]!r} arcs; "
            "convert it to a vector FST of standard or log arcs, or print it as text"
        )
    _, flags, _, start, state_count, arc_count = cursor.record("iiQqqq")
    inputs = cursor.symbols() if flags & _HAS_INPUT_SYMBOLS else None
    outputs = cursor.symbols() if flags & _HAS_OUTPUT_SYMBOLS else None
    weight = _WEIGHT_TYPES[arc_type]
    arc = [("input", "<i4"), ("output", "<i4"), ("cost", weight), ("target", "<i4")]
    if layout == "const":
        state = [("final", weight), ("first", "<u4"), ("arcs", "<u4"), ("epsilons", "<u8")]
        states = cursor.array(np.dtype(state), state_count, flags & _IS_ALIGNED)
        arcs = cursor.array(np.dtype(arc, align=True), arc_count, flags & _IS_ALIGNED)
    else:
        states, arcs = cursor.interleaved(
            np.dtype([("final", weight), ("arcs", "<i8")]), np.dtype(arc), state_count
        )
    _require(cursor.offset == len(data) and states["arcs"].sum() == len(arcs), "its states are miscounted")
    _require(((arcs["target"] >= 0) & (arcs["target"] < state_count)).all(), "an arc leads to no state")
    source = np.repeat(np.arange(state_count), states["arcs"])

    return Fst(
        source,
        arcs["target"],
        arcs["input"],
        arcs["output"],
        arcs["cost"],
        states["final"],
        start,
        inputs,
        outputs,
    )


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise ValueError(f"damaged or truncated OpenFst file ({problem})")


class _Cursor:
    def __init__(self, data: bytes, offset: int) -> None:
        self.data, self.offset = data, offset

    def take(self, size: int) -> bytes:
        _require(0 <= size <= len(self.data) - self.offset, "it ends too soon")
        self.offset += size
        return self.data[self.offset - size : self.offset]

    def record(self, layout: str) -> Any:
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def string(self) -> str:
        try:
            return self.take(*self.record("i")).decode()
        except UnicodeError:
            raise ValueError("damaged OpenFst file, or its symbols are not UTF-8") from None

    def symbols(self) -> SymbolNames:
        self.record("i"), self.string()
        _, size = self.record("qq")
        names = [(self.string(), self.record("q")[0]) for _ in range(size)]
        return {key: name for name, key in names}

    def array(self, record: np.dtype, count: int, aligned: int) -> np.ndarray:
        self.take(-self.offset % 16 if aligned else 0)
        return np.frombuffer(self.take(count * record.itemsize), record)

    def interleaved(self, state: np.dtype, arc: np.dtype, count: int) -> tuple[np.ndarray, np.ndarray]:
        """``count`` states, each of which ends with the number of arcs that follow it."""
        _require(count >= 0, "its states are miscounted")
        states, arcs = bytearray(), bytearray()
        for _ in range(count):
            states += self.take(state.itemsize)
            arcs += self.take(int.from_bytes(states[-8:], "little") * arc.itemsize)
        return np.frombuffer(states, state), np.frombuffer(arcs, arc)
