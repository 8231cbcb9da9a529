"""Live PCM from a pipe, raw or behind a WAV header."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import soundfile

from ..audio.containers import START, WAV_START, after_tags, wav_samples
from ..audio.samples import check_channels, check_rate
from ..errors import AudioError
from .signals import uninterrupted

#: libsndfile's name, and the bytes a sample.
ENCODINGS = {
    "u8": ("PCM_U8", 1),
    "s16le": ("PCM_16", 2),
    "s24le": ("PCM_24", 3),
    "s32le": ("PCM_32", 4),
    "f32le": ("FLOAT", 4),
    "f64le": ("DOUBLE", 8),
    "alaw": ("ALAW", 1),
    "mulaw": ("ULAW", 1),
}
_SIGNATURE_BYTES = 48
_MAX_HELD_BYTES = 1 << 24
_READS_PER_SECOND = 10


class Layout(NamedTuple):
    rate: int = 16000
    encoding: str = "s16le"
    channels: int = 1


class PcmReader:
    """``asked`` holds the fields of `Layout` that the user gave. A header must agree with them."""

    def __init__(self, pipe: io.BufferedReader, asked: dict) -> None:
        self._pipe, self._held, self._left = pipe, b"", math.inf
        head = self._peek(0, _SIGNATURE_BYTES)
        if not head:
            raise AudioError("standard input ended before any audio came")
        if WAV_START.match(head):
            self.layout = self._read_header()
        elif START.match(head) or head.startswith(b"\x1aE\xdf\xa3") or head[4:8] == b"ftyp":
            raise AudioError("standard input is neither raw PCM nor WAV; for other formats use: ebs decode -")
        else:
            self.layout = Layout(**asked)
        for name, value in asked.items():
            if value != (stated := getattr(self.layout, name)):
                raise AudioError(f"the WAV header says {name} {stated}, not {value}; leave --{name} out")
        check_rate(self.layout.rate)
        check_channels(self.layout.channels, None)

    def __iter__(self) -> Iterator[np.ndarray]:
        """(frames, channels) chunks, each as soon as it arrives. WAV files may follow one another."""
        yield from self._samples()
        while not self._left:
            self._take(after_tags(self._peek, 0))
            if len(head := self._peek(0, 12)) < 12:
                return
            if not WAV_START.match(head):
                raise AudioError("standard input goes on past the length in its WAV header; send raw PCM")
            if self._read_header() != self.layout:
                raise AudioError("the WAV files on standard input differ in rate, encoding or channels")
            yield from self._samples()

    def _peek(self, position: int, count: int) -> bytes:
        if len(self._held) < position + count <= _MAX_HELD_BYTES:
            self._held += self._pipe.read(position + count - len(self._held))
        return self._held[position : position + count]

    def _take(self, count: int) -> bytes:
        taken, self._held = self._peek(0, count), self._held[count:]
        return taken

    def _samples(self) -> Iterator[np.ndarray]:
        rate, encoding, channels = self.layout
        subtype, width = ENCODINGS[encoding]
        frame = width * channels
        while self._left >= frame:
            if len(self._held) < frame:
                if not (arrived := self._pipe.read1(rate // _READS_PER_SECOND * frame)):
                    return
                self._held += arrived
            elif data := self._take(int(min(len(self._held), self._left)) // frame * frame):
                self._left -= len(data)
                with _in_memory(data) as file:
                    chunk, _ = soundfile.read(
                        file, dtype="float32", always_2d=True, samplerate=rate,
                        channels=channels, format="RAW", subtype=subtype, endian="LITTLE",
                    )  # fmt: skip
                yield chunk
        self._left -= len(self._take(int(self._left)))

    def _read_header(self) -> Layout:
        try:
            start, end = wav_samples(self._peek, 0)
            with _in_memory(self._take(start)) as file:
                header = soundfile.info(file)
        except (AudioError, soundfile.LibsndfileError):
            raise AudioError("the WAV header on standard input is truncated or damaged") from None
        self._left = end - start if end and end > start else math.inf  # a recorder may claim no samples
        for encoding, (subtype, _) in ENCODINGS.items():
            if subtype == header.subtype:
                return Layout(header.samplerate, encoding, header.channels)
        raise AudioError(f"cannot read {header.subtype_info} live; record 16-bit PCM")


@contextmanager
def _in_memory(data: bytes) -> Iterator[io.BytesIO]:
    """libsndfile reads it through callbacks, which would turn Ctrl-C into a failed read."""
    with uninterrupted():
        yield io.BytesIO(data)
