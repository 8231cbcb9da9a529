"""Where a recording ends, by its own header.

libsndfile stops there or at the end of the file, whichever comes first, and says nothing if the two differ.
So it would pass a truncated file as whole, and drop the second of two files that were joined.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..errors import AudioError

ReadAt = Callable[[int, int], bytes]  # (position, count) to the bytes there: fewer at the end

CONVERT = "convert it with: ffmpeg -i INPUT OUTPUT.wav"
TRUNCATED = f"the file is truncated or damaged; fetch it again or, to keep what is left, {CONVERT}"
HEAD_BYTES = 8192
WAV_START = re.compile(rb"(?:RIFF|RF64)....WAVE", re.DOTALL)
_MP3_START = re.compile(rb"\xff[\xe0-\xff].{11,36}?(?:Xing|Info)\0\0\0(.)", re.DOTALL)
START = re.compile(
    rb"RIFX....WAVE|riff\x2e\x91\xcf\x11|FORM....AIF[FC]|fLaC[\0\x80]\0\0\x22|OggS\0\x02|NIST_1A\n|caff\0\x01"
    rb"|\.snd\0\0|ID3[\x02-\x04]\0|" + WAV_START.pattern + b"|" + _MP3_START.pattern,
    re.DOTALL,
)
_STRAY_BYTES = 2048  # up to this much after a recording is padding, not sound
_MAX_CHUNKS = 1000
_SCAN_BYTES = 1 << 20


class Part(NamedTuple):
    """The bytes of one recording in a file."""

    start: int
    end: int
    samples: int | None = None  # where a WAV's samples start, if they go on past their stated length


def find_parts(read_at: ReadAt, size: int) -> list[Part]:
    """Usually one. ``cat`` makes several, and so does a recorder of Ogg streams."""
    parts: list[Part] = []
    start = 0
    while True:
        body = after_tags(read_at, start) if read_at(start, 3) == b"ID3" else start
        head = read_at(body, HEAD_BYTES)
        samples, end = wav_samples(read_at, body) if WAV_START.match(head) else (None, None)
        end = end if samples else _stated_end(read_at, body, head)
        if end is not None and end > size + 1:  # a last byte of padding is often missing
            raise AudioError(TRUNCATED)
        if end is None or end >= size:
            return [*parts, Part(body, size)]
        rest = after_tags(read_at, end)
        following = read_at(rest, _STRAY_BYTES)
        if found := START.search(following):
            parts.append(Part(body, start := rest + found.start()))
        elif size - rest > _STRAY_BYTES and not samples and re.match(rb"\xff[\xe0-\xff]", following):
            parts.append(Part(body, start := rest))  # MP3 frames with no header
        elif samples and size - rest > (0 if end == samples else _STRAY_BYTES):
            return [*parts, Part(body, size, samples)]
        else:
            return [*parts, Part(body, size)]


def wav_samples(read_at: ReadAt, start: int) -> tuple[int, int | None]:
    """Where the samples start, and where they end unless the header leaves that open."""
    position = start + 12
    for _ in range(_MAX_CHUNKS):
        chunk = read_at(position, 8)
        size = int.from_bytes(chunk[4:], "little")
        if len(chunk) < 8:
            break
        if chunk.startswith(b"data"):
            if read_at(start, 4) == b"RF64":
                size = int.from_bytes(read_at(start + 28, 8), "little")
            return position + 8, None if _is_placeholder(size) else position + 8 + size
        position += 8 + size + size % 2
    raise AudioError(TRUNCATED)


def after_tags(read_at: ReadAt, position: int) -> int:
    """Pass over the ID3 and APE tags and the WAV chunks that lie before and after samples."""
    for _ in range(_MAX_CHUNKS):
        head = read_at(position, 16)
        if re.match(rb"ID3[\x02-\x04]", head):
            position += 10 + sum(byte << 7 * place for place, byte in enumerate(head[9:5:-1]))
        elif head.startswith(b"TAG"):
            position += 128
        elif head.startswith(b"APETAGEX"):
            position += 32 + int.from_bytes(head[12:], "little")
        elif re.match(rb"\0?(RIFF|RF64|RIFX|FORM|fLaC|OggS|caff|NIST)", head):
            return position + head.startswith(b"\0")
        elif chunk := re.match(rb"\0?[A-Za-z_][\w ]{3}(...\0)", head, re.DOTALL):  # perhaps after padding
            following = position + chunk.end() + int.from_bytes(chunk[1], "little")
            if not read_at(following - 1, 1):  # samples that only look like a chunk
                break
            position = following
        else:
            break
    return position


def mp3_states_length(head: bytes) -> bool:
    return _MP3_START.match(head) is not None


def _stated_end(read_at: ReadAt, start: int, head: bytes) -> int | None:
    def number(position: int, width: int = 4) -> int:
        return int.from_bytes(head[position : position + width], "big")

    match head[:4]:
        case b"OggS":
            return _ogg_end(read_at, start)
        case b"fLaC":
            return _next_start(read_at, start + 4)
        case b"FORM" | b"RIFX":
            size = 8 + number(4)
        case b"riff":
            size = int.from_bytes(head[16:24], "little")
        case b".snd":
            size = number(4) + number(8)
        case b"caff" if (data := head.find(b"data\0")) > 0:
            size = data + 12 + number(data + 4, 8)
        case b"NIST" if b"shorten" not in head:
            fields = dict(re.findall(rb"(\w+) -(?:i|s\d) (\d{1,18})", head[:1024]))
            size = int(fields.get(b"sample_count", 0)) * int(fields.get(b"sample_n_bytes", 1))
            size = size and 1024 + size * int(fields.get(b"channel_count", 1))
        case _:
            xing = _MP3_START.match(head)
            size = number(xing.end() + 4) if xing and xing[1][0] & 3 == 3 else 0
            # Taggers leave this count a little wrong, so a cut is found from the count of frames.
            size = size if size and read_at(start + size - 1, 1) else 0
    return None if not size or _is_placeholder(size) else start + size


def _ogg_end(read_at: ReadAt, position: int) -> int:
    """The end of the page that closes the last open stream."""
    streams = 0
    while len(page := read_at(position, 27 + 255)) >= 27 and page.startswith(b"OggS"):
        streams += bool(page[5] & 2) - bool(page[5] & 4)
        position += 27 + page[26] + sum(page[27 : 27 + page[26]])
        if not streams:
            return position
    raise AudioError(TRUNCATED)


def _next_start(read_at: ReadAt, position: int) -> int | None:
    """FLAC does not state its size in bytes, so what follows it is found by its signature."""
    while block := read_at(position, _SCAN_BYTES + 3):
        found = block.find(b"fLaC")
        if found >= 0 and START.match(read_at(position + found, 8)):
            return position + found
        position += found + 4 if found >= 0 else _SCAN_BYTES
    return None


def _is_placeholder(size: int) -> bool:
    """SoX, arecord, GStreamer and FFmpeg write sizes near 2 or 4 GiB, or all ones, into a pipe."""
    return 0x7F000000 <= size <= 0x80000100 or 0xFFFF0000 <= size <= 0x100010000 or size >= 1 << 62
