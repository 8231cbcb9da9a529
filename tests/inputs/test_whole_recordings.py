"""No audio is lost: joined files, files with no header, and Kaldi's segments."""

import io
from pathlib import Path

import numpy as np
import pytest
import soundfile

from ebs_decoder import Decoder, decode_batch
from ebs_decoder.audio import Excerpt, load_audio
from ebs_decoder.corpus import Label, expand_inputs, read_corpus
from ebs_decoder.errors import AudioError, DataError

ID3 = b"ID3\3\0\0\0\0\1\0" + bytes(128)
CODINGS = [
    ("OGG", "VORBIS"),
    ("OGG", "OPUS"),
    ("MP3", None),
    ("FLAC", None),
    ("WAV", "PCM_16"),
    ("WAV", "ULAW"),
]
CODINGS += [(container, "PCM_16") for container in ("AIFF", "AU", "NIST", "CAF", "W64", "RF64")]


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tone(hertz, rate=16000, frames=None):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(frames or rate + 1) / rate)


def encoded(samples, container, subtype=None, rate=16000):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, subtype, format=container)
    return file.getvalue()


def pitches(source):
    """Of the middle of each second."""
    samples = load_audio(source).samples
    middles = [samples[start : start + 4000] for start in range(8000, len(samples) - 4000, 16000)]
    return [4 * int(np.abs(np.fft.rfft(middle)).argmax()) for middle in middles]


@pytest.mark.parametrize(("container", "subtype"), CODINGS)
def test_joined_files_are_all_read(write, container, subtype):
    data = b"".join(encoded(tone(hertz), container, subtype) for hertz in (300, 500, 700))
    assert pitches(write("joined", data)) == pitches(io.BytesIO(data)) == [300, 500, 700]


@pytest.mark.parametrize("bare", [(), (0,), (1,), (0, 1)])
@pytest.mark.parametrize("tagged", [False, True])
def test_joined_mp3s_with_tags_or_without_their_length(write, bare, tagged):
    files = [encoded(tone(hertz, 44100), "MP3", rate=44100) for hertz in (300, 500)]
    files = [data[data.index(b"\xff\xfb", 100) :] if n in bare else data for n, data in enumerate(files)]
    data = b"".join(ID3 + data + b"TAG" + bytes(125) if tagged else data for data in files)
    assert pitches(write("joined.mp3", data)) == [300, 500]


@pytest.mark.parametrize("second", ["OGG", "MP3", "FLAC", "WAV"])
@pytest.mark.parametrize("first", ["OGG", "MP3", "WAV"])
def test_joined_files_may_differ_in_format_but_not_in_rate(first, second):
    start = encoded(tone(300), first)
    assert pitches(io.BytesIO(start + encoded(tone(500), second))) == [300, 500]
    with pytest.raises(AudioError, match="differ in rate"):
        load_audio(io.BytesIO(start + encoded(tone(500), second, rate=8000)))


@pytest.mark.parametrize("bare", [(0,), (0, 1)])
def test_mp3s_of_two_rates_are_refused_without_their_lengths_too(bare):
    files = [encoded(tone(300, rate), "MP3", rate=rate) for rate in (44100, 48000)]
    files = [data[data.index(b"\xff\xfb", 100) :] if n in bare else data for n, data in enumerate(files)]
    with pytest.raises(AudioError, match="differ in rate"):
        load_audio(io.BytesIO(b"".join(files)))


