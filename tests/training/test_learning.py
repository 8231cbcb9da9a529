import itertools

import numpy as np
import pytest
from sklearn.svm import LinearSVC

from ebs_decoder.acoustic.default.fixed_point import LayerStack
from ebs_decoder.corpus import Label
from ebs_decoder.training.default.linear_svms import fit_linear_svm, with_ones
from ebs_decoder.training.default.path_loss import path_gradient
from ebs_decoder.training.default.phone_tree import phone_hierarchy
from ebs_decoder.training.labels import class_spans, without_aligner_bias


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


def test_the_fixed_point_map_is_the_trained_one():
    torch = pytest.importorskip("torch", reason='needs the "train" extra')
    from ebs_decoder.training.default.kernel_map import KernelMap

    network = KernelMap(phone_hierarchy(), seed=0)
    levels, in_clip = torch.rand(60, 40) * 4 - 2, torch.ones(60, dtype=torch.bool)
    for _ in range(30):  # fills the batch norms' statistics
        network(levels, in_clip)
    expected = network.eval()(levels, in_clip).detach().numpy()
    assert expected.std() > 0.2
    np.testing.assert_allclose(LayerStack(network.layers(), 40)(levels.numpy()), expected, atol=0.05)


@pytest.mark.parametrize("shape", [(6, 1, 2, 4, 2), (3, 2, 1, 10, 1), (3, 1, 1, 6, 4)])
def test_the_windows_gradient(shape):
    torch = pytest.importorskip("torch", reason='needs the "train" extra')
    from ebs_decoder.training.default.kernel_map import _Windows

    rows = torch.rand(8, 10, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda rows: _Windows.apply(rows, *shape), rows)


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


def test_only_an_aligners_boundaries_are_moved():
    spans = [Label(label, i / 10, (i + 1) / 10) for i, label in enumerate(["SIL", "N", "AY", "N", "SIL"])]
    assert [span.start for span in without_aligner_bias(spans)] == pytest.approx([0, 0.13, 0.19, 0.31, 0.4])
    timit = [span._replace(label=span.label.lower().replace("sil", "h#")) for span in spans]
    assert without_aligner_bias(timit) == timit
