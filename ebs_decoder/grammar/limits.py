"""How large a grammar may be. docs/vocabulary.md states the same figures."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ..errors import GrammarError

MAX_FILE_BYTES = 32 << 20
MAX_NESTING = 100  # brackets and rule references inside one another
MAX_WORD_ARCS = 500_000  # of the word graph, at every step of its making
MAX_NGRAMS = 500_000
MAX_LM_WEIGHT = 100
MAX_PHONES = 4_000_000  # in the pronunciations of all the word graph's arcs
MAX_WEIGHT = 1_000_000  # of one arc, as a natural log, so that float32 sums stay finite

_arcs = ContextVar("arcs", default=MAX_WORD_ARCS)
_time = ContextVar("time", default=(math.inf, math.inf))  # the seconds allowed, and when they run out


def too_large(place: str, limit: int, what: str) -> GrammarError:
    return GrammarError(f"{place}: the grammar is too large: it passes the limit of {limit:,} {what}")


@contextmanager
def tightened(arcs: int, seconds: float) -> Iterator[None]:
    """Lower this thread's limits on word arcs and phones, and give it so many seconds of CPU time."""
    usual = _arcs.set(min(arcs, MAX_WORD_ARCS)), _time.set((seconds, time.thread_time() + seconds))
    try:
        yield
    finally:
        _arcs.reset(usual[0])
        _time.reset(usual[1])


def most_word_arcs() -> int:
    return _arcs.get()


def most_phones() -> int:
    return MAX_PHONES * most_word_arcs() // MAX_WORD_ARCS


def check_lines(text: str, name: str) -> None:
    """For formats with an arc on each line, before any of them is read."""
    if text.count("\n") > MAX_WORD_ARCS:
        raise too_large(name, MAX_WORD_ARCS, "lines")


def check_time(place: str) -> None:
    """For every loop that can run long."""
    seconds, deadline = _time.get()
    if deadline < math.inf and time.thread_time() > deadline:
        raise GrammarError(f"{place}: the grammar takes more than the limit of {seconds:g} s to compile")
