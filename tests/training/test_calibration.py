from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from ebs_decoder import Decoder, Grammar, Lexicon, Model, ModelError
from ebs_decoder.audio import load_audio
from ebs_decoder.corpus import read_corpus
from ebs_decoder.training import calibration, trials
from ebs_decoder.training.calibration import calibrate


@pytest.fixture(scope="module")
def recordings(examples):
    return [
        SimpleNamespace(
            samples=load_audio(each.source).samples, transcript=Grammar.from_transcript(each.text)
        )
        for each in read_corpus(examples / "manifest.tsv")
    ]


def fitted(recordings, seed=0):
    return calibrate(Model.load("default"), recordings, [], Lexicon(), seed, lambda *_: None)


@pytest.mark.parametrize("count", [0, 16])
def test_a_tiny_corpus_fits_nothing_and_still_decodes(recordings, examples, count):
    model = fitted(recordings[:count])
    assert model.calibration == {}
    assert Decoder(model=model).decode(examples / "seven.wav").text == "seven"


def test_a_calibration_is_seeded_stored_and_tells_words_apart(recordings, examples, tmp_path, monkeypatch):
    monkeypatch.setattr(calibration, "_FEWEST_OF_EACH_OUTCOME", 20)
    monkeypatch.setattr(calibration, "_WEIGHT_DECAY", 1.0)
    monkeypatch.setattr(calibration, "_FEWEST_WORDS", 10)
    monkeypatch.setattr(calibration, "_WORDS_FOR_FULL_EFFORT", 1000)
    monkeypatch.setattr(trials, "_SPOTTED_GRAMMARS", 2)
    model = fitted(recordings)
    assert model.calibration == fitted(recordings).calibration
    assert {"filler", "words"} <= model.calibration.keys()
    model.save(tmp_path / "a.ebsm")
    decoder = Decoder(Grammar.from_words(["seven"]), tmp_path / "a.ebsm")
    assert [decoder.decode(examples / f"{name}.wav").text for name in ("seven", "banana")] == ["seven", None]


@pytest.mark.parametrize("name", ["words", "usual shortfall"])
def test_a_calibration_of_the_wrong_size_is_a_damaged_model(decoder, name):
    model = replace(decoder.model, calibration={name: (1.0, 2.0)})
    with pytest.raises(ModelError, match="damaged"):
        Decoder(model=model).decode(np.random.default_rng(0).normal(size=16000), 16000)
