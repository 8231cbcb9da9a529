"""Two parties on two channels are never mixed, and one talker on two channels always is."""

from itertools import combinations

import numpy as np
import pytest
import soundfile
import soxr

from ebs_decoder import Decoder
from ebs_decoder.audio import load_audio
from ebs_decoder.errors import AudioError

WORDS = ("zero", "four", "six", "seven", "yes", "no")


@pytest.fixture(scope="module")
def said(examples):
    return {word: load_audio(examples / f"{word}.wav").samples for word in WORDS}


def stereo(left, right):
    length = max(len(left), len(right))
    return np.stack([np.pad(side, (0, length - len(side))) for side in (left, right)], axis=1)


def hiss(like, decibels):
    return np.random.default_rng(0).normal(0, like.std() * 10 ** (decibels / 20), like.shape)


def room(samples, seed):
    tail = np.random.default_rng(seed).normal(0, 0.03, 4000) * np.exp(-np.arange(4000) / 800)
    return np.convolve(samples, np.r_[1, tail])


TWO = {
    "at once": stereo,
    "in turn": lambda a, b: stereo(a, np.pad(b, (len(a), 0))),
    "one quieter": lambda a, b: stereo(a, 0.25 * b),
    "on a noisy line": lambda a, b: stereo(a, b) + hiss(stereo(a, b), -20),
    "with crosstalk": lambda a, b: stereo(a, b) + 0.03 * stereo(b, a),
}
ONE = {
    "delayed": lambda a: stereo(a, np.pad(a, (170, 0))),
    "much delayed": lambda a: stereo(a, np.pad(a, (2500, 0))),
    "inverted and quieter": lambda a: stereo(a, -0.2 * a),
    "with independent noise": lambda a: stereo(a, a) + hiss(stereo(a, a), -3),
    "at two microphones": lambda a: stereo(room(a, 1), room(a, 2)),
    "beside hiss": lambda a: stereo(a, hiss(a, -10)),
    "beside hum": lambda a: stereo(a, 0.02 * np.sign(np.sin(np.arange(len(a)) * 2 * np.pi * 100 / 16000))),
}


@pytest.mark.parametrize("kind", TWO)
def test_two_parties_are_refused(said, kind):
    for first, second in combinations(WORDS, 2):
        with pytest.raises(AudioError, match="--channel 0 or --channel 1"):
            load_audio(TWO[kind](said[first], said[second]), 16000)


@pytest.mark.parametrize("kind", ONE)
def test_one_talker_is_mixed(said, kind):
    for word in WORDS:
        samples = ONE[kind](said[word])
        assert len(load_audio(samples, 16000).samples) == len(samples)


@pytest.mark.parametrize("rate", [8000, 44100])
def test_either_party_of_a_file_can_be_chosen(said, tmp_path, rate):
    call = soxr.resample(np.pad(stereo(said["four"], said["seven"]), ((0, 0), (1, 0))), 16000, rate)
    soundfile.write(tmp_path / "call.wav", call, rate)
    with pytest.raises(AudioError, match=r"call\.wav: channels 1 and 2"):
        load_audio(tmp_path / "call.wav")
    chosen = load_audio(tmp_path / "call.wav", channel=2).samples
    assert np.corrcoef(chosen[:8000], said["seven"][:8000])[0, 1] > 0.9


@pytest.mark.parametrize("size", [160, 100_000])
def test_a_stream_gives_no_words_from_two_parties(said, size):
    def feed(samples):
        stream, samples = Decoder(threshold=0).stream(16000), np.pad(samples, ((0, 16000), (0, 0)))
        chunks = (samples[start : start + size] for start in range(0, len(samples), size))
        return next(stream.listen(chunks)).text

    assert feed(ONE["delayed"](said["seven"])) == "seven"
    with pytest.raises(AudioError, match="--channel"):
        feed(stereo(said["four"], said["seven"]))
