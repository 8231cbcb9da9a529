"""Reading sound files, and catching the damage that libsndfile passes over in silence."""

import os
import re
import stat
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

import numpy as np
import soundfile

from .._base.files import StrPath
from ..errors import AudioError
from .samples import Samples, check_channels, check_length, check_rate, to_float

#: The last few cannot be read, and are listed so that they fail by name and are not passed over.
AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".sph", ".nist", ".aif", ".aiff", ".aifc"),
    *(".au", ".snd", ".caf", ".w64", ".rf64", ".m4a", ".aac", ".wma", ".amr", ".webm"),
)
MAX_PIPED_BYTES = 4 << 30
_HEAD_BYTES = 4096
_MAX_WAV_CHUNKS = 1000
_STRAY_BYTES = 1024  # up to this much after a WAV's data is padding, not sound
_UNKNOWN_FRAMES = 1 << 62
_CONVERT = "convert it with: ffmpeg -i INPUT OUTPUT.wav"
_TRUNCATED = f"the file is truncated or damaged; fetch it again or, to keep what is left, {_CONVERT}"
_UNSUPPORTED = (
    (rb"NIST_1A.*shorten", "shorten-compressed SPHERE is not supported; unpack it with: sph2pipe -f wav"),
    (rb"....ftyp", f"M4A and MP4 are not supported; {_CONVERT}"),
    (rb"\x1aE\xdf\xa3", f"WebM and Matroska are not supported; {_CONVERT}"),
    (
        rb"RIFF|RF64|FORM|caff|fLaC|OggS|NIST_1A",
        f"the file is truncated, damaged or in an unusual coding; {_CONVERT}",
    ),
    (rb"\Z", "the input is empty (0 bytes); record or fetch it again"),
)
_SHORT_DATA = re.compile(
    r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.MULTILINE
)


class _Forward(soundfile.SoundFile):
    """soundfile seeks after every read, which garbles MP3 and fails on FLAC of unknown length."""

    def seekable(self) -> bool:
        return False


