"""Ctrl-C and SIGTERM: unwind, so that workers and half-written files go, and print no traceback."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_STOPS = (signal.SIGINT, signal.SIGTERM)
_RETRY_SECONDS = 0.01


@contextmanager
def stopping_cleanly() -> Iterator[None]:
    """After a signal, exit with 128 plus its number, whatever error compiled code has turned it into."""
    received: list[int] = []

    def stop(number: int, _: Any) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def on_unraisable(lost: Any) -> None:
        if not received:
            sys.__unraisablehook__(lost)
        elif lost.exc_type is KeyboardInterrupt:  # it landed in a callback from C, which cannot pass it on
            retry = threading.Timer(_RETRY_SECONDS, signal.raise_signal, received[:1])
            retry.daemon = True
            retry.start()

    sys.unraisablehook = on_unraisable
    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as it is for a shell's background job
            signal.signal(number, stop)
    try:
        yield
    finally:
        for number in _STOPS:
            signal.signal(number, signal.SIG_DFL)
        if received:
            sys.exit(128 + received[0])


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
