"""The search equals a decoder that tries every path."""

import math
from functools import cache

import numpy as np
import pytest
from brute_force import best_by_string, solved_problem, string_of
from pytest import approx

from ebs_decoder.search import Graph, NoPathError, Search, TooShortError, search, window

KINDS = ("words", "classes", "boundaries")


@cache
def problems():
    drawn = map(solved_problem, range(140))
    return [(Graph.build(g, topology), x, walks) for g, topology, x, walks in drawn]


def solvable():
    return [problem for problem in problems() if problem[2]]


@pytest.fixture(params=[None, 2], ids=["one window", "sliding windows"], autouse=True)
def _window_frames(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(window, "WINDOW_FRAMES", request.param)
        monkeypatch.setattr(window, "SWEEP_ARCS", 5)


def assert_real(path, walks):
    """The path's words, pieces and units are those of one true path, which has its score."""
    pieces = path.pieces["start"].tolist()
    assert any(
        walk.units == tuple(path.units)
        and walk.words == path.words
        and [start for _, start in walk.pieces] == pieces
        and abs(walk.score - path.score) < 1e-4
        for walk in walks
    )
    assert path.acoustic + path.graph == approx(path.score, abs=1e-4)


def test_the_best_path_is_the_best_of_all():
    assert len(solvable()) > 100
    assert sum(len(graph.jumps) > 0 for graph, _, _ in solvable()) > 50
    for graph, scores, walks in solvable():
        best = search(graph, scores, beam=math.inf, min_active=0, lattice_beam=0).best
        assert best.score == approx(max(walk.score for walk in walks), abs=1e-4)
        assert best.frame_scores == approx(scores[np.arange(len(scores)), best.units], abs=1e-4)
        assert_real(best, walks)


def test_failure_means_that_no_path_exists():
    failing = [(graph, scores) for graph, scores, walks in problems() if not walks]
    assert failing
    for graph, scores in failing:
        with pytest.raises(NoPathError) as error:
            search(graph, scores, beam=0.1, min_active=0)
        assert isinstance(error.value, TooShortError) == (len(scores) < graph.min_frames)


def test_the_shortest_path_and_the_number_of_sentences():
    for graph, scores, walks in solvable()[:60]:
        assert graph.count_sentences(1000) >= min(len(best_by_string(walks, "words")), 1000)
        assert len(search(graph, scores[: graph.min_frames]).best.units) == graph.min_frames
        with pytest.raises(TooShortError):
            search(graph, scores[: graph.min_frames - 1])


@pytest.mark.parametrize("distinct", KINDS)
def test_n_best_lists_are_exact_and_each_starts_the_next(distinct):
    for graph, scores, walks in solvable():
        truth = best_by_string(walks, distinct)
        trellis = search(graph, scores, lattice_beam=0.5)
        longest = [string_of(path, distinct) for path in trellis.n_best(40, distinct)]
        for n in (2, 5, 40):
            paths = trellis.n_best(n, distinct)
            strings = [string_of(path, distinct) for path in paths]
            assert paths[0] is trellis.best
            assert strings == longest[:n]
            assert len(set(strings)) == min(n, len(truth))
            assert [path.score for path in paths] == approx(list(truth.values())[:n], abs=1e-4)
            assert [path.score for path in paths] == approx([truth[s] for s in strings], abs=1e-4)
        assert_real(paths[-1], walks)


@pytest.mark.parametrize("distinct", ["words", "classes"])
def test_posteriors_are_a_softmax_over_distinct_strings(distinct):
    for graph, scores, walks in solvable():
        truth = best_by_string(walks, distinct)
        total = np.logaddexp.reduce(list(truth.values())[:100])
        trellis = search(graph, scores)
        paths = trellis.n_best(20, distinct)
        posteriors = [trellis.posterior(path, distinct) for path in paths]
        assert posteriors == approx([math.exp(path.score - total) for path in paths], abs=3e-3)
        assert sum(posteriors) <= 1 + 1e-9


@pytest.mark.parametrize("options", [{"beam": 0.01}, {"max_active": 1}, {"beam": 2, "max_active": 3}])
def test_narrow_beams_still_give_whole_paths(options):
    for graph, scores, walks in solvable():
        trellis = search(graph, scores, min_active=0, **options)
        paths = trellis.n_best(4, "classes")
        assert paths[0] is trellis.best
        assert len({path.classes for path in paths}) == len(paths)
        assert [path.score for path in paths] == sorted((path.score for path in paths), reverse=True)
        worse = [s for s in best_by_string(walks, "classes").values() if s < trellis.best.score - 1e-3]
        assert len(paths) >= min(4, len(worse))
        for path in paths:
            assert_real(path, walks)


def test_blocks_of_any_size_give_the_same_result():
    for graph, scores, _ in solvable():
        stream = Search(graph, beam=3, min_active=0)
        for block in np.split(scores, [1, 1, 2, 5]):
            stream.step(block)
            so_far = stream.partial()
            assert so_far is None or len(so_far.path.units) == stream.frames
        whole, stepped = search(graph, scores, beam=3, min_active=0), stream.end()
        for one, other in zip(whole.n_best(3), stepped.n_best(3), strict=True):
            assert (one.score, one.pieces.tolist()) == (other.score, other.pieces.tolist())