class FileFrames:
    """An open recording that can be read more than once. ``stack`` closes it.

    ``stated_frames`` is the length that the header gives, or 0 where it gives none.
    """

    def __init__(self, source: StrPath | IO[bytes], stack: ExitStack) -> None:
        self._stack = stack
        try:
            self._file = self._rewindable(source)
            self._size = os.fstat(self._file.fileno()).st_size
            self._head = self._read_at(0, _HEAD_BYTES)
            if self._head[:4] == b"RIFF":
                self._check_wav_size()
        except (OSError, ValueError) as cause:  # the latter for a closed file or an impossible name
            raise AudioError(getattr(cause, "strerror", None) or f"cannot be read ({cause})") from None
        sound = self._open()
        self.rate = check_rate(sound.samplerate)
        self.channels: int = sound.channels
        check_channels(self.channels, None)
        # Without a Xing or Info frame, libsndfile guesses an MP3's length from its size, and stops there.
        self._guessed = sound.format == "MP3" and not re.search(
            rb"Xing|Info", self._read_at(self._id3_size(), 64)
        )
        self._unread = None if self._guessed else sound
        self.stated_frames = 0 if self._guessed or sound.frames >= _UNKNOWN_FRAMES else sound.frames
        check_length(self.stated_frames, self.rate)
        if self._is_cut_short(sound):
            raise AudioError(_TRUNCATED)

    def blocks(self, size: int) -> Iterator[Samples]:
        """(frames, channels) blocks from the start. The last is shorter than ``size``, and may be empty."""
        sound, self._unread = self._unread or self._open(self._guessed), None
        if (sound.samplerate, sound.channels) != (self.rate, self.channels):
            raise AudioError(_TRUNCATED)
        frames = 0
        while True:
            try:
                block = sound.read(out=np.empty((size, self.channels), np.float32))
            except soundfile.LibsndfileError:
                raise AudioError(_TRUNCATED) from None
            frames += len(block)
            check_length(frames, self.rate)
            if len(block) < size and frames < self.stated_frames:
                raise AudioError(_TRUNCATED)
            yield to_float(block)
            if len(block) < size:
                return

    def _rewindable(self, source: StrPath | IO[bytes]) -> IO[bytes]:
        if not isinstance(source, str | os.PathLike):
            return self._copy(source)
        file = self._stack.enter_context(open(source, "rb", buffering=0))  # noqa: SIM115
        return file if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else self._copy(file)

    def _copy(self, stream: IO[bytes]) -> IO[bytes]:
        copy = self._stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        if isinstance(stream.read(0), str):
            raise AudioError("the file is open as text; open it with 'rb', or pass sys.stdin.buffer")
        while data := stream.read(1 << 20):
            while data:  # an unbuffered write may be partial, as on a full disk
                data = data[copy.write(data) :]
            if copy.tell() > MAX_PIPED_BYTES:
                raise AudioError(f"piped input is limited to {MAX_PIPED_BYTES >> 30} GiB; save it as a file")
        return copy

    def _read_at(self, position: int, size: int) -> bytes:
        here = self._file.tell()
        self._file.seek(position)
        data = self._file.read(size)
        self._file.seek(here)
        return data

    def _check_wav_size(self) -> None:
        """A writer that could not seek back leaves a data size of 0 or too little; libsndfile believes it."""
        position = 12
        for _ in range(_MAX_WAV_CHUNKS):
            name, size = self._wav_chunk(position)
            following = position + 8 + size + size % 2
            if name in (b"data", b""):
                break
            position = following
        if name != b"data" or _is_placeholder(size):
            return
        if position + 8 + size > self._size:
            raise AudioError(_TRUNCATED)
        name, length = self._wav_chunk(following)
        is_chunk = re.fullmatch(rb"[\w ]{4}", name) and following + length < self._size
        if is_chunk or name.startswith(b"ID3") or self._size - following <= (_STRAY_BYTES if size else 0):
            return
        self._file.seek(0)
        self._file = self._copy(self._file)
        for field in (4, position + 4):
            self._file.seek(field)
            self._file.write(b"\xff\xff\xff\xff")

    def _wav_chunk(self, position: int) -> tuple[bytes, int]:
        header = self._read_at(position, 8)
        return header[:4], int.from_bytes(header[4:], "little")

    def _open(self, piped: bool = False) -> _Forward:
        self._file.seek(0)
        descriptor = self._stack.enter_context(self._as_pipe()) if piped else self._file.fileno()
        try:
            # libsndfile closes a descriptor that it fails to open, so it gets its own.
            sound = _Forward(os.dup(descriptor), "r")
        except soundfile.LibsndfileError as cause:
            for signature, problem in _UNSUPPORTED:
                if re.match(signature, self._head, re.DOTALL):
                    raise AudioError(problem) from None
            raise AudioError(
                f"not readable as audio ({cause.error_string.rstrip('.')}); if it is a recording, {_CONVERT}"
            ) from None
        self._stack.callback(sound.close)
        return sound

    def _id3_size(self) -> int:
        if self._head[:3] != b"ID3":
            return 0
        return 10 + sum((byte & 0x7F) << (21 - 7 * i) for i, byte in enumerate(self._head[6:10]))

    @contextmanager
    def _as_pipe(self) -> Iterator[int]:
        """A descriptor that serves the MP3 frames and has no length to guess from."""
        reader, writer = os.pipe()
        abandoned = threading.Event()

        def serve() -> None:
            self._file.seek(self._id3_size())
            with open(writer, "wb") as pipe:
                while not abandoned.is_set() and (data := self._file.read(1 << 16)):
                    pipe.write(data)

        threading.Thread(target=serve, daemon=True).start()
        try:
            yield reader
        finally:
            abandoned.set()
            with open(reader, "rb") as pipe:
                pipe.read()  # lets the thread end without a broken pipe

    def _is_cut_short(self, sound: _Forward) -> bool:
        if sound.format == "NIST":
            count = re.search(rb"sample_count -i (\d{1,18})", self._head)
            return count is not None and int(count[1]) > sound.frames * sound.channels
        if sound.format == "OGG":
            return not self._ogg_is_closed()
        sizes = _SHORT_DATA.search(sound.extra_info)
        return sizes is not None and int(sizes[1]) > int(sizes[2]) + 1 and not _is_placeholder(int(sizes[1]))

    def _ogg_is_closed(self) -> bool:
        """Whether the file ends with a whole page that carries the end-of-stream flag."""
        tail = self._read_at(max(self._size - (1 << 17), 0), 1 << 17)
        page = tail[max(tail.rfind(b"OggS\0"), 0) :]
        if len(page) < 27 or not page[5] & 4:
            return False
        return len(page) >= 27 + page[26] + sum(page[27 : 27 + page[26]])


def _is_placeholder(size: int) -> bool:
    """SoX, arecord, GStreamer and FFmpeg write sizes near 2 or 4 GiB when their output is a pipe."""
    return 0x7F000000 <= size <= 0x80000100 or size >= 0xFFFF0000
