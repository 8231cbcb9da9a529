"""Arrays, rates, channels and streams, checked against a signal that is known at every instant."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ebs_decoder.audio import StreamResampler, load_audio, open_audio
from ebs_decoder.errors import AudioError


def burst(rate, seconds=0.5, at=0.25, hertz=(300, 1700, 3400)):
    time = np.arange(round(rate * seconds)) / rate - at
    return 0.2 * np.exp(-((time / 0.04) ** 2)) * sum(np.sin(2 * np.pi * f * time) for f in hertz)


CLEAN = burst(16000)


def assert_near(samples, expected, tolerance=1e-5):
    np.testing.assert_allclose(samples, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 44100, 48000, 96000.0, np.int32(32000)])
def test_every_rate_gives_the_same_aligned_signal(rate):
    audio = load_audio(burst(rate, 1.0), rate)
    assert (audio.duration, audio.sample_rate) == (1.0, rate)
    assert_near(audio.samples, burst(16000, 1.0), 1e-4)


def test_sound_above_8_khz_does_not_fold_down():
    assert np.abs(load_audio(burst(44100, hertz=(8400, 12000)), 44100).samples).max() < 1e-5


def test_the_clock_does_not_drift():
    samples = np.zeros(302 * 22050, np.float32)
    for second in (1, 301):
        samples[second * 22050 : (second + 1) * 22050] = burst(22050, 1.0)
    result = load_audio(samples, 22050).samples
    assert len(result) == 302 * 16000
    assert result.flags.writeable
    assert_near(result[301 * 16000 :][:8000], CLEAN, 1e-4)


@pytest.mark.parametrize(
    ("samples", "tolerance"),
    [
        (CLEAN.astype("float16"), 1e-3),
        (CLEAN.astype(">f4"), 1e-6),
        (CLEAN.astype("float32"), 1e-6),
        (np.repeat(CLEAN, 2).astype("float32")[::2], 1e-6),
        ((CLEAN * 128).round().astype("int8"), 5e-3),
        ((CLEAN * 128 + 128).round().astype("uint8"), 5e-3),
        ((CLEAN * 2**15).astype("int16"), 1e-4),
        ((CLEAN * 2**15 + 2**15).astype("uint16"), 1e-4),
        ((CLEAN * 2**15).astype("int32"), 1e-4),
        ((CLEAN * 2**31).astype("int32"), 1e-6),
        ((CLEAN * 2**15).astype("int64"), 1e-4),
        (CLEAN[:, None], 1e-6),
        (CLEAN[None, :], 1e-6),
    ],
)
def test_any_array_becomes_a_private_float32_copy(samples, tolerance):
    samples = samples.view()
    samples.flags.writeable = False
    result = load_audio(samples, 16000).samples
    assert_near(result, CLEAN, tolerance)
    assert result.dtype == np.float32
    assert result.flags.c_contiguous and result.flags.writeable
    assert not np.shares_memory(result, samples)


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 1, -1, 0), (1.5, -0.5)])
@pytest.mark.parametrize("transpose", [False, True])
def test_silent_and_opposed_channels_lose_nothing(gains, transpose):
    samples = np.outer(CLEAN, gains)
    assert_near(load_audio(samples.T if transpose else samples, 16000).samples, CLEAN)


def test_a_shared_offset_does_not_hide_opposite_phases():
    assert_near(load_audio(np.outer(CLEAN, (1, -1)) + 0.3, 16000).samples, CLEAN)


@pytest.mark.parametrize("rate", [8000, 44100])
def test_an_offset_does_not_ring_at_the_edges(rate):
    assert_near(load_audio(burst(rate) + 0.3, rate).samples, CLEAN + 0.3, 1e-4)
    for level in (0.0, 0.3):
        assert set(load_audio(np.full(rate, level), rate).samples) == {np.float32(level)}


@pytest.mark.parametrize("shape", [(0,), (1,), (0, 2), (2, 0), (1, 1)])
@pytest.mark.parametrize("rate", [8000, 16000, 48000])
def test_next_to_nothing_is_not_an_error(shape, rate):
    audio = load_audio(np.ones(shape), rate)
    assert audio.duration == np.prod(shape) / rate
    assert len(audio.samples) <= 2


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        (CLEAN, None, "pass sample_rate"),
        (CLEAN, 16, "whole number of Hz"),
        (CLEAN, 16000.5, "whole number of Hz"),
        (CLEAN, "16000", "whole number of Hz"),
        (CLEAN, float("nan"), "whole number of Hz"),
        (np.append(CLEAN, np.nan), 16000, "NaN"),
        (np.append(CLEAN, -np.inf), 8000, "infinite"),
        (CLEAN * 1e300, 16000, "huge"),
        (CLEAN + 0j, 16000, "complex"),
        (np.zeros((2, 2, 2)), 16000, "shape"),
        (np.zeros((100, 200)), 16000, "100 channels"),
        ([[1, 2], [3]], 16000, "cannot make an array"),
        (None, 16000, "integers or floats"),
        (b"\0\0", 16000, "frombuffer"),
        (np.broadcast_to(np.float32(0), 4 * 3600 * 8000 + 1), 8000, "4 hours"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arrays_are_refused(samples, rate, message):
    with pytest.raises(AudioError, match=message):
        load_audio(samples, rate)


@pytest.mark.parametrize("channel", [-1, 2, "left"])
def test_a_missing_channel_is_refused(channel):
    with pytest.raises(AudioError, match="has 2, numbered from 0"):
        load_audio(np.zeros((100, 2)), 16000, channel=channel)


@pytest.mark.parametrize("frames", [2**17 - 1, 2**17, 2**18 + 1])
def test_blocks_join_up_to_the_whole(frames):
    samples = np.random.default_rng(0).normal(size=frames)
    whole = load_audio(samples, 8000)
    assert len(whole.samples) == 2 * frames
    with open_audio(samples, 8000) as blocks:
        np.testing.assert_array_equal(np.concatenate(list(blocks)), whole.samples)
        assert blocks.duration == whole.duration


def test_loaded_audio_pickles_and_passes_through():
    audio = pickle.loads(pickle.dumps(load_audio(burst(8000), 8000)))
    assert load_audio(audio) is audio
    with open_audio(audio) as blocks:
        np.testing.assert_array_equal(np.concatenate(list(blocks)), audio.samples)
        assert (blocks.sample_rate, blocks.duration) == (8000, 0.5)


def streamed(stream, samples, cuts):
    return np.concatenate(
        [*(stream.feed(chunk) for chunk in np.split(samples, sorted(cuts))), stream.flush()]
    )


@settings(max_examples=60)
@given(st.sampled_from([8000, 11025, 16000, 44100]), st.lists(st.integers(0, 9000), max_size=30))
def test_a_stream_equals_the_whole_recording_however_it_is_cut(rate, cuts):
    samples = np.random.default_rng(0).integers(-9000, 20000, 9000).astype(np.int16)
    expected = load_audio(samples, rate).samples
    stream = StreamResampler(rate)
    for _ in range(2):
        np.testing.assert_array_equal(streamed(stream, samples, cuts), expected)


@settings(max_examples=20)
@given(st.lists(st.integers(0, 4000), max_size=30))
def test_a_stereo_stream_does_not_depend_on_its_cuts(cuts):
    samples = np.outer(burst(8000), (1, -1)) + np.random.default_rng(0).normal(0, 1e-4, (4000, 2))
    result = streamed(StreamResampler(8000), samples, cuts)
    np.testing.assert_array_equal(result, streamed(StreamResampler(8000), samples, []))
    assert_near(result, CLEAN, 0.01)


@pytest.mark.parametrize(("rate", "limit"), [(8000, 0.02), (16000, 0.02), (44100, 0.07)])
def test_a_stream_holds_little_back(rate, limit):
    stream, chunk = StreamResampler(rate), np.zeros(rate // 100)
    produced = np.cumsum([len(stream.feed(chunk)) for _ in range(300)])
    assert (np.arange(1, 301) / 100 - produced / 16000).max() <= limit


def test_a_stream_survives_bad_chunks_and_a_reused_buffer():
    stream, buffer, pieces = StreamResampler(16000), np.empty(100, np.float32), []
    for chunk in np.split(CLEAN, 80):
        buffer[:] = chunk
        pieces.append(stream.feed(buffer))
        with pytest.raises(AudioError, match="NaN"):
            stream.feed([np.nan])
        with pytest.raises(AudioError, match="from 1 to 2 channels"):
            stream.feed(np.zeros((10, 2)))
    assert_near(np.concatenate([*pieces, stream.flush()]), CLEAN)


def test_a_view_of_bytes_is_not_taken_for_eight_bit_samples():
    with pytest.raises(AudioError, match="bytes are not samples"):
        load_audio(memoryview(bytes(3200)), 16000)
