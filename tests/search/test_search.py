"""What users of the search rely on, on graphs small enough to read."""

import itertools
import math
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from brute_force import CLASS_TOPOLOGY, class_scores, phone_graph, word_list
from pytest import approx

from ebs_decoder.errors import GrammarError, ModelError, OptionError
from ebs_decoder.graphs import dag
from ebs_decoder.graphs.phone_graph import free_loop
from ebs_decoder.graphs.topology import Piece, Realisation, State
from ebs_decoder.phonetics import CLASSES, GARBAGE_WORD
from ebs_decoder.search import MAX_N, Graph, NoPathError, Search, TooShortError, kernels, search, window

WORDS = {"one": "SC V SC", "nine": "SC V SC", "two": "ST V", "see": "Fr V"}
ISOLATED = Graph.build(word_list(WORDS), CLASS_TOPOLOGY)
CONNECTED = Graph.build(word_list(WORDS, loop=True), CLASS_TOPOLOGY)


def noise(frames, seed=0):
    return np.float32(3 * np.random.default_rng(seed).normal(size=(frames, len(CLASSES))))


def test_a_path_gives_words_phones_and_classes_with_their_times():
    stop = Realisation((Piece("SIL", (State(0),)), Piece("ST", (State(3),))), phone="T")
    arcs = [(0, 0, "SIL"), (0, 1, "T"), (1, 0, "V", 0.0, "two", 0)]
    graph = Graph.build(
        phone_graph(arcs, {0: 0}, tags=[("2",)]), {**CLASS_TOPOLOGY, "T": (stop,)}, word_penalty=1
    )
    best = search(graph, class_scores("SIL ST ST V SIL ST V V SIL")).best
    assert best.word_spans() == [("two", ("2",), 0, 4), ("two", ("2",), 4, 8)]
    assert best.phone_spans() == [("T", 0, 3), ("V", 3, 4), ("T", 4, 6), ("V", 6, 8), ("SIL", 8, 9)]
    assert best.class_spans()[:3] == [("SIL", 0, 1), ("ST", 1, 3), ("V", 3, 4)]
    assert (best.score, best.acoustic, best.graph) == (-2, 0, -2)
    assert (graph.min_frames, graph.units.tolist()) == (1, [0, 1, 3])


def test_homophones_share_the_posterior_and_keep_the_grammars_order():
    trellis = search(ISOLATED, class_scores("SIL SC V SC SIL", margin=20))
    paths = trellis.n_best(50)
    assert [path.words for path in paths[:2]] == [("one",), ("nine",)]
    assert [trellis.posterior(path) for path in paths] == [0.5, 0.5, 0, 0]


def test_a_flood_of_ties_is_ranked_quickly():
    trellis = search(CONNECTED, class_scores("SC V SC SIL " * 300))
    paths = trellis.n_best(200)
    assert len({path.words for path in paths}) == 200
    assert {path.score for path in paths} == {0}
    assert trellis.posterior(trellis.best) == approx(0.01)


def test_too_few_frames_and_impossible_scores_are_told_apart():
    for frames in (0, 1):
        with pytest.raises(TooShortError):
            search(ISOLATED, noise(frames))
    with pytest.raises(NoPathError) as error:
        search(ISOLATED, class_scores("SIL V V SIL", margin=math.inf), beam=1, min_active=0)
    assert not isinstance(error.value, TooShortError)
    assert search(ISOLATED, class_scores("ST V", margin=math.inf)).n_best(3)[-1].words == ("two",)


def test_a_narrow_beam_is_widened_rather_than_give_a_prefix_or_a_short_list():
    trellis = search(ISOLATED, class_scores("SIL SC V", margin=50), beam=0.5, min_active=0)
    assert len(trellis.best.words) == 1
    assert len(search(ISOLATED, class_scores("ST V V"), beam=0.5, min_active=0).n_best(9)) == len(WORDS)


def test_a_transcript_is_not_searched_for_sentences_that_it_lacks(monkeypatch):
    monkeypatch.setattr(window, "MAX_ARCS", 100_000)
    monkeypatch.setattr(window, "SWEEP_ARCS", 10_000)
    arcs = [(i, i + 1, CLASSES[1 + i % 2], 0.0, f"w{i}") for i in range(3000)]
    graph = Graph.build(phone_graph(arcs, {3000: 0}), CLASS_TOPOLOGY)
    trellis = search(graph, class_scores("V V V SC SC SC " * 1500), lattice_beam=0)
    assert [len(path.words) for path in trellis.n_best(5)] == [3000]
    assert trellis.posterior(trellis.best) == 1
    assert [g.count_sentences(9) for g in (graph, ISOLATED, CONNECTED)] == [1, 4, 9]