@pytest.mark.parametrize(
    ("suffix", "subtype", "rate"),
    [
        ("ulaw", "ULAW", 8000),
        ("ALAW", "ALAW", 8000),
        ("sln", "PCM_16", 8000),
        ("sln16", "PCM_16", 16000),
        ("sln44", "PCM_16", 44100),
        ("gsm", "GSM610", 8000),
    ],
)
def test_asterisk_files(write, suffix, subtype, rate):
    # Silence in mu-law looks like the start of an MP3.
    samples = np.r_[np.zeros(rate // 10), tone(300, rate)]
    path = write(f"calls/a.{suffix}", encoded(samples, "RAW", subtype, rate))
    assert pitches(path) == [300]
    assert [entry.path for entry in expand_inputs([path.parent])] == [path]
    assert pitches(write(f"b.{suffix}", encoded(tone(500), "WAV"))) == [500]  # a header outranks the name


def test_a_folder_names_the_audio_that_cannot_be_read(write):
    for name in ("a.g729", "b.raw", "c.mp4", "notes.txt"):
        write(f"calls/{name}", bytes(range(256)))
    write("calls/d")
    *bad, good = expand_inputs(["calls"])
    assert (good.name, good.load().duration) == (str(Path("calls/d")), 1)
    for entry, cure in zip(bad, ("file convert", "ffmpeg -f s16le", "ffmpeg -i"), strict=True):
        with pytest.raises(AudioError, match=cure):
            entry.load()


@pytest.mark.parametrize(("container", "subtype"), [*CODINGS[:6], ("WAV", "GSM610")])
@pytest.mark.parametrize("copies", [1, 2])
def test_an_excerpt_is_that_part_of_the_whole(write, container, subtype, copies):
    sweep = 0.3 * np.sin(np.arange(4 * 16000) ** 2 / 4e5)
    path = write("long", copies * encoded(sweep, container, subtype))
    whole = load_audio(path).samples
    for start, end in ((0, 0.5), (2.5, 3.25), (3, None)):
        expected = whole[int(start * 16000) : end and int(end * 16000)]
        np.testing.assert_allclose(load_audio(Excerpt(path, start, end)).samples, expected, atol=0.01)


@pytest.fixture
def kaldi(write, examples):
    words = [load_audio(examples / f"{word}.wav").samples for word in ("six", "seven")]
    left = np.concatenate([np.pad(word, (0, 32000 - len(word))) for word in words])
    soundfile.write("call.wav", np.stack([left, np.roll(left, 32000)], axis=1), 16000)
    write("data/wav.scp", "call call.wav\n")
    write("data/segments", "a call 0 1.5 0\nb call 2.0 -1 0\nc call 0 1.5 1\n")
    write("data/text", "a six\nb  seven\nc seven\n")
    write("data/utt2spk", "a ann\nb ann\nc bob\n")
    return Path("data")


@pytest.mark.parametrize("name", ["data", "data/wav.scp"])
def test_each_segment_gets_a_result(kaldi, name):
    heard = [(result.audio, result.text, result.duration) for result in decode_batch(Decoder(), name)]
    assert heard == [("a", "six", 1.5), ("b", "seven", 2), ("c", "seven", 1.5)]


def test_a_kaldi_folder_is_a_corpus(kaldi, write):
    write("data/phones.ctm", "b 1 0.2 0.1 S_B\n")
    first, second, third = read_corpus(kaldi, labels=True, require_text=True)
    assert (first.name, first.start, first.end, first.phones) == ("a", 0, 1.5, None)
    assert (second.text, second.start, second.phones) == ("seven", 2, (Label("S", 0.2, 0.3),))
    assert (third.speaker, load_audio(third.source).duration) == ("bob", 1.5)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a call 1", "segments:1: expected"),
        ("a other 0 1", "no recording other"),
        ("a call 2 1", "cannot run from 2 s"),
        ("a call nan 1", "cannot run from nan"),
        ("a call 3 9 0", "a: call.wav: the recording ends before 9 s"),
        ("a call 8 -1 0", "ends before 8 s"),
    ],
)
def test_a_bad_segment_fails_alone(kaldi, write, line, cause):
    write("data/segments", f"{line}\nb call 2 4.2 0\n")
    bad, good = decode_batch(Decoder(), kaldi)
    assert cause in bad.error
    assert good.text == "seven"


def test_a_segment_with_no_transcript_is_not_taken_for_silence(kaldi, write):
    write("data/text", "a six\nb seven\n")
    with pytest.raises(DataError, match="no line for c"):
        read_corpus(kaldi)


def test_an_mp3_may_end_in_a_large_tag():
    data = encoded(tone(300, 44100), "MP3", rate=44100)
    tag = (
        b"APETAGEX"
        + (2000).to_bytes(4, "little")
        + (9032).to_bytes(4, "little")
        + b"\1\0\0\0\0\0\0\xa0"
        + bytes(8)
    )
    for start in (0, data.index(b"\xff\xfb", 100)):
        assert pitches(io.BytesIO(data[start:] + tag + bytes(9032))) == [300]
