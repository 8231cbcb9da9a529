import itertools

import numpy as np
import pytest
from sklearn.svm import LinearSVC

from ebs_decoder.acoustic.default.fixed_point import LayerStack
from ebs_decoder.corpus import Label
from ebs_decoder.grammar import Lexicon
from ebs_decoder.training.boundaries import measure_offsets, shifted_frames
from ebs_decoder.training.default.linear_svms import fit_linear_svm, with_ones
from ebs_decoder.training.default.path_loss import path_gradient
from ebs_decoder.training.default.phone_tree import PAUSE, phone_hierarchy, units_of
from ebs_decoder.training.default.word_loss import WordLoss
from ebs_decoder.training.labels import class_spans


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    rows = random.normal(size=(400, 6)).astype(np.float32)
    return rows, np.sign(rows @ random.normal(size=6) + random.normal(0.5, 1, 400)).astype(np.float32)


def test_our_svm_is_scikit_learns(problem):
    rows, sides = problem
    theirs = LinearSVC(C=0.1, tol=1e-8).fit(rows, sides)
    ours = fit_linear_svm(with_ones(rows), sides, np.zeros(7), 0.1)
    np.testing.assert_allclose(ours, [*theirs.coef_[0], *theirs.intercept_], atol=5e-3)


def test_an_anchored_svm_that_already_separates_stays_put(problem):
    rows, _ = problem
    rows = rows[np.abs(rows[:, 0]) > 0.5]
    anchor = np.eye(6)[0] * 3
    np.testing.assert_array_equal(fit_linear_svm(rows, np.sign(rows[:, 0]), anchor, 1.0), anchor)


def test_the_path_gradient_equals_a_sum_over_paths():
    random = np.random.default_rng(0)
    likelihoods, transitions = (
        random.uniform(0.1, 1, shape).astype(np.float32) for shape in ((4, 3), (3, 3))
    )
    everything, labelled = np.zeros((2, 4, 3))
    for path in itertools.product(range(3), repeat=4):
        heard = likelihoods[range(4), path].prod()
        everything[range(4), path] += heard * transitions[path[:-1], path[1:]].prod()
        labelled[range(4), path] += heard * ([unit for unit, _ in itertools.groupby(path)] == [2, 0])
    expected = everything / everything[0].sum() - labelled / labelled[0].sum()
    np.testing.assert_allclose(
        path_gradient(likelihoods, np.array([2, 2, 0, 0]), [(0, 4)], transitions), expected, atol=1e-5
    )


def test_the_word_gradient_equals_a_sum_over_paths():
    frames, spellings = 6, {"ah": "AA", "oh": "OW", "owe": "OW", "ee": "IY"}
    scores = (
        np.random.default_rng(0).uniform(-3, 0, (frames, len(phone_hierarchy().units))).astype(np.float32)
    )
    occupancy = {phone: np.zeros(scores.shape) for phone in spellings.values()}
    for phone, lengths in itertools.product(occupancy, itertools.product(range(5), repeat=5)):
        if sum(lengths) == frames and all(lengths[1:4]):
            path = np.repeat([PAUSE, *units_of("V", phone), PAUSE], lengths)
            occupancy[phone][range(frames), path] += np.exp(scores[range(frames), path].sum())
    everything, right = sum(occupancy.values()), occupancy["OW"]
    found = WordLoss(spellings, Lexicon(spellings)).gradient(scores, "oh")
    np.testing.assert_allclose(found, everything / everything[0].sum() - right / right[0].sum(), atol=1e-5)


def test_a_words_rivals_sound_most_like_it():
    loss = WordLoss(["catalogue", "dog", "cat", "kat", "casts", "cut"], Lexicon())
    assert ["".join(way) for way in loss.rivals("cat")[:3]] == ["KAHT", "KAESTS", "DAOG"]


def test_a_word_that_does_not_fit_its_clip_teaches_nothing():
    scores = np.zeros((4, len(phone_hierarchy().units)), np.float32)
    assert not WordLoss(["catalogue", "a"], Lexicon()).gradient(scores, "catalogue").any()


def test_the_fixed_point_map_is_the_trained_one():
    torch = pytest.importorskip("torch", reason='needs the "train" extra')
    from ebs_decoder.training.default.kernel_map import KernelMap, Shape

    network = KernelMap(Shape(width=64, hidden=96, blocks=3), len(phone_hierarchy().forks), seed=0)
    levels, clips = torch.randint(128, (400, 80)).float(), np.zeros(400, int)
    for _ in range(30):  # fills the batch norms' statistics
        network(levels, clips)
    found = LayerStack(network.layers(levels.numpy(), clips), 80)(levels.numpy())
    expected = network.eval()(levels, clips).detach().numpy()
    assert np.std(found - expected) < 0.06 * expected.std()


