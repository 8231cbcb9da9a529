"""Reading sound files with libsndfile, and losing none of what they hold."""

import os
import re
import stat
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, Any

import numpy as np
import soundfile

from .._base.files import StrPath
from ..errors import AudioError
from .containers import CONVERT, HEAD_BYTES, START, TRUNCATED, Part, find_parts, mp3_states_length
from .samples import Samples, check_channels, check_length, check_rate, to_float
from .suffixes import HEADERLESS, UNREADABLE

MAX_PIPED_BYTES = 4 << 30
_COPY_BYTES = 1 << 20
_UNKNOWN_FRAMES = 1 << 62
_TAIL_BYTES = 256
_UNLIKE = "the file joins recordings that differ in rate or channels; decode them one by one"
_UNSUPPORTED = (
    (rb"NIST_1A.*shorten", "shorten-compressed SPHERE is not supported; unpack it with: sph2pipe -f wav"),
    (rb"....ftyp", f"M4A and MP4 are not supported; {CONVERT}"),
    (rb"\x1aE\xdf\xa3", f"WebM and Matroska are not supported; {CONVERT}"),
    (START.pattern, f"the file is truncated, damaged or in an unusual coding; {CONVERT}"),
    (rb"\Z", "the input is empty (0 bytes); record or fetch it again"),
)
_latest_parts: dict[tuple[str, int, int], list[Part]] = {}


class _Forward(soundfile.SoundFile):
    """soundfile seeks after every read, which garbles MP3 and fails on FLAC of unknown length."""

    pipe: int | None = None  # the descriptor that feeds it, if it is not a file

    def seekable(self) -> bool:
        return False

    @property
    def stated_frames(self) -> int:
        return self.frames if self.frames < _UNKNOWN_FRAMES else 0


class FileFrames:
    """An open file that can be read more than once. ``stack`` closes it.

    ``stated_frames`` is the length that the header gives, or 0 where it gives none or recordings are joined.
    """

    def __init__(self, source: StrPath | IO[bytes], stack: ExitStack) -> None:
        try:
            self._file = _rewindable(source, stack)
            self._size = os.fstat(self._file.fileno()).st_size
            self._file.seek(0)
            self._head = self._file.read(HEAD_BYTES)
            self._raw = {} if START.match(self._head) else _layout_by_name(source)
            self._parts = [Part(0, self._size)] if self._raw else self._find_parts(source)
        except (OSError, ValueError) as cause:  # the latter for a closed file or an impossible name
            raise AudioError(getattr(cause, "strerror", None) or f"cannot be read ({cause})") from None
        self._opened = stack.enter_context(ExitStack())
        sound = self._open(self._parts[0])
        self._unread: _Forward | None = sound
        self.rate = check_rate(sound.samplerate)
        self.channels: int = sound.channels
        check_channels(self.channels, None)
        self.stated_frames = sound.stated_frames if len(self._parts) == 1 else 0

    def blocks(self, size: int, first: int = 0, last: int | None = None) -> Iterator[Samples]:
        """(frames, channels) blocks of at most ``size`` frames, from frame ``first`` up to ``last``."""
        check_length((self.stated_frames if last is None else last) - first, self.rate)
        position = 0
        for part in self._parts:
            sound, self._unread = self._unread or self._open(part), None
            if (sound.samplerate, sound.channels) != (self.rate, self.channels):
                raise AudioError(_UNLIKE)
            stated_end = position + sound.stated_frames
            try:
                # MP3 and Opus take some frames to settle after a seek.
                if self.rate < first < self.stated_frames and soundfile.SoundFile.seekable(sound):
                    position = sound.seek(first - self.rate)
                while last is None or position < last:
                    wanted = size if last is None else min(size, last - position)
                    block = sound.read(out=np.empty((wanted, self.channels), np.float32))
                    position += len(block)
                    check_length(position - first, self.rate)
                    if len(block) < wanted and position < stated_end:
                        raise AudioError(TRUNCATED)
                    # The MP3 decoder stops where the frames change their format.
                    if (
                        len(block) < wanted
                        and sound.pipe
                        and len(os.read(sound.pipe, HEAD_BYTES)) > _TAIL_BYTES
                    ):
                        raise AudioError(_UNLIKE)
                    if position > first:
                        yield to_float(block[max(len(block) - (position - first), 0) :])
                    if len(block) < wanted:
                        break
            except soundfile.LibsndfileError:
                raise AudioError(TRUNCATED) from None

    def _find_parts(self, source: StrPath | IO[bytes]) -> list[Part]:
        """That may read the whole file, so the answer is kept for the file's next segment."""
        if self._size < _COPY_BYTES or not isinstance(source, str | os.PathLike):
            return find_parts(self._read_at, self._size)
        key = os.path.abspath(source), self._size, os.fstat(self._file.fileno()).st_mtime_ns
        parts = _latest_parts.get(key) or find_parts(self._read_at, self._size)
        _latest_parts.clear()
        _latest_parts[key] = parts
        return parts

    def _read_at(self, position: int, count: int) -> bytes:
        if position + count <= len(self._head) or self._size <= len(self._head):
            return self._head[position : position + count]
        if position >= self._size:
            return b""
        self._file.seek(position)
        return self._file.read(min(count, self._size - position))

    def _pieces(self, start: int, end: int) -> Iterator[bytes]:
        return (self._read_at(at, min(_COPY_BYTES, end - at)) for at in range(start, end, _COPY_BYTES))

    def _open(self, part: Part) -> _Forward:
        """Closes the part that was open before."""
        self._opened.close()
        head = self._read_at(part.start, HEAD_BYTES)
        whole = len(self._parts) == 1
        file = self._file if whole else _copy(self._pieces(part.start, part.end), self._opened)
        file.seek(0)
        sound = self._sound(file.fileno(), head, self._raw)
        if part.samples:
            layout = {name: getattr(sound, name) for name in ("samplerate", "channels", "subtype")}
            if not re.match("PCM|FLOAT|DOUBLE|.LAW", sound.subtype):
                raise AudioError(f"the file goes on past the length in its header; {CONVERT}")
            samples = _copy(self._pieces(part.samples, part.end), self._opened)
            return self._sound(samples.fileno(), head, layout)
        if sound.format == "MP3" and not mp3_states_length(head):
            # libsndfile would guess the length from the size, and stop there. A pipe has no size.
            pipe = self._opened.enter_context(_piped(self._pieces(part.start, part.end)))
            guessed, sound = sound, self._sound(pipe, head, {})
            sound.pipe = pipe
            if (sound.samplerate, sound.channels) != (guessed.samplerate, guessed.channels):
                raise AudioError(TRUNCATED)
        return sound

    def _sound(self, descriptor: int, head: bytes, raw: dict[str, Any]) -> _Forward:
        try:
            # libsndfile closes a descriptor that it fails to open, so it gets its own.
            layout = raw and {**raw, "format": "RAW", "endian": "LITTLE"}
            return self._opened.enter_context(_Forward(os.dup(descriptor), "r", **layout))
        except soundfile.LibsndfileError as cause:
            for signature, problem in _UNSUPPORTED:
                if re.match(signature, head, re.DOTALL):
                    raise AudioError(problem) from None
            raise AudioError(
                f"not readable as audio ({cause.error_string.rstrip('.')}); if it is a recording, {CONVERT}"
            ) from None


