"""Live PCM from a pipe, raw or behind a WAV header."""

import io
import math
import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import soundfile

from ..audio.samples import check_channels, check_rate
from ..errors import AudioError

#: libsndfile's name, the bytes a sample, and WAV's format tag.
ENCODINGS = {
    "u8": ("PCM_U8", 1, 1),
    "s16le": ("PCM_16", 2, 1),
    "s24le": ("PCM_24", 3, 1),
    "s32le": ("PCM_32", 4, 1),
    "f32le": ("FLOAT", 4, 3),
    "f64le": ("DOUBLE", 8, 3),
    "alaw": ("ALAW", 1, 6),
    "mulaw": ("ULAW", 1, 7),
}
_EXTENSIBLE = 0xFFFE
_OTHER_CONTAINERS = (
    b"fLaC",
    b"OggS",
    b"ID3\3",
    b"ID3\4",
    b"FORM",
    b"NIST",
    b".snd",
    b"caff",
    b"RIFX",
    b"riff",
    b"\x1aE\xdf\xa3",
)
_MP3_TAG_END = 40  # without ID3, an MP3's first bytes could be samples, but its encoder signs it here
_MAX_HEADER_BYTES = 1 << 20
_ID3V1_BYTES = 128
_ENDLESS = 0x7F000000  # recorders that write to a pipe claim about 2 or 4 GiB, or nothing at all
_READS_PER_SECOND = 10


class Layout(NamedTuple):
    rate: int = 16000
    encoding: str = "s16le"
    channels: int = 1


class PcmReader:
    """``asked`` holds the fields of `Layout` that the user gave. A header must agree with them."""

    def __init__(self, pipe: io.BufferedReader, asked: dict) -> None:
        self._pipe, self._left = pipe, math.inf
        self._held = pipe.read(12)
        if not self._held:
            raise AudioError("standard input ended before any audio came")
        if _is_wav(self._held):
            self._held, self.layout = b"", self._read_header()
        else:
            self._held += pipe.read(_MP3_TAG_END - len(self._held))
            if _is_other_container(self._held):
                raise AudioError(
                    "standard input is neither raw PCM nor WAV; for other formats use: ebs decode -"
                )
            self.layout = Layout(**asked)
        for name, value in asked.items():
            if value != (stated := getattr(self.layout, name)):
                raise AudioError(f"the WAV header says {name} {stated}, not {value}; leave --{name} out")
        check_rate(self.layout.rate)
        check_channels(self.layout.channels, None)

    def __iter__(self) -> Iterator[np.ndarray]:
        """(frames, channels) chunks, each as soon as it arrives. WAV files may follow one another."""
        yield from self._samples()
        while not self._left and self._skip_to_next_wav():
            if self._read_header() != self.layout:
                raise AudioError("the WAV files on standard input differ in rate, encoding or channels")
            yield from self._samples()

    def _skip_to_next_wav(self) -> bool:
        """Pass over the tags after a file's samples. False at the end of the input."""
        self._held = b""
        while name := self._read_chunk_name():
            if name.startswith(b"TAG"):
                self._pipe.read(_ID3V1_BYTES - len(name))
            elif name.startswith(b"ID3"):
                self._skip(sum(byte << 7 * place for place, byte in enumerate(self._pipe.read(6)[:1:-1])))
            elif not re.fullmatch(rb"[\w ]{4}", name):
                raise AudioError("standard input goes on past the length in its WAV header; send raw PCM")
            elif name in (b"RIFF", b"RF64"):
                return _is_wav(name + self._pipe.read(8))
            else:
                self._skip(int.from_bytes(self._pipe.read(4), "little"))
        return False

    def _read_chunk_name(self) -> bytes:
        """A chunk of odd size is padded with a zero, by most writers."""
        name = self._pipe.read(4)
        name = name[1:] + self._pipe.read(1) if name.startswith(b"\0") else name
        return name if len(name) == 4 else b""

    def _skip(self, count: int) -> None:
        while count and (data := self._pipe.read(min(count, _MAX_HEADER_BYTES))):
            count -= len(data)

    def _samples(self) -> Iterator[np.ndarray]:
        rate, encoding, channels = self.layout
        subtype, width, _ = ENCODINGS[encoding]
        frame = width * channels
        while data := self._pipe.read1(int(min(rate // _READS_PER_SECOND * frame, self._left))):
            self._left -= len(data)
            data = self._held + data
            whole = len(data) - len(data) % frame
            self._held = data[whole:]
            if whole:
                yield soundfile.read(
                    io.BytesIO(data[:whole]), dtype="float32", always_2d=True, samplerate=rate,
                    channels=channels, format="RAW", subtype=subtype, endian="LITTLE",
                )[0]  # fmt: skip

    def _read_header(self) -> Layout:
        layout, budget = None, _MAX_HEADER_BYTES
        while len(head := self._pipe.read(8)) == 8:
            name, size = struct.unpack("<4sI", head)
            if name == b"data" and layout:
                self._left = size if 0 < size < _ENDLESS else math.inf
                return layout
            if (budget := budget - size - 8) < 0:
                break
            body = self._pipe.read(size + size % 2)
            if name == b"fmt " and len(body) >= 16:
                layout = _layout(body)
        raise AudioError("the WAV header on standard input is truncated or damaged")


def _is_wav(start: bytes) -> bool:
    return start[:4] in (b"RIFF", b"RF64") and start[8:12] == b"WAVE"


def _is_other_container(start: bytes) -> bool:
    is_mp3 = start[0] == 0xFF and (b"Xing" in start or b"Info" in start)
    return is_mp3 or start.startswith(_OTHER_CONTAINERS) or start[4:8] == b"ftyp"


def _layout(fmt: bytes) -> Layout:
    tag, channels, rate, _, frame, bits = struct.unpack_from("<HHIIHH", fmt)
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(fmt[24:26], "little")
    for encoding, (_, width, own_tag) in ENCODINGS.items():
        if (own_tag, width * channels, 8 * width) == (tag, frame, bits):
            return Layout(rate, encoding, channels)
    raise AudioError(f"cannot follow WAV format {tag} with {bits}-bit samples live; record 16-bit PCM")
