"""Any ordinary recording of "seven" gives the clean file's word, at the clean file's time."""

import numpy as np
import pytest
import soundfile
import soxr

from ebs_decoder import Decoder

RATE = 16000


@pytest.fixture(scope="module")
def clean(decoder, clip):
    return decoder.decode(clip("seven"), RATE).hypotheses[0].words[0]


def assert_seven(result, clean, shift=0.0, within=0.03):
    assert result.text == "seven"
    (word,) = result.hypotheses[0].words
    assert (word.start - shift, word.end - shift) == pytest.approx(
        (clean.start, clean.end), abs=within + 1e-6
    )


@pytest.mark.parametrize("rates", [[8000], [11025], [22050], [44100], [48000], [8000, 48000]])
def test_sample_rates(decoder, clip, clean, rates, tmp_path):
    samples = clip("seven")
    for before, after in zip([RATE, *rates], rates, strict=False):
        samples = soxr.resample(samples, before, after)
    soundfile.write(tmp_path / "a.wav", samples, rates[-1])
    assert_seven(decoder.decode(tmp_path / "a.wav"), clean)


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *(("WAV", subtype) for subtype in ("PCM_U8", "PCM_24", "PCM_32", "FLOAT", "ULAW")),
        *(("WAVEX", None), ("FLAC", None), ("OGG", None), ("MP3", None), ("NIST", None)),
    ],
)
def test_encodings(decoder, clip, clean, container, subtype, tmp_path):
    soundfile.write(tmp_path / "a.wav", clip("seven"), RATE, subtype, format=container)
    assert_seven(decoder.decode(tmp_path / "a.wav"), clean, within=0.05)


CHANGES = {
    "int16": lambda x: (x * 32767).astype(np.int16),
    "floats on the scale of int16": lambda x: x * 32767,
    "40 dB quieter": lambda x: (x * 327.67).round().astype(np.int16),
    "80 dB quieter": lambda x: x * 1e-4,
    "DC offset": lambda x: x / 2 + 0.4,
    "clipped": lambda x: np.clip(x * 6, -1, 1),
    "one silent channel": lambda x: np.stack([0 * x, x], axis=1),
    "opposite phases": lambda x: np.stack([x, -x], axis=1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_levels_and_channels(decoder, clip, clean, change):
    assert_seven(decoder.decode(CHANGES[change](clip("seven")), RATE), clean, within=0.05)


def test_digital_zeros_and_no_silence_at_all(decoder, clip, clean):
    assert_seven(decoder.decode(np.pad(clip("seven"), 5 * RATE), RATE), clean, shift=5)
    bare = clip("seven")[round(clean.start * RATE) : round(clean.end * RATE)]
    assert_seven(decoder.decode(bare, RATE), clean, shift=-clean.start, within=0.05)


def test_a_channel_can_be_chosen(decoder, clip):
    stereo = np.stack([np.pad(clip(name), (0, 2 * RATE))[: 2 * RATE] for name in ("two", "six")], axis=1)
    assert [decoder.decode(stereo, RATE, channel=channel).text for channel in (0, 1)] == ["two", "six"]


def test_the_clock_does_not_drift(clip):
    seven, samples = soxr.resample(clip("seven"), RATE, 22050), np.zeros(304 * 22050, np.float32)
    for second in (1, 301):
        samples[second * 22050 :][: len(seven)] = seven
    first, second = Decoder("digit-string").decode(samples, 22050).hypotheses[0].words
    assert (first.word, second.word) == ("seven", "seven")
    assert second.start - first.start == pytest.approx(300, abs=0.02)


def test_a_long_recording_gives_the_words_of_its_pieces(clip):
    random = np.random.default_rng(0)
    gaps = [
        np.zeros(7 * RATE),
        random.normal(0, 0.3, 5 * RATE),
        np.zeros(0),
        random.normal(0, 0.002, 9 * RATE),
    ]
    samples = np.concatenate([part for gap in gaps * 3 for part in (clip("digit-string"), gap)])
    assert (
        Decoder("digit-string").decode(samples, RATE).text.split()
        == ["four", "one", "five", "nine", "two"] * 12
    )


def test_scores_kept_at_half_precision_give_the_same_result(clip, monkeypatch):
    decoder, samples = Decoder("digit-string"), np.tile(clip("digit-string"), 25)
    exact = decoder.decode(samples, RATE, n_best=2).hypotheses[0]
    monkeypatch.setattr("ebs_decoder.decoding.inventory._MOST_FLOAT32_SCORES", 0)
    result = decoder.decode(samples, RATE, n_best=2)
    rounded = result.hypotheses[0]
    assert (rounded.text, len(result.hypotheses), len(rounded.landmarks)) == (
        exact.text,
        2,
        len(exact.landmarks),
    )
    assert rounded.score != exact.score
    assert (rounded.score, rounded.confidence) == pytest.approx((exact.score, exact.confidence), rel=1e-3)
