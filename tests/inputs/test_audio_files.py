"""Files and pipes: every format, and every way of being damaged."""

import io
import os
import threading
import tracemalloc

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from ebs_decoder.audio import load_audio
from ebs_decoder.errors import AudioError

FORMATS = [
    *(("WAV", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE")),
    *(("WAV", subtype) for subtype in ("ULAW", "ALAW", "IMA_ADPCM", "GSM610")),
    *((container, "PCM_16") for container in ("WAVEX", "FLAC", "NIST", "AIFF", "AU", "CAF", "W64", "RF64")),
    ("OGG", "VORBIS"),
    ("OGG", "OPUS"),
    ("MP3", "MPEG_LAYER_III"),
]


def chirp(seconds=1.0, rate=16000):
    time = np.arange(round(seconds * rate)) / rate
    return 0.5 * np.sin(np.pi * time / seconds) * np.sin(2 * np.pi * (200 * time + 300 * time**2 / seconds))


def encoded(samples, container="WAV", subtype="PCM_16", rate=16000):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=container)
    return file.getvalue()


class Pipe:
    def __init__(self, data):
        self.read = io.BytesIO(data).read


@pytest.fixture(params=["path", "pipe"])
def load(request, tmp_path):
    def load_bytes(data):
        if request.param == "pipe":
            return load_audio(Pipe(data))
        path = tmp_path / "clip.wav"
        path.write_bytes(data)
        audio = load_audio(path)
        assert path.read_bytes() == data
        return audio

    return load_bytes


def relative_error(samples, expected):
    return np.linalg.norm(samples[: len(expected)] - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize(("container", "subtype"), FORMATS)
def test_formats_are_known_by_content(load, container, subtype):
    audio = load(encoded(chirp(), container, subtype))
    assert audio.duration == pytest.approx(1.0, abs=0.03)
    assert relative_error(audio.samples, chirp()) < (1e-4 if subtype == "PCM_16" else 0.1)


@pytest.mark.parametrize(("container", "subtype"), FORMATS)
@pytest.mark.parametrize("kept", [0.6, 0.99])
def test_a_truncated_file_is_not_passed_off_as_whole(load, container, subtype, kept):
    data = encoded(chirp(3.0), container, subtype)
    with pytest.raises(AudioError, match="truncated"):
        load(data[: int(kept * len(data))])


def test_truncation_is_seen_behind_long_metadata(load):
    data = encoded(chirp())
    chunks = (b"JUNK" + (4).to_bytes(4, "little") + bytes(4)) * 500
    with pytest.raises(AudioError, match="truncated"):
        load(data[:36] + chunks + data[36:-1000])


@pytest.mark.parametrize("size", [0, 2048, 0xFFFFFFFF, 0x7FFFF000, 0x7FFFFFFF, 0x80000000])
def test_a_wav_that_was_written_to_a_pipe(load, size):
    data = bytearray(encoded(chirp()))
    data[4:8] = min(size + 36, 0xFFFFFFFF).to_bytes(4, "little")
    data[40:44] = size.to_bytes(4, "little")
    audio = load(bytes(data))
    assert audio.duration == 1.0
    assert relative_error(audio.samples, chirp()) < 1e-4


@pytest.mark.parametrize("frames", [0, 100])
def test_metadata_after_the_data_is_not_sound(load, frames):
    data = encoded(np.zeros(frames)) + b"JUNK" + (5000).to_bytes(4, "little") + bytes(5000)
    assert len(load(data).samples) == frames


def test_a_flac_that_was_written_to_a_pipe(load):
    data = bytearray(encoded(chirp(), "FLAC"))
    data[22:26] = bytes(4)  # the sample count
    assert load(bytes(data)).duration == 1.0


def test_an_ogg_cut_between_pages_is_truncated_too(load):
    data = encoded(chirp(4.0), "OGG", "OPUS")
    with pytest.raises(AudioError, match="truncated"):
        load(data[: data.rindex(b"OggS")])


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize("tagged", [False, True])
def test_an_mp3_that_does_not_state_its_length_is_read_to_its_end(load, channels, tagged):
    samples = np.zeros((6 * 44100, channels))
    samples[:44100] = np.random.default_rng(0).normal(0, 0.2, (44100, channels))
    data = encoded(samples, "MP3", "MPEG_LAYER_III", 44100)
    data = data[data.index(b"\xff\xfb", 100) :]  # without the Xing frame
    if tagged:
        data = b"ID3\3\0\0\0\0\1\0" + bytes(128) + data + b"TAG" + bytes(125)
    assert load(data).duration == pytest.approx(6, abs=0.1)


def test_an_mp3_whose_first_frame_contradicts_the_rest_is_damaged(load):
    data = encoded(chirp(rate=44100), "MP3", "MPEG_LAYER_III", 44100)
    data = bytearray(data[data.index(b"\xff\xfb", 100) :])
    data[3] = 0  # stereo
    with pytest.raises(AudioError, match="damaged"):
        load(bytes(data))


def test_mp3_has_no_glitch_between_blocks():
    data = encoded(chirp(10.0), "MP3", "MPEG_LAYER_III")
    expected, _ = soundfile.read(io.BytesIO(data))
    np.testing.assert_allclose(load_audio(Pipe(data)).samples, expected, atol=1e-5)


@pytest.mark.parametrize("frames", [0, 1])
def test_next_to_nothing_is_not_an_error(load, frames):
    assert len(load(encoded(np.zeros(frames))).samples) == frames


def test_opposite_phases_in_a_file(load):
    audio = load(encoded(np.outer(chirp(rate=44100), (1, -1)), rate=44100))
    assert relative_error(audio.samples, chirp()) < 1e-3


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"just some words\n" * 20, "not readable as audio.*ffmpeg"),
        (b"\0\0\0\x20ftypM4A " + bytes(100), "M4A.*ffmpeg"),
        (
            encoded(chirp(), "NIST").replace(b"-s3 pcm", b"-s26 pcm,embedded-shorten-v2.00"),
            "shorten.*sph2pipe",
        ),
        (encoded(np.array([0, np.nan]), subtype="FLOAT"), "NaN"),
        (encoded(np.zeros(10), rate=100), "sample rate of 100"),
    ],
    ids=["empty", "text", "m4a", "shorten", "nan", "rate"],
)
def test_errors_name_the_input_the_cause_and_the_cure(load, data, message):
    with pytest.raises(AudioError, match=rf"(clip\.wav|audio stream): .*{message}"):
        load(data)


