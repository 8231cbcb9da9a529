"""The best path so far. Each one reuses the one before it, up to the frame where they part."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..graphs.dag import ARC
from ..graphs.phone_graph import NONE
from .graph import Graph
from .paths import StatePath, path_arrays


class _Stretch(NamedTuple):
    """The arcs of a path from frame ``start`` on, latest first. ``words`` counts those before it too."""

    before: "_Stretch | None"
    start: int
    arcs: np.ndarray
    words: int


class Partial:
    """What ``Search.partial`` returns. It unpacks as ``path, final``. Only ``path`` takes time to read."""

    def __init__(self, graph: Graph, score: float, arcs: np.ndarray, before: "Partial | None") -> None:
        """``arcs`` go back from the best state, and ``before`` has the frames before them."""
        frames = arcs["frame"].tolist()
        self.score, self.frames, start = score, frames[0], frames[-1]
        self._graph, self._state = graph, int(arcs["state"][1])
        _, _, self._word, _, self._junction, self.in_pause, _ = graph.names.item(self._state)

        kept: _Stretch | None = before._stretch if before else None
        while kept and kept.start >= start:
            kept = kept.before
        if kept:
            older = kept.arcs["frame"].tolist()
            if older[0] >= start:
                kept = _extend(kept.before, kept.start, kept.arcs[older.index(start - 1) :])
        self._stretch: _Stretch = _extend(kept, start, arcs[1:])
        self._ended: tuple[int, ...] = before._ended[: kept.words] if before and kept else ()
        if len(self._ended) < self._stretch.words:
            self._ended += tuple([word for word in reversed(arcs["word"].tolist()) if word != NONE])

    def __iter__(self) -> Iterator[Any]:
        return iter((self.path, self.final))

    def __repr__(self) -> str:
        return f"Partial({' '.join(self.words)!r}, final={self.final})"

    @property
    def words(self) -> tuple[str, ...]:
        """The words that have ended. One that could end the sentence counts from its last state."""
        return tuple(map(self._graph.words.__getitem__, self._said))

    @property
    def final(self) -> bool:
        """Whether the graph could end here: the words are a sentence, and no further word has begun."""
        if self._junction != NONE and self._graph.language.can_stop[self._junction]:
            return True
        return (self.in_pause or self._ends_word) and self._prospects[0]

    @property
    def could_continue(self) -> bool:
        """Whether some sentence has another word after ``words``. Any speech, ``<unk>``, does not count."""
        return self._prospects[1]

    @cached_property
    def path(self) -> StatePath:
        graph, stretch, word = self._graph, self._stretch, self._word if self._ends_word else NONE
        return StatePath(self.score, graph, lambda: path_arrays(graph, _all_arcs(stretch, word)))

    @property
    def _ends_word(self) -> bool:
        junction = self._junction
        return junction != NONE and self._word != NONE and bool(self._graph.language.can_end[junction])

    @property
    def _said(self) -> tuple[int, ...]:
        return (*self._ended, self._word) if self._ends_word else self._ended

    @cached_property
    def _prospects(self) -> tuple[bool, bool]:
        language, junction = self._graph.language, self._graph.junction_after(self._state)
        is_after_words = self._word == NONE or self._ends_word
        if is_after_words and language.can_end[junction] and language.can_continue[junction]:
            return True, True
        return language.prospects(self._said)  # the same words may also lead elsewhere in the graph


def _extend(before: _Stretch | None, start: int, arcs: np.ndarray) -> _Stretch:
    words = len(arcs) - arcs["word"].tolist().count(NONE)
    return _Stretch(before, start, arcs, words + (before.words if before else 0))


def _all_arcs(stretch: _Stretch | None, word: int) -> np.ndarray:
    parts = [np.array([(NONE, NONE, NONE, NONE, word, NONE, 0, 0, 0)], ARC).tobytes()]
    while stretch:
        parts.append(stretch.arcs.tobytes())  # far quicker than concatenating many record arrays
        stretch = stretch.before
    return np.frombuffer(bytearray().join(parts), ARC)
