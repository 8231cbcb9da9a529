"""Running a search: over a whole score matrix, or block by block."""

import math

import numpy as np

from ..errors import OptionError
from .graph import Graph
from .partial import Partial
from .trellis import NO_LIMIT, Replay, Trellis
from .window import ONE_PATH, Window, as_scores

BEAM, MAX_ACTIVE, MIN_ACTIVE, LATTICE_BEAM = 30.0, 10_000, 512, 6.0


class Search:
    """One utterance at a time: ``step`` any number of times, then ``end``. Block sizes change nothing.

    A state is dropped when it falls ``beam`` behind its frame's best, or out of the best ``max_active``.
    A graph of at most ``min_active`` states is never pruned. ``lattice_beam`` bounds the lattice; 0 keeps
    as little as possible.

    Wider retries need the scores again. The blocks are copied for that, unless ``replay`` can yield them.
    """

    def __init__(
        self,
        graph: Graph,
        *,
        beam: float = BEAM,
        max_active: int = MAX_ACTIVE,
        min_active: int = MIN_ACTIVE,
        lattice_beam: float = LATTICE_BEAM,
        replay: Replay | None = None,
    ) -> None:
        self.graph, self._replay = graph, replay
        self._options = beam, max_active, min_active, lattice_beam
        self.begin()

    def begin(self) -> None:
        """Forget all frames. A new search has begun already."""
        self._window = _open(self.graph, *self._options, None)
        self._blocks: list[np.ndarray] = []
        self._partial: Partial | None = None

    @property
    def frames(self) -> int:
        """How many have been given since ``begin``."""
        return self._window.length

    def step(self, scores: np.ndarray) -> None:
        """Take (frames, units) more scores: natural logs, higher is better."""
        scores = as_scores(self.graph, scores)
        self._window.advance(scores)
        if self._replay is None:
            self._blocks.append(scores.copy())

    def partial(self) -> Partial | None:
        """The path to the best state now; None before the first frame, or if no state is left."""
        window, before = self._window, self._partial
        if window.length > (before.frames if before else 0):
            arcs, score = window.trace()
            self._partial = Partial(self.graph, score, arcs, before) if len(arcs) else None
        return self._partial

    def end(self) -> Trellis:
        """Finish, and begin again. Raises ``TooShortError`` or ``NoPathError`` if no complete path exists."""
        window, blocks = self._window, self._blocks
        self.begin()
        return Trellis(window, self._replay or (lambda: blocks), self._options[-1])


def search(
    graph: Graph,
    scores: np.ndarray,
    *,
    beam: float = BEAM,
    max_active: int = MAX_ACTIVE,
    min_active: int = MIN_ACTIVE,
    lattice_beam: float = LATTICE_BEAM,
) -> Trellis:
    """``Search`` over one (frames, units) matrix, which must not change while the result is in use."""
    scores = as_scores(graph, scores)
    window = _open(graph, beam, max_active, min_active, lattice_beam, len(scores))
    window.advance(scores)
    return Trellis(window, lambda: (scores,), lattice_beam)


def _open(
    graph: Graph, beam: float, max_active: int, min_active: int, lattice_beam: float, length: int | None
) -> Window:
    if not (beam > 0 and max_active >= 1 and lattice_beam >= 0):
        raise OptionError(
            "beam and max_active must be positive and lattice_beam at least 0, "
            f"not {beam}, {max_active} and {lattice_beam}"
        )
    if len(graph.states) <= min_active:
        beam, max_active = math.inf, NO_LIMIT
    keep = float(lattice_beam) or ONE_PATH
    return Window(graph, float(beam), int(min(max_active, NO_LIMIT)), keep, False, length)
