import dataclasses
import json
import zipfile

import numpy as np
import pytest

from ebs_decoder import Decoder, EbsError, Model, ModelError
from ebs_decoder._base.files import bundled
from ebs_decoder.acoustic.default import filterbank
from ebs_decoder.acoustic.hierarchy import MANNER_FORKS
from ebs_decoder.audio import load_audio
from ebs_decoder.phonetics import GARBAGE, SYMBOLS

both_models = pytest.mark.parametrize("name", ["default", "paper"])


@pytest.fixture(scope="module")
def sentence(examples):
    return load_audio(examples / "sentence.wav").samples


@both_models
def test_a_shipped_model_is_small_and_spells_every_symbol(name):
    model = Model.load(name)
    assert (bundled("models") / f"{name}.ebsm").stat().st_size <= 5_000_000
    assert model.hierarchy.forks[:4] == MANNER_FORKS
    assert set(model.topology) == set(SYMBOLS) - {GARBAGE}


@both_models
def test_posteriors_are_products_along_the_tree(name):
    tree = Model.load(name).hierarchy
    log_odds = np.random.default_rng(0).normal(0, 6, (50, len(tree.forks))).astype(np.float32)
    expected = [
        [
            -sum(np.logaddexp(0, -row[f] if on else row[f]) for f, on in tree.path(u))
            for u in range(len(tree.units))
        ]
        for row in log_odds.astype(float)
    ]
    found = tree.log_posteriors(log_odds)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    np.testing.assert_allclose(np.exp(found[:, :5]).sum(axis=1), 1, atol=1e-4)
    np.testing.assert_allclose(np.exp(found[:, tree.leaves]).sum(axis=1), 1, atol=1e-4)


@pytest.mark.parametrize("band", [3, 20, 38])
def test_a_tone_is_loudest_in_its_own_band(band):
    tone = np.sin(2 * np.pi * filterbank.band_edges()[band + 1] / 16000 * np.arange(4000), dtype=np.float32)
    assert set(filterbank.band_powers(filterbank.power_spectra(tone + 3)).argmax(axis=1)) == {band}


@both_models
def test_a_saved_model_is_the_same_file(name, tmp_path):
    Model.load(name).save(tmp_path / "copy.ebsm")
    assert (tmp_path / "copy.ebsm").read_bytes() == (bundled("models") / f"{name}.ebsm").read_bytes()


def rewritten(name, path, change):
    with zipfile.ZipFile(bundled("models") / f"{name}.ebsm") as source, zipfile.ZipFile(path, "w") as target:
        header = json.loads(source.read("header.json"))
        change(header)
        for member in source.namelist():
            target.writestr(member, json.dumps(header) if member == "header.json" else source.read(member))
    return path


def test_a_newer_model_asks_for_an_upgrade(tmp_path):
    with pytest.raises(ModelError, match=r"format 3 is newer.*upgrade"):
        Model.load(rewritten("default", tmp_path / "m.ebsm", lambda header: header.update(version=3)))


def test_other_files_are_named_for_what_they_are(tmp_path):
    (tmp_path / "cut.ebsm").write_bytes((bundled("models") / "default.ebsm").read_bytes()[:50_000])
    for path, cause in [
        (tmp_path / "cut.ebsm", "truncated"),
        (tmp_path / "absent.ebsm", "No such file"),
        (bundled("grammars") / "digits.ebsg", "not an ebs-model file"),
    ]:
        with pytest.raises(ModelError, match=cause):
            Model.load(path)


@both_models
def test_a_damaged_header_is_refused_or_harmless(name, sentence, tmp_path):
    random = np.random.default_rng(0)
    junk = [None, -1, 0, 3, 10**12, 1e308, float("nan"), "x", [], {}, [1], True]

    def damage(node):
        key = list(node)[random.integers(len(node))] if isinstance(node, dict) else random.integers(len(node))
        if isinstance(node[key], dict | list) and node[key] and random.random() < 0.9:
            damage(node[key])
        else:
            node[key] = junk[random.integers(len(junk))]

    refused = 0
    for _ in range(150):
        try:
            result = Decoder(model=rewritten(name, tmp_path / "m.ebsm", damage)).decode(
                sentence[:8000], 16000
            )
            json.dumps(result.to_dict(explain=True), allow_nan=False)
        except EbsError:
            refused += 1
    assert refused > 40


def test_clipping_maps_margins_linearly_to_probabilities(sentence):
    model = dataclasses.replace(Model.load("paper"), clip=True)
    expected = (np.clip(model.svms.margins(sentence)[:, 0], -1, 1) + 1) / 2
    np.testing.assert_allclose(np.exp(model.log_posteriors(sentence)[:, 0]), expected, atol=2e-3)
