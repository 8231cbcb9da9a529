"""Ctrl-C, SIGTERM and SIGHUP: unwind, so that workers and half-written files go, and print no traceback."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

_STOPS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_RETRY_SECONDS = 0.01
_holds: list[None] = []


def hold(*_: object) -> None:
    """Put signals off until the matching `release`."""
    _holds.append(None)


def release(*_: object) -> None:
    del _holds[-1:]


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """Unwind on a signal, and then die of it, which is what stops a shell's loop too."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        if not _holds:
            raise KeyboardInterrupt
        _raise_soon(number)

    def on_unraisable(lost: Any) -> None:
        if not received:
            sys.__unraisablehook__(lost)
        elif lost.exc_type is KeyboardInterrupt:  # it landed in a finaliser, which cannot pass it on
            _raise_soon(received[0])

    sys.unraisablehook = on_unraisable
    # A shell's background job starts with Ctrl-C ignored, and nohup's with SIGHUP.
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


def _raise_soon(number: int) -> None:
    timer = threading.Timer(_RETRY_SECONDS, _raise_in_main_thread, [number])
    timer.daemon = True
    timer.start()


def _raise_in_main_thread(number: int) -> None:
    """A signal ends a wait for input only in the thread that it is sent to."""
    if sys.platform == "win32":  # which has no such call
        signal.raise_signal(number)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, number)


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