def test_max_active_bounds_the_states_kept():
    rng = np.random.default_rng(0)
    arcs = [(0, 0, CLASSES[i % 5], -rng.random(), f"w{i}") for i in range(400)]
    forward = window.Window(Graph.build(phone_graph(arcs, {0: 0}), CLASS_TOPOLOGY), math.inf, 50, 0, False)
    forward.advance(noise(20) / 10)
    frames = np.split(forward.store.alpha, 8 * forward.store.frames["stop"][:21])[1:-1]
    assert all(35 <= np.isfinite(frame).sum() <= 50 for frame in frames)


def test_a_bigram_shares_its_chains_and_skipping_its_entries_changes_nothing():
    bigram = np.float32(-np.random.default_rng(0).integers(4, size=(5, 5)))
    graph = Graph.build(free_loop(CLASSES, 0.5, bigram), CLASS_TOPOLOGY)
    assert (len(graph.exits), len(graph.entries), graph.margins.shape) == (5, 30, (6, 6))
    plain = replace(graph, margins=np.empty((0, 0), np.float32))
    for seed in range(20):
        one, other = (search(g, noise(40, seed).round()).n_best(5, "classes") for g in (graph, plain))
        assert [(p.score, p.class_spans()) for p in one] == [(p.score, p.class_spans()) for p in other]


def test_a_partial_result_says_whether_it_could_end():
    stream = Search(CONNECTED)
    assert stream.partial() is None
    heard = []
    for label in ("ST", "V", "SIL", "Fr", "V"):
        stream.step(class_scores(label))
        path, final = stream.partial()
        heard.append((" ".join(path.words), final))
    assert heard == [("", False), ("two", True), ("two", True), ("two", False), ("two see", True)]
    assert stream.end().best.words == ("two", "see")
    assert stream.frames == 0


def test_a_partial_result_knows_every_place_that_its_words_lead_to():
    """The grammar is "a", "a b" or "a b c", each on a branch of its own, and any speech may follow."""
    sounds, arcs, ends = {"a": "V", "b": "Fr", "c": "SC"}, [], 100
    for branch, sentence in enumerate(["a", "ab", "abc"], 1):
        arcs.append((0, 10 * branch, None, -branch))
        for place, word in enumerate(sentence, 10 * branch):
            arcs += [(place, place + 1, sounds[word], 0.0, word), (place + 1, place + 1, "SIL")]
        arcs.append((10 * branch + len(sentence), ends, None))
    arcs.append((ends, ends, "ST", -1.0, GARBAGE_WORD))
    stream, heard = Search(Graph.build(phone_graph(arcs, {ends: 0}), CLASS_TOPOLOGY)), []
    for label in ("V", "SIL", "Fr", "SIL", "SC", "SIL"):
        stream.step(class_scores(label, margin=20))
        so_far = stream.partial()
        heard.append(("".join(so_far.words), so_far.final, so_far.could_continue, so_far.in_pause))
    assert heard == [
        (words, True, words != "abc", in_pause) for words in ("a", "ab", "abc") for in_pause in (False, True)
    ]


@pytest.mark.parametrize("window_frames", [7, 1000])
def test_a_partial_result_does_not_depend_on_those_read_before(window_frames, monkeypatch):
    monkeypatch.setattr(window, "WINDOW_FRAMES", window_frames)
    monkeypatch.setattr(window, "FIRST_FRAMES", 2)
    monkeypatch.setattr(window, "FIRST_ROWS", 1)
    scores, stream, read = noise(400), Search(CONNECTED), []
    for block in np.split(scores, [*range(1, 60), *range(60, 100, 3)]):
        stream.step(block)
        read.append(stream.partial())
    for so_far in read:
        fresh = Search(CONNECTED)
        fresh.step(scores[: so_far.frames])
        path, final = fresh.partial()
        assert (so_far.words, so_far.final) == (path.words, final)
        assert so_far.path.pieces.tolist() == path.pieces.tolist()


