"""One hypothesis: a row for each piece, and the words, phones and classes that the rows add up to."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..graphs.dag import record
from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES

#: A stretch of one class within one phone. Indices are NONE where there is nothing to name.
PIECE = record(
    start="i4",  # frames
    end="i4",
    label="i4",  # index into CLASSES
    phone="i4",  # index into Symbols.phones
    word="i4",  # index into Symbols.words, on the word's last piece
    tag="i4",  # index into Symbols.tags, beside the word
    pause="?",  # silence that belongs to no word
    first="?",  # the first piece of its phone
    acoustic="f8",
    graph="f8",  # the last piece includes the final weight
)


class Symbols(NamedTuple):
    """What the indices of pieces stand for."""

    phones: tuple[str, ...]
    words: tuple[str, ...]
    tags: tuple[tuple[str, ...], ...]


class Span(NamedTuple):
    """A phone or class over frames ``start:end``."""

    label: str
    start: int
    end: int


class WordSpan(NamedTuple):
    """A word over frames ``start:end``."""

    word: str
    tags: tuple[str, ...]
    start: int
    end: int


class Path:
    """``score`` is a natural log, higher is better: ``acoustic + graph``, up to rounding."""

    def __init__(self, score: float, symbols: Symbols, pieces: np.ndarray) -> None:
        self.score, self.symbols, self.pieces = score, symbols, pieces

    def __repr__(self) -> str:
        return f"Path({' '.join(self.words) or '-'.join(self.classes)!r}, score={self.score:.3f})"

    @property
    def acoustic(self) -> float:
        return float(self.pieces["acoustic"].sum())

    @property
    def graph(self) -> float:
        return float(self.pieces["graph"].sum())

    @cached_property
    def words(self) -> tuple[str, ...]:
        names = self.symbols.words
        return tuple([names[word] for word in self.pieces["word"].tolist() if word != NONE])

    @property
    def classes(self) -> tuple[str, ...]:
        """The class string, with equal neighbours merged."""
        return tuple(span.label for span in self.class_spans())

    def word_spans(self) -> list[WordSpan]:
        """Each word runs from the end of the word or pause before it."""
        spans, start = [], 0
        for _, end, _, _, word, tag, pause, _, _, _ in self.pieces.tolist():
            if word != NONE:
                tags = () if tag == NONE else self.symbols.tags[tag]
                spans.append(WordSpan(self.symbols.words[word], tags, start, end))
            if word != NONE or pause:
                start = end
        return spans

    def phone_spans(self) -> list[Span]:
        """The phones, pauses included. Pieces that are only a class are left out."""
        spans: list[Span] = []
        for start, end, _, phone, _, _, _, first, _, _ in self.pieces.tolist():
            if phone != NONE:
                begun = start if first or not spans else spans.pop().start
                spans.append(Span(self.symbols.phones[phone], begun, end))
        return spans

    def class_spans(self) -> list[Span]:
        """The segmentation, with equal neighbours merged."""
        spans: list[Span] = []
        before = NONE
        for start, end, label, _, _, _, _, _, _, _ in self.pieces.tolist():
            spans.append(Span(CLASSES[label], spans.pop().start if label == before else start, end))
            before = label
        return spans


class LazyPath(Path):
    """One of a long list, traced when its pieces are first read. It pickles as a plain path."""

    def __init__(self, score: float, symbols: Symbols, trace: Callable[[], np.ndarray]) -> None:
        self.score, self.symbols, self._trace = score, symbols, trace

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Path, (self.score, self.symbols, self.pieces)

    @cached_property
    def pieces(self) -> np.ndarray:  # type: ignore[override]
        return self._trace()
