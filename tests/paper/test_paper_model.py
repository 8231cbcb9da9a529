"""The shipped paper model: its SVMs, its spelling of phones, and its accuracy on real speech."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soxr

from ebs_decoder import Decoder
from ebs_decoder.acoustic.hierarchy import MANNER_FORKS
from ebs_decoder.acoustic.model import Model
from ebs_decoder.acoustic.paper.paper_svms import NODES
from ebs_decoder.acoustic.paper.parameters import PARAMETER_NAMES
from ebs_decoder.audio import load_audio
from ebs_decoder.corpus import read_manifest
from ebs_decoder.errors import ModelError
from ebs_decoder.phonetics import GARBAGE, PHONE_CLASSES, SYMBOLS, VOWELS
from ebs_decoder.scoring import class_string, count_errors

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def model():
    return Model.load("paper")


@pytest.fixture
def voice(examples):
    return np.concatenate([load_audio(path).samples for path in sorted(examples.glob("*.wav"))])[:96000]


def test_the_svms_are_those_of_the_papers_tables(model):
    assert [node.feature for node in NODES] == [fork.feature for fork in MANNER_FORKS]
    assert [svm.vectors.shape[1] for svm in model.svms.machines] == [3, 6, 2, 4 * 10]
    assert [svm.gamma is None for svm in model.svms.machines] == [False, False, True, False]


def test_each_svm_sees_only_its_own_parameters_and_frames(model, voice):
    parameters = model.svms.parameters(voice)[:60]
    margins = model.svms.score(parameters)
    for column, name in enumerate(PARAMETER_NAMES):
        moved = parameters.copy()
        moved[30, column] += 1
        for node, changed in zip(NODES, (model.svms.score(moved) != margins).T, strict=True):
            frames = range(27, 37) if node.feature == "stop" else [30]
            assert np.flatnonzero(changed).tolist() == (list(frames) if name in node.parameters else [])


@pytest.mark.parametrize("clip", [False, True])
def test_the_five_posteriors_sum_to_one(model, voice, clip):
    assert np.exp(replace(model, clip=clip).log_posteriors(voice)).sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_clipping_maps_margins_onto_0_to_1(model, voice):
    silence = np.exp(replace(model, clip=True).log_posteriors(voice)[:, 0])
    assert silence == pytest.approx((model.svms.margins(voice)[:, 0].clip(-1, 1) + 1) / 2, abs=0.002)


def test_a_slice_with_its_context_scores_as_the_whole_does(model, voice):
    before, after = model.svms.context
    assert after * model.frame_step <= 0.3
    whole = model.svms.margins(voice)
    for frame in range(0, len(whole), 13):
        first = max(frame - before, 0)
        part = model.svms.margins(voice[first * 80 : (frame + 1 + after) * 80])
        assert part[frame - first] == pytest.approx(whole[frame], abs=2e-3)


@pytest.mark.parametrize(("gain", "offset"), [(0.001, 0), (0.37, 0), (32768, 0), (1, 0.25)])
def test_gain_and_offset_change_nothing_but_rounding(model, voice, gain, offset):
    change = np.abs(model.svms.margins(voice * gain + offset) - model.svms.margins(voice))
    assert np.quantile(change, 0.99) < 0.01  # rounding can move a zero crossing


@pytest.mark.parametrize("samples", [np.zeros(80), np.zeros(8000), np.full(8000, -0.5)])
def test_zeros_and_constants_are_silence(model, samples):
    assert np.exp(model.log_posteriors(samples.astype(np.float32))[:, 0]).min() > 0.7
    assert Decoder(model=model).decode(np.resize(samples, 8000), 16000).status == "no_speech"


def test_noise_between_digital_zeros_is_silence(model):
    hiss = np.pad(np.random.default_rng(0).normal(0, 0.01, 16000), 16000).astype(np.float32)
    assert np.mean(model.log_posteriors(hiss).argmax(axis=1) == 0) > 0.98


def test_8_khz_audio_keeps_most_of_its_classes(model, voice):
    narrow = load_audio(soxr.resample(voice, 16000, 8000), 8000).samples
    classes = [model.log_posteriors(samples).argmax(axis=1) for samples in (voice, narrow)]
    assert np.mean(classes[0] == classes[1]) > 0.85


def test_every_symbol_is_spelled_and_every_phone_as_its_classes(model):
    assert set(model.topology) == set(SYMBOLS) - {GARBAGE}
    for phone, classes in PHONE_CLASSES.items():
        assert classes in [tuple(piece.label for piece in way.pieces) for way in model.topology[phone]]
    assert ["V", "SC"] in [[piece.label for piece in way.pieces] for way in model.topology["OW"]]


def test_a_class_that_stands_in_for_another_is_reported_as_the_phones_own(model):
    for phone in set(PHONE_CLASSES) - set(VOWELS):
        labels = {piece.label for way in model.topology[phone] for piece in way.pieces}
        assert labels == set(PHONE_CLASSES[phone])


@pytest.mark.parametrize("word", ["three", "four", "five", "six", "seven", "eight", "nine", "oh"])
def test_clean_digits_are_right(model, examples, word):
    assert Decoder(model=model).decode(examples / f"{word}.wav").text == word


@pytest.mark.parametrize("word", ["zero", "one", "two"])
def test_the_other_clean_digits_come_second_at_worst(model, examples, word):
    result = Decoder(model=model).decode(examples / f"{word}.wav", n_best=2)
    assert word in [hypothesis.text for hypothesis in result.hypotheses]


@pytest.mark.parametrize(
    "damage",
    [
        lambda svm: replace(svm, vectors=svm.vectors[:, :2]),
        lambda svm: replace(svm, weights=svm.weights[1:]),
        lambda svm: replace(svm, scale=0 * svm.scale),
        lambda svm: replace(svm, gamma=-1.0),
        lambda svm: replace(svm, gamma=None),
        lambda svm: replace(svm, bias=float("nan")),
    ],
)
def test_damaged_svms_are_refused(model, tmp_path, damage):
    first, *rest = model.svms.machines
    replace(model, svms=replace(model.svms, machines=(damage(first), *rest))).save(tmp_path / "bad.ebsm")
    with pytest.raises(ModelError, match="damaged"):
        Model.load(tmp_path / "bad.ebsm")


def test_scoring_imports_neither_scipy_nor_scikit_learn():
    script = (
        "import sys, numpy; sys.modules.update(scipy=None, sklearn=None);"
        "from ebs_decoder.acoustic.model import Model;"
        "print(Model.load('paper').log_posteriors(numpy.zeros(800, 'f')).shape)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "(10, 5)\n"


def test_broad_classes_reach_the_papers_figures(model, speech):
    decoder = Decoder(model=model)
    errors = sum(
        count_errors(
            class_string(span.label for span in row.phones),
            [segment.label for segment in decoder.segment(row.audio).segmentations[0].segments],
        )
        for row in read_manifest(speech / "dev/timit/manifest.tsv", labels=True)
    )
    assert errors.correct >= 0.798
    assert errors.accuracy >= 0.681


def test_half_of_real_digits_are_right(model, speech):
    decoder, rows = Decoder(model=model), read_manifest(speech / "dev/digits-16k/manifest.tsv")
    assert np.mean([decoder.decode(row.audio).text == row.text for row in rows]) >= 0.5


def test_the_filler_does_not_take_the_sounds_of_real_digits(model, speech):
    rows = read_manifest(speech / "dev/digits-16k/manifest.tsv")
    with_filler, forced = (
        sum(decoder.decode(row.audio).hypotheses[0].text == row.text for row in rows)
        for decoder in (Decoder(model=model), Decoder(model=model, threshold=0))
    )
    assert with_filler >= forced - 2
    assert forced >= 0.6 * len(rows)


def test_the_grammar_corrects_a_z_that_is_heard_as_a_sonorant(model, speech):
    """Figure 2 of the paper on constrained decoding."""
    decoder, zero = Decoder("digit-classes", model), speech / "dev/digits-8k/audio/0_jackson_35.flac"
    free, constrained = (
        "-".join(each.label for each in decoder.segment(zero, constrained=flag).segmentations[0].segments)
        for flag in (False, True)
    )
    assert (free, constrained) == ("SC-V-SC-V-SC-SIL", "Fr-V-SC-V-SC-SIL")
