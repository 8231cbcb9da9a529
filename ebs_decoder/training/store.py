"""Training audio on disk, decoded once, so that memory does not grow with the corpus."""

import os
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats

_STORED = np.dtype(np.float16)  # rounding stays 66 dB below the signal, however quiet that is
_BLOCK = 480_000


class SampleStore:
    """One file of 16 kHz samples, in ``folder`` or the system's place for such files. It deletes itself."""

    def __init__(self, folder: Path | None = None) -> None:
        self._file = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def add(self, blocks: Iterable[Floats]) -> "Stored":
        start = self._file.seek(0, os.SEEK_END) // _STORED.itemsize
        for block in blocks:
            np.clip(block, -6e4, 6e4).astype(_STORED).tofile(self._file)
        return Stored(self, start, self._file.tell() // _STORED.itemsize - start)

    def read(self, start: int, count: int) -> Floats:
        with self._lock:
            self._file.seek(start * _STORED.itemsize)
            return np.frombuffer(self._file.read(count * _STORED.itemsize), _STORED).astype(np.float32)


class Stored(NamedTuple):
    """One recording's place in a store."""

    store: SampleStore
    start: int
    length: int

    def read(self, first: int = 0, stop: int | None = None) -> Floats:
        stop = self.length if stop is None else min(stop, self.length)
        return self.store.read(self.start + first, max(stop - first, 0))

    def blocks(self) -> Iterator[tuple[Floats, bool]]:
        """Half a minute at a time, each with whether it is the last."""
        for first in range(0, self.length + 1, _BLOCK):
            yield self.read(first, first + _BLOCK), first + _BLOCK > self.length
