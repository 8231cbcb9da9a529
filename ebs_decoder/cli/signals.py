"""Ctrl-C and SIGTERM: unwind, so that workers and half-written files go, and print no traceback."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

_STOPS = (signal.SIGINT, signal.SIGTERM)
_RETRY_SECONDS = 0.01


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Unwind on a signal, and then die of it, which is what stops a shell's loop too."""
    received: list[int] = []

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if not _is_in_llvm(frame):
            raise KeyboardInterrupt
        _raise_soon(number)

    def on_unraisable(lost: Any) -> None:
        if not received:
            sys.__unraisablehook__(lost)
        elif lost.exc_type is KeyboardInterrupt:  # it landed in a finaliser, which cannot pass it on
            _raise_soon(received[0])

    sys.unraisablehook = on_unraisable
    # A shell's background job starts with Ctrl-C ignored.
    heard = [number for number in _STOPS if signal.getsignal(number) != signal.SIG_IGN]
    for number in heard:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in heard:
            signal.signal(number, signal.SIG_DFL)
        if received:
            with suppress(OSError):
                sys.stdout.flush()
            signal.raise_signal(received[0])


def _is_in_llvm(frame: FrameType | None) -> bool:
    """An exception in one of LLVM's callbacks crashes the process."""
    while frame and not frame.f_globals.get("__name__", "").startswith("llvmlite.binding"):
        frame = frame.f_back
    return frame is not None


def _raise_soon(number: int) -> None:
    timer = threading.Timer(_RETRY_SECONDS, signal.raise_signal, [number])
    timer.daemon = True
    timer.start()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold signals back until the block ends."""
    held: list[int] = []
    handlers = {number: signal.signal(number, lambda number, _: held.append(number)) for number in _STOPS}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if held:
        signal.raise_signal(held[0])