def test_a_long_list_holds_only_the_paths_read_last():
    paths = search(CONNECTED, noise(3000)).n_best(400)
    first = paths[1].pieces.tolist()
    tracemalloc.start()
    assert {len(path.units) for path in paths} == {3000}
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 10e6  # of 60e6 for all
    assert paths[1].pieces.tolist() == first


def test_homophones_keep_their_order_across_arcs_that_take_no_time():
    for order in itertools.permutations([1, 2, 3]):
        arcs = [(0, to, "V", 0.0, f"w{to}") for to in order] + [(to, 4, None) for to in order]
        graph = phone_graph([*arcs, (4, 4, "SIL")], {4: 0}, words=("w1", "w2", "w3"))
        trellis = search(Graph.build(graph, CLASS_TOPOLOGY), class_scores("V V SIL"))
        assert trellis.best.words == trellis.lattice(0.01).best_path().words == ("w1",)


def test_a_cycle_that_takes_no_time_is_refused():
    with pytest.raises(GrammarError, match="cycle"):
        Graph.build(phone_graph([(0, 1, "V"), (1, 2, None), (2, 1, None)], {2: 0}), CLASS_TOPOLOGY)


def test_a_long_recording_neither_drifts_nor_keeps_much():
    piece = class_scores("SIL " * 30 + "ST V V V " + "SIL " * 16) + np.float32(7.3)

    def blocks():
        return (np.tile(piece, (100, 1)) for _ in range(40))

    stream = Search(CONNECTED, lattice_beam=0, replay=blocks)
    for block in blocks():
        stream.step(block)
    trellis = stream.end()
    assert trellis.best.words == ("two",) * 4000
    assert trellis.best.score == approx(200_000 * float(np.float32(7.3)), abs=0.01)
    assert trellis.best.word_spans()[-1][2:] == (199_980, 199_984)
    assert sum(map(len, trellis._window.earlier)) < 1.5 * trellis.frames


def test_any_array_and_an_unpickled_graph_compile_nothing_more():
    scores = noise(30)
    frozen = scores.copy()
    frozen.flags.writeable = False
    buffers = []
    pickled = pickle.dumps(CONNECTED, protocol=5, buffer_callback=buffers.append)
    graph = pickle.loads(pickled, buffers=[bytes(buffer.raw()) for buffer in buffers])
    forms = [scores, frozen, np.float64(scores), np.asfortranarray(scores), np.repeat(scores, 2, 0)[::2]]
    found = [search(graph, form, beam=30, max_active=np.int32(99)).n_best(np.int32(3))[2] for form in forms]
    assert len({(path.score, path.words) for path in found}) == 1
    assert [len(k.signatures) for k in (kernels.advance, kernels.harvest, dag._rank, dag._trace)] == [1] * 4
    assert pickle.loads(pickle.dumps(found[0])).word_spans() == found[0].word_spans()


def test_a_pickled_trellis_answers_the_same():
    trellis = search(CONNECTED, noise(30), beam=8, min_active=0)
    answers = [
        (t.posterior(t.best), [p.word_spans() for p in t.n_best(5)], list(t.lattice(0.01)))
        for t in (pickle.loads(pickle.dumps(trellis)), trellis)
    ]
    assert answers[0] == answers[1]


def test_threads_can_share_a_graph_and_a_trellis():
    shared = search(CONNECTED, noise(300))

    def work(seed):
        paths = search(CONNECTED, noise(200, seed)).n_best(3) + shared.n_best(20, "classes")
        return [path.pieces.tolist() for path in paths]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(16))) == list(map(work, range(16)))


@pytest.mark.parametrize("scores", [noise(5)[:, :4], noise(5)[0], noise(5) * np.nan, noise(5) + np.inf])
def test_bad_scores_are_refused(scores):
    with pytest.raises(ModelError):
        search(ISOLATED, scores)


def test_bad_options_are_refused():
    for options in ({"beam": 0}, {"beam": math.nan}, {"max_active": 0}, {"lattice_beam": -1}):
        with pytest.raises(OptionError):
            search(ISOLATED, noise(5), **options)
    for request in ((0,), (MAX_N + 1,), (2.5,), (2, "phones")):
        with pytest.raises(OptionError):
            search(ISOLATED, noise(5)).n_best(*request)


def test_a_grammar_that_the_model_cannot_spell_is_refused():
    with pytest.raises(GrammarError, match="does not suit the model, which lacks AA, ZH"):
        Graph.build(word_list({"a": "AA V ZH"}), CLASS_TOPOLOGY)
