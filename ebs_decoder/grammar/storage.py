"""The ``.ebsg`` file: a compiled grammar, which loads with NumPy alone.

Version 2 added arcs that take no time, the symbol for any speech, and the header's optional entries.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._base.archive import Arrays, read_archive, require, write_archive
from .._base.files import StrPath
from ..errors import GrammarError
from ..graphs.phone_graph import NONE, PhoneGraph
from ..graphs.word_graph import WordGraph
from ..phonetics import SILENCE, SYMBOLS
from .compile.compiler import Compiled
from .compile.epsilon import after_a_cycle
from .lexicon import Guess
from .values import Interpreter

SUFFIX = ".ebsg"
_KIND, _VERSION = "grammar", 2
_SHARED = {
    "source": np.int32,
    "target": np.int32,
    "word": np.int32,
    "weight": np.float32,
    "final": np.float32,
}
_PHONE_LEVEL = _SHARED | {"symbol": np.int32, "tag": np.int32, "pause": np.bool_}
_MAX_STORED_WEIGHT = 1e15  # far past any sum that the compiler makes, and far from overflow


def write_grammar(path: StrPath, grammar: Compiled) -> None:
    graph = grammar.graph
    arrays = {name: getattr(graph, name) for name in _PHONE_LEVEL}
    arrays |= {f"word_graph.{name}": getattr(grammar.word_graph, name) for name in _SHARED}
    header = {
        "symbols": graph.symbols,
        "words": graph.words,
        "tags": graph.tags,
        "guesses": grammar.guesses,
        "lm_weight": grammar.lm_weight,
        "rules": grammar.interpreter and grammar.interpreter.to_json(),
    }
    write_archive(path, _KIND, _VERSION, header, arrays)


def read_grammar(path: StrPath) -> Compiled:
    with read_archive(path, _KIND, _VERSION, GrammarError) as (header, arrays):
        symbols, words = _strings(header["symbols"]), _strings(header["words"])
        tags = tuple(map(_strings, header["tags"]))
        require(set(symbols) <= set(SYMBOLS), "unknown phones")
        require(len(set(words)) == len(words), "a word is listed twice")
        graph = PhoneGraph(symbols, words, tags, **_columns(arrays, "", _PHONE_LEVEL))
        word_graph = WordGraph(words, **_columns(arrays, "word_graph.", _SHARED))
        _require_range(word_graph.word, NONE, len(words), "word")
        _require_range(graph.word, NONE, len(words), "word")
        _require_range(graph.symbol, NONE, len(symbols), "symbol")
        _require_range(graph.tag, NONE, len(tags), "tag")
        wordless = graph.word == NONE
        require((graph.tag[wordless] == NONE).all(), "a tag without a word")
        require(wordless[graph.pause].all(), "a word on a pause")
        timeless = graph.symbol == NONE
        require((wordless & ~graph.pause)[timeless].all(), "a word or a pause that takes no time")
        _require_no_cycle(graph, timeless)
        _require_no_cycle(word_graph, word_graph.word == NONE)
        require(
            {symbols[i] for i in set(graph.symbol[graph.pause].tolist())} <= {SILENCE}, "a pause with a sound"
        )
        guesses = tuple(_guess(*fields) for fields in header.get("guesses", ()))
        lm_weight = None if header.get("lm_weight") is None else float(header["lm_weight"])
        interpreter = Interpreter.from_json(header["rules"]) if header.get("rules") else None
        return Compiled(graph, word_graph, guesses, lm_weight, interpreter)


def _guess(word: Any, ways: Any, near: Any) -> Guess:
    spoken, weights = zip(*ways, strict=True)
    word, *phones = _strings([word, *spoken])
    return Guess(word, tuple(zip(phones, map(float, weights), strict=True)), _strings(near))


def _require_no_cycle(graph: PhoneGraph | WordGraph, arcs: np.ndarray) -> None:
    edges = zip(graph.source[arcs].tolist(), graph.target[arcs].tolist(), strict=True)
    require(not after_a_cycle(list(edges)), "a cycle of arcs that take no time")


def _strings(values: Any) -> tuple[str, ...]:
    require(
        isinstance(values, list) and all(isinstance(value, str) for value in values), "labels are not text"
    )
    return tuple(values)


def _columns(arrays: Arrays, prefix: str, types: Mapping[str, Any]) -> dict[str, Any]:
    columns = {name: arrays[prefix + name] for name in types}
    source, final = columns["source"], columns["final"]
    for name, column in columns.items():
        require(column.dtype == types[name] and column.ndim == 1, f"{name} has the wrong type")
        require(name == "final" or len(column) == len(source) > 0, f"{name} has the wrong length")
    _require_range(source, 0, len(final), "state")
    _require_range(columns["target"], 0, len(final), "state")
    require((source[1:] >= source[:-1]).all(), "arcs are out of order")
    endings = final[final != -np.inf]
    require(len(endings), "no final state")
    require((np.abs(np.concatenate([columns["weight"], endings])) < _MAX_STORED_WEIGHT).all(), "a bad weight")
    return columns


def _require_range(indices: np.ndarray, low: int, high: int, what: str) -> None:
    require(low <= indices.min() and indices.max() < high, f"a {what} index is out of range")
