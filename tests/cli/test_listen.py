import io
import signal
import struct
import sys

import numpy as np
import pytest
import soundfile
import soxr

from ebs_decoder.cli.listen import Encoding
from ebs_decoder.cli.pcm import ENCODINGS


@pytest.fixture(scope="module")
def speech_at(examples):
    def make(rate):
        (zero, own), (seven, _) = (soundfile.read(examples / name) for name in ("zero.wav", "seven.wav"))
        return 0.9 * soxr.resample(np.concatenate([zero, np.zeros(own), seven]), own, rate)

    return make


def encoded(samples, rate, format, subtype):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, subtype, format=format)
    return buffer.getvalue()


def heard(run):
    assert (run.code, run.err) == (0, "")
    return [line.split("\t")[0] for line in run.out.splitlines()]


class Trickle(io.RawIOBase):
    """A pipe that hands over a few bytes at a time, so that samples and headers are cut in two."""

    def __init__(self, data, size):
        self.data, self.size = io.BytesIO(data), size

    def readable(self):
        return True

    def readinto(self, buffer):
        return self.data.readinto(memoryview(buffer)[: self.size])


@pytest.mark.parametrize("encoding", list(Encoding))
def test_raw_pcm(ebs, speech_at, encoding):
    data = encoded(speech_at(22050), 22050, "RAW", ENCODINGS[encoding][0])
    assert heard(ebs("listen", "--rate", 22050, "--encoding", encoding, stdin=data)) == ["zero", "seven"]


@pytest.mark.parametrize("claimed", [0, 0x80000000, 0xFFFFFFFF])
def test_the_header_of_plain_arecord_is_followed(ebs, speech_at, claimed):
    header = struct.pack(
        "<4sI8sIHHIIHH4sI", b"RIFF", 36, b"WAVEfmt ", 16, 1, 1, 8000, 8000, 1, 8, b"data", claimed
    )
    data = header + encoded(speech_at(8000), 8000, "RAW", "PCM_U8")
    assert heard(ebs("listen", stdin=data)) == ["zero", "seven"]


def test_results_do_not_depend_on_how_the_bytes_arrive(ebs, speech_at):
    mono = speech_at(16000)
    data = encoded(np.stack([0 * mono, mono], 1), 16000, "WAVEX", "PCM_24")
    whole = ebs("listen", "-f", "json", stdin=data)
    assert [record["text"] for record in whole.records] == ["zero", "seven"]
    assert whole.records[1]["hypotheses"][0]["words"][0]["start"] > 2
    assert ebs("listen", "-f", "json", stdin=Trickle(data, 1001)) == whole


@pytest.mark.parametrize(
    "tags",
    [b"", b"\0", b"\0LIST\5\0\0\0INFO!\0", b"TAG" + bytes(125), b"ID3\4\0\0\0\0\1\2" + bytes(130)],
)
def test_wav_files_may_follow_one_another(ebs, speech_at, tags):
    data = encoded(np.pad(speech_at(16000), (0, 8000)), 16000, "WAV", "PCM_16") + tags
    assert heard(ebs("listen", stdin=2 * data)) == 2 * ["zero", "seven"]


@pytest.mark.parametrize(("format", "cause"), [("RAW", "past the length"), ("WAV", "differ in rate")])
def test_sound_that_cannot_follow_a_wav_file_is_not_dropped_in_silence(ebs, speech_at, format, cause):
    data = encoded(speech_at(16000), 16000, "WAV", "PCM_16") + encoded(
        speech_at(8000), 8000, format, "PCM_16"
    )
    code, out, err = ebs("listen", stdin=data)
    assert (code, [line.split("\t")[0] for line in out.splitlines()]) == (1, ["zero", "seven"])
    assert cause in err


def test_unusable_input_is_named(ebs, speech_at):
    samples = speech_at(8000)
    wav = encoded(samples, 8000, "WAV", "PCM_16")
    for data, options, cause in (
        (b"", (), "before any audio"),
        (wav[:30], (), "truncated"),
        (wav, ("--rate", 16000), "header says rate 8000"),
        (encoded(samples, 8000, "FLAC", "PCM_16"), (), "ebs decode -"),
        (encoded(samples, 8000, "MP3", None), (), "ebs decode -"),
        (encoded(samples, 8000, "WAV", "IMA_ADPCM"), (), "16-bit PCM"),
        (bytes(1000), ("--rate", 0), "rate"),
    ):
        code, out, err = ebs("listen", *options, stdin=data)
        assert (code, out, err.count("\n")) == (1, "", 1)
        assert cause in err


def test_the_controls_of_a_dialogue(ebs, speech_at):
    data = encoded(np.pad(speech_at(16000), (40000, 0)), 16000, "RAW", "PCM_16")
    options = "listen", "-g", "digit-string", "--end-pause", 2, "--timeout", 2, "--events"
    assert heard(ebs(*options, stdin=data)) == ["(no_speech)", "(speech_start)", "zero seven"]
    waited, event, result = ebs(*options, "-f", "json", stdin=data).records
    assert (waited["start"], waited["end"], event["event"]) == (0, 2, "speech_start")
    assert event["start"] == pytest.approx(result["start"], abs=0.15)


def test_spotting(ebs, examples):
    options, data = ("listen", "--spot", "-w", "stone bridge"), (examples / "sentence.wav").read_bytes()
    assert heard(ebs(*options, stdin=data)) == ["stone bridge"]
    [record] = ebs(*options, "-f", "json", stdin=data).records
    assert 1 < record["start"] < record["end"]
    code, _, err = ebs(*options, "--timeout", 3, stdin=data)
    assert (code, "--timeout" in err) == (2, True)


@pytest.mark.parametrize("callback", ["vio_get_filelen", "vio_read"])
@pytest.mark.parametrize("format", ["RAW", "WAV"])
def test_ctrl_c_is_not_lost_in_a_callback_of_libsndfile(ebs, speech_at, format, callback):
    def interrupt(frame, *_):
        if frame.f_code.co_name == callback:
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)

    data = encoded(speech_at(16000), 16000, format, "PCM_16")
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.setprofile(interrupt)
    try:
        assert ebs("listen", stdin=data) == (130, "", "")
    finally:
        sys.setprofile(None)
        signal.signal(signal.SIGINT, handler)
