"""Lattice files read back whole, mean the same to other programs, and fail cleanly when damaged."""

import importlib
import importlib.util
import os
import random
import shutil
import subprocess
import sys
import types
from contextlib import suppress
from xml.etree import ElementTree

import numpy as np
import pytest
from brute_force import CLASS_TOPOLOGY, class_scores, phone_graph, solved_problem
from pytest import approx

from ebs_decoder.errors import LatticeError
from ebs_decoder.graphs import openfst
from ebs_decoder.lattice import Lattice, fst, slf, tables
from ebs_decoder.phonetics import CLASSES
from ebs_decoder.search import Graph, search

WORDS = ("fünf", 'a"b', "new york", "don't", "'em", "back\\101slash", "x=#1")
TAGS = [("a b", 'q";\n\\'), ("",)]
FORMATS = ("slf", "fst")


def sample(words=WORDS, frame_step=0.01, first_frame=0):
    arcs = [(0, 0, "SIL", -0.1), (0, 1, "SC", -0.2)]
    arcs += [(1, 0, "V", -0.3 - 0.1 * i, word, i % 3 - 1 if word else -1) for i, word in enumerate(words)]
    graph = Graph.build(phone_graph(arcs, {0: -0.5}, tags=TAGS), CLASS_TOPOLOGY)
    scores = class_scores("SIL SC V V SC V") + np.random.default_rng(0).random((6, 5))
    return search(graph, scores, lattice_beam=4).lattice(frame_step, first_frame)


def reread(lattice, path):
    lattice.write(path)
    return Lattice.read(path)


def contents(lattice):
    flags = lattice.arcs[["pause", "first"]].tolist()
    return lattice.frame_step, sorted(zip(lattice, flags, strict=True), key=repr)


@pytest.mark.parametrize("suffix", FORMATS)
def test_lattices_read_back_whole(suffix, tmp_path):
    lattices = [sample(), sample([None]), sample(["!NULL", "a\nb", "#x"], 0.0000625, 10**7)]
    for graph, topology, scores, walks in map(solved_problem, range(30)):
        lattices += [search(Graph.build(graph, topology), scores).lattice(0.005)] if walks else []
    for lattice in lattices:
        copy = reread(lattice, tmp_path / f"a.{suffix}")
        assert contents(copy) == contents(lattice)
        assert copy.best_path().pieces[["start", "label"]].tolist() == (
            lattice.best_path().pieces[["start", "label"]].tolist()
        )
        assert [path.words for path in copy.n_best(5)] == [path.words for path in lattice.n_best(5)]


@pytest.mark.parametrize("suffix", [*FORMATS, "dot"])
def test_a_lattice_of_many_blocks_is_written_and_read_whole(suffix, tmp_path, monkeypatch):
    lattice, whole, pieced = sample(), tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}"
    lattice.write(whole)
    for module in (tables, slf, fst):
        monkeypatch.setattr(module, "BLOCK_ARCS", 3)
    monkeypatch.setattr(openfst, "_BLOCK_STATES", 2)
    lattice.write(pieced)
    assert suffix == "fst" or pieced.read_bytes() == whole.read_bytes()
    for path in (whole, pieced) if suffix in FORMATS else ():
        assert list(Lattice.read(path)) == list(lattice)


@pytest.mark.parametrize("suffix", FORMATS)
def test_reading_has_the_same_limit_as_making(suffix, tmp_path, monkeypatch):
    lattice, path = sample(), tmp_path / f"a.{suffix}"
    monkeypatch.setattr(tables, "MAX_ARCS", len(lattice))
    assert len(reread(lattice, path)) == len(lattice)
    monkeypatch.setattr(tables, "MAX_ARCS", len(lattice) - 1)
    for make in (sample, lambda: Lattice.read(path)):
        with pytest.raises(LatticeError, match="a lattice may have"):
            make()


def test_files_are_utf8_in_any_locale(tmp_path):
    sample().write(tmp_path / "a.slf")
    code = (
        "from ebs_decoder.lattice import Lattice as L; [L.read('a.slf').write(n) for n in ('b.slf', 'b.dot')]"
    )
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env={**os.environ, **locale}, check=True)
    assert (tmp_path / "b.slf").read_bytes() == (tmp_path / "a.slf").read_bytes()
    assert "fünf".encode() in (tmp_path / "b.dot").read_bytes()


def test_slf_survives_an_editor(tmp_path):
    lattice, path = sample(), tmp_path / "a.txt"
    text = lattice.to_slf().replace(" S=", "\tS=").replace("\nJ=0", "\n\n# links\nJ=0").replace("\n", "\r\n")
    path.write_bytes(text.rstrip().encode("utf-8-sig"))
    assert contents(Lattice.read(path)) == contents(lattice)


@pytest.mark.parametrize("words", [WORDS, [None]], ids=["words", "classes"])
def test_openfst_finds_the_same_best_path(words, tmp_path):
    pynini = pytest.importorskip("pynini")
    lattice = sample(words)
    lattice.write(tmp_path / "a.fst")
    best = lattice.best_path()
    for theirs in (lattice.to_fst(), pynini.Fst.read(str(tmp_path / "a.fst"))):
        assert theirs.verify()
        wanted = pynini.ACYCLIC | pynini.ACCESSIBLE | pynini.COACCESSIBLE
        assert theirs.properties(wanted, True) == wanted
        path = pynini.shortestpath(theirs).paths()
        heard = [CLASSES[label] for label in best.pieces["label"]]
        assert [theirs.input_symbols().find(label) for label in path.ilabels() if label] == heard
        assert [theirs.output_symbols().find(label) for label in path.olabels() if label] == list(
            best.words or heard
        )
        assert float(path.weight()) == approx(-best.score, abs=1e-4)


