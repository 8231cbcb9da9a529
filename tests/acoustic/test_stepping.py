"""The default model's front end, and scoring on saved state."""

from pathlib import Path

import numpy as np
import pytest

from ebs_decoder import Model
from ebs_decoder.acoustic.default.fixed_point import LayerStack
from ebs_decoder.acoustic.scorer import Scorer

RATE = 16000
DIGITS = ("one", "two", "four", "six", "seven", "nine")
VERSION_1 = Path(__file__).parents[1] / "stored" / "mapped-v1.ebsm"


def hiss(seconds, level=0.001):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE)).astype(np.float32)


def at_level(samples, dbfs):
    return samples * np.float32(10 ** (dbfs / 20) / np.abs(samples).max())


@pytest.mark.parametrize("name", ["default", "paper", VERSION_1])
@pytest.mark.parametrize("seed", range(3))
def test_pieces_score_as_the_whole_does(name, seed, clip):
    model, random = Model.load(name), np.random.default_rng(seed)
    samples = np.concatenate([clip("sentence"), np.zeros(24_000, np.float32), clip("one"), hiss(0.9 * seed)])
    *pieces, last = np.split(samples, np.sort(random.integers(len(samples), size=[3, 40, 40][seed])))
    scorer = Scorer(model)
    found = [*map(scorer.step, [samples[:0], *pieces]), scorer.finish(last)]
    for parts, whole in zip(zip(*found, strict=True), Scorer(model).finish(samples), strict=True):
        assert len(whole) == len(samples) // model.svms.hop
        np.testing.assert_allclose(np.concatenate(parts), whole, atol=0.05 if name == "paper" else 0)


@pytest.mark.parametrize("name", ["default", "paper"])
@pytest.mark.parametrize("length", [0, 1, 159, 160, 161, 279, 280, 640, 761])
def test_the_shortest_recordings(name, length):
    model = Model.load(name)
    assert len(model.log_posteriors(hiss(1)[:length])) == length // model.svms.hop


def test_frames_come_within_170_ms(clip):
    scorer, given = Scorer(Model.load("default")), 0
    for fed, piece in enumerate(clip("sentence")[:32_000].reshape(-1, 160), 1):
        given += len(scorer.step(piece).loudness)
        assert fed - given <= 17


def test_levels_look_no_further_than_their_window(clip):
    svms, samples = Model.load("default").svms, clip("seven")
    np.testing.assert_array_equal(svms.parameters(samples)[:39], svms.parameters(samples[:6400])[:39])


def test_the_map_rests_in_steady_noise_and_wakes_for_a_word(clip, decoder, monkeypatch):
    samples = hiss(20)
    samples[10 * RATE :][: len(clip("five"))] += clip("five")
    heard, step = [], LayerStack.step
    monkeypatch.setattr(
        LayerStack, "step", lambda self, rows, *rest: heard.append(len(rows)) or step(self, rows, *rest)
    )
    (word,) = decoder.decode(samples, RATE).hypotheses[0].words
    assert 100 < sum(heard) < 400
    (alone,) = decoder.decode(samples[10 * RATE :][: len(clip("five"))], RATE).hypotheses[0].words
    assert word[:3] == (
        "five",
        pytest.approx(alone.start + 10, abs=0.04),
        pytest.approx(alone.end + 10, abs=0.06),
    )


@pytest.mark.parametrize("hz", [(1000,), (770, 1336)])
@pytest.mark.parametrize("word", DIGITS)
def test_a_loud_beep_does_not_deafen(hz, word, clip, decoder):
    beep = np.sin(2 * np.pi * np.outer(np.arange(4800) / RATE, hz)).sum(axis=1).astype(np.float32)
    samples = np.concatenate(
        [at_level(beep, -6), at_level(clip(word), -25)]
    )  # examples start with 0.2 s of quiet
    assert decoder.decode(samples, RATE).text == word


@pytest.mark.parametrize("word", DIGITS)
def test_gain_changes_no_word(word, clip, decoder):
    for dbfs in (0, -55):
        assert decoder.decode(at_level(clip(word), dbfs), RATE).text == word


@pytest.mark.parametrize("word", DIGITS)
def test_heavy_clipping_changes_no_word(word, clip, decoder):
    result = decoder.decode(at_level(clip(word), 20).clip(-1, 1), RATE)
    assert result.hypotheses[0].text == word
    assert result.status == "ok" or word == "two"  # a known limit: clipped, this one is refused


def test_a_string_is_heard_after_one_30_db_louder(clip, decoder):
    samples = np.concatenate([clip("digit-string"), clip("digit-string") * np.float32(10**-1.5)])
    assert (
        decoder.with_grammar("digit-string").decode(samples, RATE).text.split()
        == ["four", "one", "five", "nine", "two"] * 2
    )
