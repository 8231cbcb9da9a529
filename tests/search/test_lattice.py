"""Lattices hold the search's paths, and their operations equal plain enumeration."""

import math
import pickle
from functools import cache
from itertools import groupby
from types import SimpleNamespace

import kaldialign
import numpy as np
import pytest
from brute_force import (
    CLASS_TOPOLOGY,
    best_by_string,
    class_scores,
    lattice_paths,
    solved_problem,
    string_of,
    word_list,
)
from pytest import approx

from ebs_decoder.errors import LatticeError, OptionError
from ebs_decoder.grammar import Grammar
from ebs_decoder.graphs.phone_graph import NONE
from ebs_decoder.graphs.word_graph import WordGraph
from ebs_decoder.search import Graph, pieces, search, window

BEAM = 3.05


@cache
def problems():
    solved = [problem for problem in map(solved_problem, range(60)) if problem[3]]
    return [(Graph.build(graph, topology), scores, walks) for graph, topology, scores, walks in solved]


def lattices(beam=BEAM):
    return [search(graph, scores, lattice_beam=beam).lattice(0.01) for graph, scores, _ in problems()]


def score(arcs):
    return sum(arc.acoustic + arc.graph for arc in arcs)


def words(arcs):
    return tuple(arc.word for arc in arcs if arc.word)


def classes(arcs):
    return tuple(label for label, _ in groupby(arc.label for arc in arcs))


@pytest.mark.parametrize("window_frames", [2, 100])
@pytest.mark.parametrize("beam", [0, BEAM, math.inf])
def test_a_lattice_has_every_path_in_its_beam_and_only_real_paths(beam, window_frames, monkeypatch):
    monkeypatch.setattr(window, "WINDOW_FRAMES", window_frames)
    monkeypatch.setattr(pieces, "FIRST_RING", 2)
    for graph, scores, walks in problems():
        trellis = search(graph, scores, lattice_beam=0)
        lattice = trellis.lattice(0.01, beam=beam)
        truth, held = {}, {}
        for walk in walks:
            truth.setdefault((walk.words, walk.pieces), []).append(walk.score)
        for arcs in lattice_paths(lattice):
            key = words(arcs), tuple((arc.label, round(arc.start * 100)) for arc in arcs)
            assert min(abs(score(arcs) - real) for real in truth[key]) < 1e-4
            held[key] = max(held.get(key, -math.inf), score(arcs))
        for key, real in truth.items():
            if max(real) > trellis.best.score - beam + 1e-4:
                assert held[key] == approx(max(real), abs=1e-4)
        assert len(lattice.prune(beam + 0.01)) == len(lattice)
        assert lattice.best_path().score == approx(trellis.best.score, abs=1e-4)
        assert lattice.best_path().word_spans() == trellis.best.word_spans()


@pytest.mark.parametrize("distinct", ["words", "classes", "boundaries"])
def test_n_best_is_exact(distinct):
    for lattice, (_, _, walks) in zip(lattices(math.inf), problems(), strict=True):
        truth, paths = best_by_string(walks, distinct), lattice.n_best(12, distinct)
        assert len({string_of(path, distinct) for path in paths}) == min(12, len(truth))
        assert [path.score for path in paths] == approx(list(truth.values())[:12], abs=1e-4)
        for path in paths:
            assert path.acoustic + path.graph == approx(truth[string_of(path, distinct)], abs=1e-4)


@pytest.mark.parametrize("scale", [1, 0.3])
def test_posteriors_are_shares_of_paths_and_sum_to_one_over_any_frame(scale):
    for lattice in lattices():
        arcs, posteriors = list(lattice), lattice.posteriors(scale)
        weighted = [(path, math.exp(scale * score(path))) for path in lattice_paths(lattice, arcs)]
        shares = [sum(weight for path, weight in weighted if any(a is arc for a in path)) for arc in arcs]
        assert posteriors == approx(np.array(shares) / sum(weight for _, weight in weighted))
        crossing = [
            [arc.start < t < arc.end for arc in arcs] for t in np.arange(0.005, lattice.duration, 0.01)
        ]
        assert crossing @ posteriors == approx(1)
        assert lattice.density == approx(np.sum(crossing) / len(crossing))


def test_pruning_keeps_just_the_arcs_of_good_paths():
    for lattice in lattices():
        floor = lattice.best_path().score - 1.25
        good = {arc[2:] for path in lattice_paths(lattice) if score(path) >= floor for arc in path}
        assert {arc[2:] for arc in lattice.prune(1.25)} == good