def _layout_by_name(source: StrPath | IO[bytes]) -> dict[str, Any]:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", "")
    suffix = os.path.splitext(str(name))[1].lower()
    if suffix in UNREADABLE:
        raise AudioError(UNREADABLE[suffix])
    if suffix not in HEADERLESS:
        return {}
    subtype, rate = HEADERLESS[suffix]
    return {"subtype": subtype, "samplerate": rate, "channels": 1}


def _rewindable(source: StrPath | IO[bytes], stack: ExitStack) -> IO[bytes]:
    if isinstance(source, str | os.PathLike):
        source = stack.enter_context(open(source, "rb", buffering=0))  # noqa: SIM115
        if stat.S_ISREG(os.fstat(source.fileno()).st_mode):
            return source
    if isinstance(source.read(0), str):
        raise AudioError("the file is open as text; open it with 'rb', or pass sys.stdin.buffer")
    return _copy(iter(partial(source.read, _COPY_BYTES), b""), stack)


def _copy(pieces: Iterable[bytes], stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
    for data in pieces:
        while data:  # an unbuffered write may be partial, as on a full disk
            data = data[copy.write(data) :]
        if copy.tell() > MAX_PIPED_BYTES:
            raise AudioError(f"piped input is limited to {MAX_PIPED_BYTES >> 30} GiB; save it as a file")
    copy.seek(0)
    return copy


@contextmanager
def _piped(pieces: Iterator[bytes]) -> Iterator[int]:
    reader, writer = os.pipe()
    abandoned = threading.Event()

    def serve() -> None:
        with open(writer, "wb") as pipe:
            while not abandoned.is_set() and (data := next(pieces, b"")):
                pipe.write(data)

    threading.Thread(target=serve, daemon=True).start()
    try:
        yield reader
    finally:
        abandoned.set()
        with open(reader, "rb") as pipe:
            pipe.read()  # lets the thread end without a broken pipe