def test_an_fst_that_openfst_rewrote_keeps_its_new_costs_or_is_refused(tmp_path):
    pynini = pytest.importorskip("pynini")
    lattice, path = sample(), str(tmp_path / "a.fst")
    lattice.write(path)
    theirs = pynini.Fst.read(path)
    pynini.arcmap(theirs, map_type="times", weight=1).set_final(len(lattice.frames) - 1, 0).write(path)
    assert Lattice.read(path).arcs["graph"] == approx(lattice.arcs["graph"] - 1, abs=1e-5)
    pynini.shortestpath(theirs).write(path)
    with pytest.raises(LatticeError, match="changed after it was written"):
        Lattice.read(path)
    lattice.to_fst().write(path)
    with pytest.raises(LatticeError, match="no times"):
        Lattice.read(path)


@pytest.fixture
def theanolm_reader(monkeypatch):
    """TheanoLM's SLF reader alone: importing its packages would import Theano."""
    spec = importlib.util.find_spec("theanolm")
    if spec is None:
        pytest.skip("pip install --no-deps theanolm")
    for name in ("theanolm", "theanolm.scoring", "theanolm.backend"):
        package = types.ModuleType(name)
        package.__path__ = [os.path.join(os.path.dirname(spec.origin), *name.split(".")[1:])]
        package.InputError, package.logprob_type = ValueError, float
        monkeypatch.setitem(sys.modules, name, package)
    return importlib.import_module("theanolm.scoring.slflattice").SLFLattice


def test_theanolm_reads_the_same_slf_lattice(theanolm_reader):
    lattice = sample()
    theirs = theanolm_reader(iter(lattice.to_slf().splitlines()))
    links = [(k.start_node.time, k.end_node.time, k.word, k.ac_logprob, k.lm_logprob) for k in theirs.links]
    assert links == [(arc.start, arc.end, arc.word, arc.acoustic, arc.graph) for arc in lattice]
    best = {theirs.initial_node.id: 0.0}
    for node in theirs.sorted_nodes()[1:]:
        best[node.id] = max(best[k.start_node.id] + k.ac_logprob + k.lm_logprob for k in node.in_links)
    assert [best[node.id] for node in theirs.nodes if node.final] == [approx(lattice.best_path().score)]


def test_the_drawing_shows_every_arc_and_marks_the_best_path():
    lattice = sample()
    drawing = lattice.to_dot()
    assert drawing.count(" -> ") == len(lattice)
    assert drawing.count("penwidth") == len(lattice.best_path().pieces)


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_draws_the_words_as_they_are():
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=sample().to_dot().encode(), capture_output=True, check=True
    )
    texts = ElementTree.fromstring(drawn.stdout).itertext()
    assert {text.split(" : ")[1] for text in texts if " : " in text} == set(WORDS)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ebs-lattice 1", "ebs-lattice 2", "newer than this release"),
        ("# ebs-lattice", "#", "not a lattice that ebs-decoder wrote"),
        ("frame_step=0.01", "frame_step=0", "damaged"),
        ("J=0 S=0", "J=0 S=999", "source is out of range"),
        ("J=0 S=0", "J=0 S=99999999999", "damaged"),
        ("J=0 S=0", "J=0 S=5", "forward in time"),
        ("J=0 S=0", "J=0", r"line \d+: S= is missing"),
        ("I=1 ", "I=0 ", "not numbered"),
        ("I=0 t=0.0", "I=0 t=inf", "damaged"),
        (" a=", " a=nan b=", "NaN"),
        ("\nJ=0", "\n#J=0", "miscount"),
    ],
)
def test_a_bad_slf_file_is_refused_with_its_cause(old, new, message, tmp_path):
    (tmp_path / "a.slf").write_bytes(sample().to_slf().replace(old, new).encode())
    with pytest.raises(LatticeError, match=rf"a\.slf: .*{message}"):
        Lattice.read(tmp_path / "a.slf")


def test_bad_names_are_refused(tmp_path):
    with pytest.raises(LatticeError, match="No such file"):
        Lattice.read(tmp_path / "absent.slf")
    with pytest.raises(LatticeError, match="must end in"):
        sample().write(tmp_path / "a.txt")


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_truncated_file_is_never_taken_for_a_whole_one(suffix, tmp_path):
    path = tmp_path / f"a.{suffix}"
    sample(WORDS[:2]).prune(0.5).write(path)
    data = path.read_bytes().removesuffix(b"\n")
    for length in [*range(0, len(data), 11), *range(len(data) - 80, len(data))]:
        path.write_bytes(data[:length])
        with pytest.raises(LatticeError):
            Lattice.read(path)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_damaged_file_is_refused_or_gives_a_sound_lattice(suffix, tmp_path):
    path, rng, sound = tmp_path / f"a.{suffix}", random.Random(0), 0
    sample().prune(1).write(path)
    clean = path.read_bytes()
    for _ in range(int(os.environ.get("EBS_FUZZ_ROUNDS", "250"))):
        data, place = bytearray(clean), rng.randrange(len(clean))
        junk = rng.choice(
            [rng.randbytes(1), b"\xff" * 4, b"\0", b"9", b"-", b"e99", b'"', b"\\", b" ", b"\n"]
        )
        data[place : place + rng.choice([0, len(junk), len(junk), 9])] = junk
        path.write_bytes(data)
        with suppress(LatticeError):
            lattice = Lattice.read(path)
            assert lattice.posteriors()[lattice.arcs["source"] == 0].sum() == approx(1, abs=0.1)
            assert lattice.n_best(3)[0].score >= lattice.oracle("fünf").path.score - 1e-3
            assert len(reread(lattice, path)) == len(lattice)
            sound += 1
    assert sound