@pytest.mark.parametrize(
    ("string", "reference"),
    [(words, "x y"), (words, "z other x x"), (words, ""), (classes, "SIL V SC V"), (classes, "Fr")],
)
def test_the_oracle_has_the_fewest_errors_and_then_the_best_score(string, reference):
    def errors(heard):
        return kaldialign.edit_distance(["<s>", *reference.split()], ["<s>", *heard])["total"]

    for lattice in lattices():
        fewest, cost = min((errors(string(path)), -score(path)) for path in lattice_paths(lattice))
        oracle = lattice.oracle(reference, string.__name__)
        assert oracle.errors == fewest == errors(getattr(oracle.path, string.__name__))
        assert oracle.path.score == approx(-cost)


@pytest.fixture(scope="module")
def spoken():
    graph = Graph.build(
        word_list({"one": "SC V SC", "nine": "SC V SC", "two": "ST V"}, loop=True), CLASS_TOPOLOGY
    )
    return search(graph, class_scores("SIL SC V SC ST V"), lattice_beam=5).lattice(0.01)


def test_rescoring_by_a_function_adds_and_removes(spoken):
    assert spoken.best_path().words == ("one", "two")
    favoured = spoken.rescore(lambda arc: 2.0 * (arc.word == "nine"))
    assert (favoured.best_path().words, favoured.best_path().graph) == (("nine", "two"), 2)
    assert "one" not in spoken.rescore(lambda arc: -math.inf if arc.word == "one" else 0).symbols.words
    for value in (-math.inf, math.inf, math.nan):
        with pytest.raises(LatticeError):
            spoken.rescore(lambda arc, value=value: value)


def test_rescoring_by_an_ambiguous_grammar_weighs_each_path_once(spoken):
    grammar = Grammar.from_jsgf(
        "#JSGF V1.0; grammar g; public <s> = /1/ ONE two* | /3/ nine two | /2/ ONE two;"
    )
    weights = [(path, grammar.sentence_weight(words(path))) for path in lattice_paths(spoken)]
    expected = sorted(score(path) + weight for path, weight in weights if weight is not None)
    rescored = spoken.rescore(grammar)
    assert sorted(map(score, lattice_paths(rescored))) == approx(expected, abs=1e-5)
    assert rescored.best_path().words == ("nine", "two")
    with pytest.raises(LatticeError, match="accepts no sentence"):
        spoken.rescore(Grammar.from_words(["yes"]))


def test_rescoring_follows_arcs_with_no_word(spoken):
    arcs = [
        (0, 1, NONE, -1.0),
        (0, 2, 0, -5.0),
        (1, 2, 0, -0.5),
        (2, 3, NONE, -2.0),
        (3, 4, 1, 0.0),
        (4, 5, NONE, 0.25),
    ]
    *numbers, weight = zip(*arcs, strict=True)
    final = np.float32([-np.inf] * 5 + [0])
    grammar = SimpleNamespace(
        word_graph=WordGraph(("nine", "two"), *np.int32(numbers), np.float32(weight), final)
    )
    paths = spoken.rescore(grammar).n_best(5)
    assert [(path.words, path.graph) for path in paths] == [(("nine", "two"), -3.25)]


def test_a_lattice_is_immutable_and_pickles(spoken):
    copy = pickle.loads(pickle.dumps(spoken))
    assert list(copy) == list(spoken)
    with pytest.raises(ValueError, match="read-only"):
        copy.arcs["target"][0] = 10**6


def test_bad_requests_are_refused(spoken):
    for request in (lambda: spoken.prune(-1), lambda: spoken.n_best(0), lambda: spoken.posteriors(math.nan)):
        with pytest.raises(OptionError):
            request()
    with pytest.raises(LatticeError, match="vowel"):
        spoken.oracle("SIL vowel", "classes")
    assert spoken.oracle("NINE two").errors == spoken.oracle("SIL SC V V SC ST V").errors == 0


def test_the_oracle_takes_a_class_string_as_it_is_printed(spoken):
    assert spoken.oracle("-".join(spoken.best_path().classes))[1] == 0


@pytest.mark.parametrize("scorer", ["digits", lambda arc: None])
def test_a_scorer_of_the_wrong_kind_is_named(spoken, scorer):
    with pytest.raises(OptionError):
        spoken.rescore(scorer)
