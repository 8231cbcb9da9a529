"""Standard error: messages, and one line of status that is redrawn in place."""

import errno
import os
import sys
import time

_BAR_WIDTH = 24
_REDRAW_SECONDS = 0.1


class _StatusLine:
    """Shown only on a terminal. Whatever prints beside it clears it first."""

    def __init__(self) -> None:
        self.text = ""

    def show(self, text: str) -> None:
        if text != self.text and sys.stderr.isatty():
            width = (os.get_terminal_size(sys.stderr.fileno()).columns or 80) - 1
            print(f"\r\x1b[K{text[-width:]}", end="", file=sys.stderr, flush=True)
            self.text = text

    def clear(self) -> None:
        self.show("")


status_line = _StatusLine()


def warn(message: str) -> None:
    status_line.clear()
    print(f"ebs: {message}", file=sys.stderr, flush=True)


def emit(text: str) -> None:
    """Print to standard output at once."""
    if status_line.text and sys.stdout.isatty():
        status_line.clear()
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        # Python would try the same bytes again as it exits, and complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EBADF:
            raise OSError(errno.EBADF, "standard output is closed") from None
        raise


class Progress:
    """Call it with the numbers of recordings done and in all."""

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._drawn = 0.0

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        status_line.clear()

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        if total < 2 or (
            now - self._drawn < _REDRAW_SECONDS and (status_line.text or not sys.stderr.isatty())
        ):
            return
        self._drawn = now
        bar = "#" * (_BAR_WIDTH * done // total)
        text = f"[{bar:-<{_BAR_WIDTH}}] {done:,}/{total:,}"
        if done:
            minutes, seconds = divmod(round((now - self._started) * (total - done) / done), 60)
            text += f", {minutes}:{seconds:02} left"
        status_line.show(text)