def test_unusable_sources(tmp_path):
    for source, message in [
        (tmp_path / "absent.wav", "No such file"),
        (tmp_path, "directory"),
        ("a\0b", "null byte"),
        (io.StringIO("RIFF"), "'rb'"),
    ]:
        with pytest.raises(AudioError, match=message):
            load_audio(source)
    with pytest.raises(AudioError, match="16000 Hz, not 8000"):
        load_audio(Pipe(encoded(chirp())), 8000)


def test_a_file_past_the_limit_is_refused_from_its_header(load):
    data = bytearray(encoded(chirp(), "FLAC"))
    data[22:26] = (4 * 3600 * 16000 + 1).to_bytes(4, "big")
    with pytest.raises(AudioError, match="4 hours"):
        load(bytes(data))


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_path_may_be_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    writer = threading.Thread(target=(tmp_path / "fifo").write_bytes, args=[encoded(chirp())])
    writer.start()
    assert load_audio(tmp_path / "fifo").duration == 1.0
    writer.join()


def test_a_long_file_needs_little_more_memory_than_its_result(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.ones((180 * 48000, 2), np.int16), 48000)
    tracemalloc.start()
    audio = load_audio(tmp_path / "long.wav")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert audio.duration == 180
    assert peak < 1.2 * audio.samples.nbytes + 6e6


SEEDS = [encoded(chirp(0.1), *kind) for kind in FORMATS]


@settings(max_examples=200)
@given(
    st.sampled_from(range(len(SEEDS))),
    st.lists(st.tuples(st.integers(0, 130), st.integers(0, 255)), max_size=4),
    st.none() | st.integers(0, 200),
)
def test_damaged_headers_give_clean_samples_or_an_audio_error(seed, edits, length):
    data = bytearray(SEEDS[seed])
    for position, byte in edits:
        data[position] = byte
    try:
        audio = load_audio(Pipe(bytes(data[:length])))
    except AudioError as error:
        assert "\n" not in str(error)
    else:
        assert np.isfinite(audio.samples).all()
        assert len(audio.samples) == pytest.approx(16000 * audio.duration, abs=1)
