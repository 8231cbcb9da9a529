"""Training the paper model, on made-up speech whose classes are plain."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import soundfile

from ebs_decoder import Decoder
from ebs_decoder.acoustic.model import Model
from ebs_decoder.corpus import Label, Utterance
from ebs_decoder.errors import DataError
from ebs_decoder.phonetics import TIMIT_TO_ARPABET
from ebs_decoder.training import train
from ebs_decoder.training.paper.recipe import fit_kernel_svm

train_paper = partial(train, recipe="paper")
RATE = 16000
SENTENCE = {
    "h#": 0.2,
    "s": 0.15,
    "aa": 0.15,
    "m": 0.08,
    "iy": 0.15,
    "tcl": 0.08,
    "t": 0.04,
    "eh": 0.15,
    "pau": 0.2,
}
CLASS_STRING = ["SIL", "Fr", "V", "SC", "V", "SIL", "ST", "V", "SIL"]


def sound(phone, time, pitch, random):
    if phone in ("aa", "iy", "eh", "m"):
        harmonics = np.arange(1, 3500 // pitch)
        amplitudes = 0.2 * harmonics ** (-2.0 if phone == "m" else -1.0)
        return amplitudes @ np.sin(2 * np.pi * pitch * harmonics[:, None] * time)
    hiss = random.standard_normal(len(time))
    return {"s": 0.03 * np.diff(hiss, prepend=0), "t": 0.05 * hiss}.get(phone, 0 * hiss)


def corpus(folder, count=9, seed=0):
    random, utterances = np.random.default_rng(seed), []
    for index in range(count):
        lengths = np.array(list(SENTENCE.values())) * random.uniform(0.9, 1.2, len(SENTENCE))
        phones = tuple(map(Label, SENTENCE, lengths.cumsum() - lengths, lengths.cumsum()))
        time = np.arange(0, lengths.sum(), 1 / RATE)
        samples = random.normal(0, 1e-4, len(time))
        for phone, start, end in phones:
            fade = 0.001 if phone == "t" else 0.008  # a sudden join would be a burst
            gate = np.interp(time, [start - fade, start + fade, end - fade, end + fade], [0, 1, 1, 0])
            samples[gate > 0] += gate[gate > 0] * sound(phone, time[gate > 0], 100 + 12 * index, random)
        soundfile.write(path := folder / f"{seed}-{index}.wav", samples, RATE)
        utterances.append(Utterance(path, f"speaker {index % 3}", "", phones))
    return utterances


def in_arpabet(utterance):
    """A stop's label then covers its closure and its burst."""
    phones = list(utterance.phones)
    phones[5:7] = [Label("t", phones[5].start, phones[6].end)]
    return replace(
        utterance, phones=tuple(span._replace(label=TIMIT_TO_ARPABET[span.label]) for span in phones)
    )


def one_speaker(utterance):
    return replace(utterance, speaker="only")


@pytest.mark.parametrize(("width", "gamma"), [(3, 0.7), (40, 0.025), (2, None)])
def test_scoring_equals_scikit_learn(width, gamma):
    random = np.random.default_rng(0)
    inputs = (random.normal(-30, 12, (1500, width))).astype(np.float32)
    present = inputs[:, 0] - inputs[:, 1] + random.normal(0, 10, len(inputs)) > 0
    svm, svc = fit_kernel_svm(inputs[:900], present[:900], gamma)
    expected = svc.decision_function((inputs - svm.mean) / svm.scale)
    assert svm.decision_function(inputs) == pytest.approx(expected, abs=2e-4)


@pytest.mark.parametrize(
    ("relabel", "folds"), [(replace, "speakers"), (in_arpabet, "speakers"), (one_speaker, "seconds")]
)
def test_a_small_corpus_trains_a_model_that_segments_new_speech(tmp_path, relabel, folds):
    train_paper([relabel(utterance) for utterance in corpus(tmp_path)]).save(tmp_path / "own.ebsm")
    model = Model.load(tmp_path / "own.ebsm")
    (unseen,) = corpus(tmp_path, count=1, seed=1)
    segments = Decoder(model=model).segment(unseen.audio).segmentations[0].segments
    middles = [(span.start + span.end) / 2 for span in unseen.phones]
    assert [label for label, start, end in segments for t in middles if start <= t < end] == CLASS_STRING
    assert model.notes["cross_validated_over"] == folds


def test_the_seed_fixes_the_model(tmp_path):
    utterances = corpus(tmp_path, count=6)
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        replace(train_paper(utterances, seed=seed), notes={}).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "c").read_bytes()


def test_a_corpus_that_lacks_a_class_is_refused_by_name(tmp_path):
    without_stops = [replace(u, phones=u.phones[:5]) for u in corpus(tmp_path)]
    with pytest.raises(DataError, match="add recordings with ST in them"):
        train_paper(without_stops)


def test_a_corpus_without_labels_is_refused(tmp_path):
    with pytest.raises(DataError, match="phone labels"):
        train_paper([replace(u, phones=None) for u in corpus(tmp_path, count=2)])
