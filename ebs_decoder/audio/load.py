"""From a path, file object or array to 16 kHz samples, whole or in blocks."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._base.files import StrPath
from ..errors import AudioError
from .channels import Mixer
from .parties import Parties
from .resample import Resampler
from .samples import (
    Samples,
    as_array,
    check_channels,
    check_length,
    check_rate,
    integer_bits,
    to_float,
)
from .sound_file import FileFrames

_BLOCK_FRAMES = 1 << 17
_NEVER = 1e9  # seconds
_OVERSHOOT = 0.5  # seconds by which an excerpt may outlast its file, as in Kaldi


@dataclass(frozen=True, slots=True, eq=False)
class Audio:
    """A recording as the models take it."""

    samples: Samples  # mono at 16 kHz, C-contiguous, writable, never the caller's memory
    duration: float  # seconds, of the original
    sample_rate: int  # Hz, of the original


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Part of a file, read without the rest. Times in its results count from ``start``."""

    path: StrPath
    start: float = 0.0  # seconds
    end: float | None = None  # None for the end of the file
    channel: int | None = None  # used unless the reader asks for one

    def __post_init__(self) -> None:
        if not 0 <= self.start < (_NEVER if self.end is None else self.end) <= _NEVER:
            raise AudioError(f"an excerpt cannot run from {self.start} s to {self.end} s")


AudioSource: TypeAlias = StrPath | IO[bytes] | ArrayLike | Audio | Excerpt


class AudioBlocks:
    """Iterates over a recording in mono 16 kHz blocks of a few seconds. A block may be empty."""

    def __init__(
        self, read: Callable[[int], Iterator[Samples]], rate: int, channels: int, channel: int | None
    ) -> None:
        check_channels(channels, channel)
        self.sample_rate = rate
        self._read = read
        self._channels = channels
        self._channel = 0 if channels == 1 else channel
        self._frames = 0

    @property
    def duration(self) -> float:
        """Seconds read so far: the recording's length once the blocks have run out."""
        return self._frames / self.sample_rate

    def __iter__(self) -> Iterator[Samples]:
        mixer = Mixer(self._channels)
        if self._channel is None:
            parties = Parties(self._channels, self.sample_rate)
            for block in self._read(_BLOCK_FRAMES):
                mixer.observe(block)
                parties.hear(block)
            parties.check(last=True)
        resampler = Resampler(self.sample_rate)
        self._frames = 0
        blocks = self._read(_BLOCK_FRAMES)
        block = next(blocks, np.empty((0, self._channels), np.float32))
        for following in chain(blocks, [None]):
            self._frames += len(block)
            mono = mixer.mix(block) if self._channel is None else block[:, self._channel]
            yield resampler.convert(mono, last=following is None)
            block = block if following is None else following


class _LoadedBlocks(AudioBlocks):
    def __init__(self, audio: Audio) -> None:
        self.sample_rate = audio.sample_rate
        self._samples = audio.samples
        self._frames = round(audio.duration * audio.sample_rate)

    def __iter__(self) -> Iterator[Samples]:
        for start in range(0, len(self._samples) + 1, _BLOCK_FRAMES):
            yield self._samples[start : start + _BLOCK_FRAMES]


def load_audio(source: AudioSource, sample_rate: int | None = None, *, channel: int | None = None) -> Audio:
    """Read a path, a binary file object, or an array at ``sample_rate`` Hz. An ``Audio`` passes through.

    ``channel`` picks one channel, counting from 0. By default all are mixed, unless they hold different
    talkers, which is an error.
    """
    if isinstance(source, Audio):
        return source
    if isinstance(source, np.ndarray):  # a context manager would be a noticeable share of a short decode
        return _join(_array_blocks(source, sample_rate, channel))
    with open_audio(source, sample_rate, channel=channel) as blocks:
        return _join(blocks)


@contextmanager
def open_audio(
    source: AudioSource, sample_rate: int | None = None, *, channel: int | None = None
) -> Iterator[AudioBlocks]:
    """Like ``load_audio``, in constant memory. Damage late in a file is raised when it is reached."""
    if isinstance(source, Audio):
        yield _LoadedBlocks(source)
        return
    if not isinstance(source, str | os.PathLike | Excerpt) and not hasattr(source, "read"):
        yield _array_blocks(source, sample_rate, channel)
        return
    file: Any = source.path if isinstance(source, Excerpt) else source
    name = os.fspath(file) if isinstance(file, str | os.PathLike) else getattr(file, "name", None)
    try:
        with ExitStack() as stack:
            frames = FileFrames(file, stack)
            if sample_rate not in (None, frames.rate):
                raise AudioError(f"its rate is {frames.rate} Hz, not {sample_rate}; leave sample_rate out")
            read: Callable[[int], Iterator[Samples]] = frames.blocks
            if isinstance(source, Excerpt):
                read = partial(_read_excerpt, frames, source)
                channel = source.channel if channel is None else channel
            yield AudioBlocks(read, frames.rate, frames.channels, channel)
    except AudioError as error:
        raise AudioError(f"{name if isinstance(name, str) else 'audio stream'}: {error}") from None


def _read_excerpt(frames: FileFrames, excerpt: Excerpt, size: int) -> Iterator[Samples]:
    first = reached = round(excerpt.start * frames.rate)
    last = None if excerpt.end is None else round(excerpt.end * frames.rate)
    for block in frames.blocks(size, first, last):
        reached += len(block)
        yield block
    if reached == first != last or (last and last - reached > _OVERSHOOT * frames.rate):
        raise AudioError(
            f"the recording ends before {excerpt.end or excerpt.start:g} s, where a segment lies"
        )


def _array_blocks(samples: Any, sample_rate: int | None, channel: int | None) -> AudioBlocks:
    array = as_array(samples)
    rate = check_rate(sample_rate)
    if array.ndim == 1:
        array = array[:, None]
    elif 0 < len(array) < array.shape[1] or not array.shape[1]:
        array = array.T
    check_length(len(array), rate)
    bits = integer_bits(array)

    def read(size: int) -> Iterator[Samples]:
        for start in range(0, len(array) + 1, size):
            yield to_float(array[start : start + size], bits)

    return AudioBlocks(read, rate, array.shape[1], channel)


def _join(blocks: AudioBlocks) -> Audio:
    iterator = iter(blocks)
    samples = next(iterator)
    if (second := next(iterator, None)) is not None:
        # A bytearray grows in place, where concatenating would hold the recording twice.
        joined = bytearray(samples.data) + second.data
        for block in iterator:
            joined += block.data
        samples = np.frombuffer(joined, np.float32)
    return Audio(samples, blocks.duration, blocks.sample_rate)
