"""Whatever a file holds, loading gives a sound graph or a GrammarError."""

import os
import random

import numpy as np
import pytest

from ebs_decoder._base.archive import read_archive, write_archive
from ebs_decoder.errors import GrammarError
from ebs_decoder.grammar import Grammar, Lexicon
from ebs_decoder.grammar.bundled import compiled_path

ROUNDS = int(os.environ.get("EBS_FUZZ_ROUNDS", "200"))
SAMPLES = {
    "g.txt": b"one\ntwo 21 # note\n$3.50 go-on\n",
    "g.gram": b"#JSGF V1.0 UTF-8;grammar g;import <g.*>;"
    b'public <s> = /2/ one {a} [<t>]* | /1/ "two" <s>;<t> = <t> go | 6;',
    "g.fsg": b"FSG_BEGIN g\nN 3\nS 0\nF 2\nT 0 1 0.5 one\nT 1 2 1\nT 1 0 0.1 two\nFSG_END\n",
    "g.att": b"0 1 N no 0.5\n1 2 OW <eps>\n2 0 <eps> <eps> 1\n0 2 OW oh\n2 0.25\n",
    "g.fsa": b"0 1 one 0.5\n1 2 two\n2 0 <eps> 1\n2\n",
    "g.arpa": b"\\data\\\nngram 1=4\nngram 2=2\nngram 3=1\n"
    b"\\1-grams:\n-99 <s> -1\n-1 </s>\n-1 one -0.5\n-2 , 0\n"
    b"\\2-grams:\n-1 <s> one -1\n-0.5 one ,\n\\3-grams:\n-1 <s> one </s>\n\\end\\\n",
    "g.dict": b"one 0.5 W AH1 N\none(2) SIL-SC-V-SC # note\ntwo T UW\n",
}
PIECES = [
    *(bytes([c]) for c in b'\0\xff\n <>()[]{}/\\"|;=*+-.,#$:019'),
    b"1e999",
    b"nan",
    b"9" * 5000,
    "²".encode(),
]


def damaged(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
        piece = rng.choice(
            [b"", rng.choice(PIECES), rng.randbytes(1), data[other : other + rng.randint(1, 8)]]
        )
        data[at : at + rng.choice([0, 1, len(piece), len(piece)])] = piece
    return bytes(data[: rng.randrange(len(data) + 1)] if rng.random() < 0.1 else data)


def sample(name):
    if name == "g.ebsg":
        return compiled_path("commands").read_bytes()
    if name.endswith(".fst"):
        pynini = pytest.importorskip("pynini")
        fst = pynini.union("one two", pynini.accep("six", weight=1))
        if name == "symbols.fst":
            table = pynini.SymbolTable()
            for word in ("<eps>", "one", "two"):
                table.add_symbol(word)
            fst = pynini.accep("one two", token_type=table).plus.set_input_symbols(table)
        return fst.write_to_string()
    return SAMPLES[name]


@pytest.mark.parametrize("name", [*SAMPLES, "g.fst", "symbols.fst", "g.ebsg"])
def test_fuzz(name, tmp_path, monkeypatch):
    monkeypatch.setattr(Lexicon, "near", lambda *_, **__: [])  # slow, and tested elsewhere
    rng, path, original = random.Random(name), tmp_path / name, sample(name)
    refused = 0
    for data in [original, *(damaged(rng, original) for _ in range(ROUNDS))]:
        path.write_bytes(data)
        try:
            grammar = Grammar.from_words(["one"], lexicon=path) if name == "g.dict" else Grammar.load(path)
        except GrammarError as error:
            assert data != original and "\n" not in str(error)
            refused += 1
        else:
            grammar.save(tmp_path / "saved.ebsg")
            assert Grammar.load(tmp_path / "saved.ebsg").size == grammar.size
    assert refused


def rewritten(path, version=2, **changes):
    with read_archive(compiled_path("commands"), "grammar", 2, GrammarError) as (header, arrays):
        header = {key: changes.get(key, header[key]) for key in header.keys() - {"format", "version"}}
        arrays = {key: changes.get(key, np.copy)(array) for key, array in arrays.items()}
    write_archive(path, "grammar", version, header, arrays)
    return path


def last_is(value):
    return lambda array: np.append(array[:-1], array.dtype.type(value))


INDICES = [
    "source",
    "target",
    "symbol",
    "word",
    "tag",
    "word_graph.source",
    "word_graph.target",
    "word_graph.word",
]


@pytest.mark.parametrize(
    "changes",
    [
        *({name: last_is(value)} for name in INDICES for value in (-2, 10_000)),
        *({name: last_is(value)} for name in ("weight", "final") for value in (np.nan, np.inf)),
        {"source": np.flip},
        {"target": lambda array: array[:-1]},
        {"target": lambda array: array.astype(np.int64)},
        {"pause": np.ones_like},
        {"final": lambda array: np.full_like(array, -np.inf)},
        {"symbols": ["XX"] * 45},
        {"words": list(range(16))},
        {"tags": ["go"] * 20},
        {"symbol": lambda array: np.full_like(array, -1)},
        {"word_graph.word": lambda array: np.full_like(array, -1), "word_graph.target": np.zeros_like},
        {"guesses": [["go", [], []]]},
        {"guesses": [[1, [["G OW1", 1]], []]]},
        {"lm_weight": "much"},
        {"rules": {"arcs": [[0, 1, 5, 0]], "steps": []}},
    ],
)
def test_every_stored_field_is_checked(tmp_path, changes):
    assert Grammar.load(rewritten(tmp_path / "g.ebsg")).words
    with pytest.raises(GrammarError, match="damaged"):
        Grammar.load(rewritten(tmp_path / "g.ebsg", **changes))


def test_newer_file(tmp_path):
    with pytest.raises(GrammarError, match="upgrade"):
        Grammar.load(rewritten(tmp_path / "g.ebsg", version=3))