def test_clips_of_a_batch_do_not_hear_each_other():
    torch = pytest.importorskip("torch", reason='needs the "train" extra')
    from ebs_decoder.training.default.kernel_map import KernelMap, Shape

    network = KernelMap(Shape(width=32, hidden=32, blocks=3), 5, seed=0).eval()
    clips = np.repeat([0, -1, 1], [37, 3, 40])
    levels = torch.rand(80, 80) * 100 * torch.from_numpy(clips >= 0)[:, None]
    apart = torch.cat([network(levels[part], clips[part]) for part in (slice(40), slice(40, 80))])
    torch.testing.assert_close(network(levels, clips), apart)


@pytest.mark.parametrize("shape", [(6, 2, 4, 2), (3, 1, 10, 1), (3, 1, 6, 4)])
def test_the_windows_gradient(shape):
    torch = pytest.importorskip("torch", reason='needs the "train" extra')
    from ebs_decoder.training.default.convolutions import Windows

    rows = torch.rand(8, 10, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda rows: Windows.apply(rows, *shape), rows)


def test_the_depthwise_filter_and_its_gradient_are_pytorchs():
    torch = pytest.importorskip("torch", reason='needs the "train" extra')
    from ebs_decoder.training.default.convolutions import Depthwise

    rows, weights = (torch.rand(length, 6, requires_grad=True) for length in (20, 5))
    padded = torch.nn.functional.pad(rows.T, (3, 1))
    outputs = (
        Depthwise.apply(rows, weights, -3, np.zeros(20, int)),
        torch.nn.functional.conv1d(padded, weights.T[:, None], groups=6).T,
    )
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(
        *(torch.autograd.grad(each.square().sum(), (rows, weights)) for each in outputs)
    )


def vowel_stop_vowel(gap, burst_at=None, floor=0.001):
    time = np.arange(8000) / 16000
    samples = np.where((time < 0.2) | (time >= 0.2 + gap), 1, floor) * np.sin(2 * np.pi * 500 * time)
    noise = np.random.default_rng(0).normal(size=len(time))
    samples += noise * 1e-3 + (
        0 if burst_at is None else noise * 0.2 * ((time >= burst_at) & (time < 0.2 + gap))
    )
    return samples.astype(np.float32)


@pytest.mark.parametrize(
    ("samples", "gap", "after", "expected"),
    [
        (vowel_stop_vowel(0.1, burst_at=0.27), 0.1, "AA", [("SIL", 0.2), ("ST", 0.27)]),
        (vowel_stop_vowel(0.3), 0.1, "SIL", [("SIL", 0.2)]),
        (vowel_stop_vowel(0.04, floor=0.3), 0.04, "AA", [("SC", 0.2)]),
    ],
)
def test_a_stop_is_released_unreleased_or_flapped(samples, gap, after, expected):
    spans = class_spans(
        samples, [Label("AA", 0, 0.2), Label("T", 0.2, 0.2 + gap), Label(after, 0.2 + gap, 0.5)]
    )[1:-1]
    assert [(span.label, span.start) for span in spans] == [
        (label, pytest.approx(time, abs=0.006)) for label, time in expected
    ]


def test_an_aligners_bias_is_measured_and_removed():
    random = np.random.default_rng(0)
    truth = np.tile(np.repeat([0, 1], 20), 25)
    samples = (random.normal(size=len(truth) * 160) * np.where(truth, 1, 0.01).repeat(160)).astype(np.float32)
    aligned = np.tile(np.repeat([0, 1], [17, 23]), 25)
    offsets = measure_offsets([(samples, aligned)], 2)
    np.testing.assert_allclose(offsets, [[0, 3], [0, 0]], atol=0.5)
    np.testing.assert_array_equal(aligned[shifted_frames(aligned, np.array([[0, 3], [0, 0]]), random)], truth)


def test_moving_boundaries_loses_no_stretch():
    kinds = np.repeat([0, 1, 0, 1, 0], [5, 1, 2, 3, 9])
    moved = kinds[shifted_frames(kinds, np.array([[0, 4], [-4, 0]]), np.random.default_rng(0))]
    assert [kind for kind, _ in itertools.groupby(moved)] == [0, 1, 0, 1, 0]
