"""A finished search: its best path, and on request its N-best lists, posteriors and lattice."""

import math
from collections.abc import Callable, Iterable
from functools import cached_property, partial

import numpy as np

from ..errors import EbsError, OptionError
from ..graphs import dag
from ..graphs.dag import Distinct
from ..lattice import Lattice
from ..lattice.path import Path
from .graph import Graph
from .paths import StatePath, listed_paths, path_arrays
from .pieces import build_lattice
from .records import BEST_OPENING, EVERY_OPENING, NO_OPENING
from .window import ONE_PATH, SHORT_FRAMES, Window, as_scores

Replay = Callable[[], Iterable[np.ndarray]]
NO_LIMIT = 1 << 62
#: The hypotheses that share the posterior: the best so many, among those so close to the best.
RIVALS, RIVAL_BEAM = 100, 10.0
#: A trellis this large is not searched again for more rivals, which keeps an hour within 600 MB.
RIVAL_ARCS = 1_200_000
SMALL_TRELLIS = 50_000  # frames times states
#: Two routes to one float32 score differ by less than this.
ROUNDING = 1e-3


class NoPathError(EbsError):
    """No path through the graph covers the frames, however wide the beam."""


class TooShortError(NoPathError):
    """There are fewer frames than the graph's shortest path takes."""


class Trellis:
    """What ``search`` and ``Search.end`` return."""

    def __init__(self, window: Window, replay: Replay, lattice_beam: float) -> None:
        self.graph: Graph = window.graph
        self.frames = window.length
        self.lattice_beam = lattice_beam
        self._replay = replay
        self._shares: dict[Distinct, dict[int, float]] = {}
        while not self.frames or (found := window.harvest(ONE_PATH)).score == -math.inf:
            if self.frames < self.graph.min_frames:
                raise TooShortError(
                    f"{self.frames} frames are too few: the shortest path takes {self.graph.min_frames}"
                )
            if not window.pruned:
                raise NoPathError(f"no path through the graph fits these {self.frames} frames")
            window = self._widen(window, window.keep)
        self._window, self._settings = window, (window.beam, window.max_active, window.keep)
        self.best = StatePath(
            found.score, self.graph, partial(path_arrays, self.graph, window.best_arcs(found))
        )

    def __getstate__(self) -> dict[str, object]:
        """The scores travel, and are searched again if more than ``best`` is asked for."""
        state = {**self.__dict__, "_replay": partial(iter, list(self._replay()))}
        state.pop("_window", None)
        return state

    @cached_property
    def _window(self) -> Window:
        return self._run(*self._settings, firm=False)

    def n_best(self, n: int, distinct: Distinct = "words") -> list[StatePath]:
        """The best path of each of the ``n`` best strings, or of all if fewer exist. ``best`` comes first.

        Paths differ in their words, their class string, or their class string or its boundaries.
        """
        dag.check_request(n, distinct)
        n = self._at_most(n, distinct)
        if n == 1:
            return [self.best]
        window, own, asked = self._window, self._string(self.best, distinct), n
        while True:
            window, score, ranking = self._rank(window, asked, distinct, math.inf)
            if window.pruned and (len(ranking) < asked or ranking.regrets[-1] > window.beam):
                window = self._widen(window, keep=1.5 * window.beam)
                continue
            if distinct == "words":  # now that the beam is known, the paths can be had in full
                beam = ranking.regrets[-1] + ROUNDING
                found = window.harvest(beam + ROUNDING, openings=BEST_OPENING)
                ranking = dag.rank(found.arcs, found.nodes, asked, distinct, beam)
            # A wider search may find better paths than ``best``, which must stay first: they are left out.
            others = [
                (place, min(score - regret, self.best.score))
                for place, (regret, string) in enumerate(zip(ranking.regrets, ranking.strings, strict=True))
                if string != own and score - regret <= self.best.score + ROUNDING
            ]
            if len(others) >= n - 1 or len(ranking) < asked or asked > 2 * dag.MAX_N:
                return [self.best, *listed_paths(self.graph, ranking, dict(others[: n - 1]), self.frames)]
            asked *= 2

    def posterior(self, path: Path, distinct: Distinct = "words") -> float:
        """The share of ``path``'s string: a softmax over the best scores of the distinct strings.

        The best ``RIVALS`` within ``RIVAL_BEAM`` of the best share it all, and any other string gets 0.
        """
        if distinct not in self._shares:
            dag.check_request(RIVALS, distinct)
            rivals = self._at_most(RIVALS, distinct) if self._window.earlier else RIVALS
            if rivals == 1:
                return 1.0
            ranking = self._rank(self._window, rivals, distinct, RIVAL_BEAM, RIVAL_ARCS)[2]
            weights = [math.exp(-regret) for regret in ranking.regrets]
            total = sum(weights)
            self._shares[distinct] = {s: w / total for s, w in zip(ranking.strings, weights, strict=True)}
        shares = self._shares[distinct]
        return max(shares.values()) if path is self.best else shares.get(self._string(path, distinct), 0.0)

    def lattice(self, frame_step: float, first_frame: int = 0, beam: float | None = None) -> Lattice:
        """The pieces on paths within ``beam`` of the best, by default ``lattice_beam``.

        ``first_frame`` is the time of the first scores, in frames.
        """
        beam = self.lattice_beam if beam is None else beam
        if not beam >= 0:
            raise OptionError(f"beam must be at least 0, not {beam}")
        window, keep = self._window, beam + ROUNDING if beam else ONE_PATH
        if (beam or ONE_PATH) > window.kept:
            window = self._run(window.beam, window.max_active, keep)
        parts, nodes = window.harvest_parts(keep)
        del window  # so that each part is freed once it is used
        return build_lattice(self.graph, parts, nodes, max(keep, 0.0), frame_step, first_frame)

    def _at_most(self, n: int, distinct: Distinct) -> int:
        """Counting a graph's sentences is cheaper than searching a large trellis for some that it lacks."""
        if n == 1 or distinct != "words" or self.frames * len(self.graph.states) < SMALL_TRELLIS:
            return n
        return self.graph.count_sentences(n)

    def _rank(
        self, window: Window, n: int, distinct: Distinct, widest: float, most_arcs: float = math.inf
    ) -> tuple[Window, float, dag.Ranking]:
        """Rank ever more of the trellis, until ``n`` strings are in it or the beam is ``widest``.

        A ranking of words has its scores and strings, but its paths lack all that precedes their first word.
        """
        words_only = distinct == "words"
        beam = min(
            RIVAL_BEAM if words_only else 1.0,
            3000 / self.frames,
            window.kept if window.kept > 0 else math.inf,
        )
        while True:
            if beam > window.kept:
                settings = window.beam, window.max_active, min(2 * beam, widest)
                del window  # before the next is built, as it is large for a long recording
                window = self._run(*settings)
            found = window.harvest(beam + ROUNDING, openings=NO_OPENING if words_only else EVERY_OPENING)
            ranking = dag.rank(found.arcs, found.nodes, n, distinct, beam)
            is_full = beam >= window.kept and len(found.arcs) > most_arcs
            if len(ranking) in (0, n) or beam >= widest or is_full:
                return window, found.score, ranking
            limit = window.kept if beam < window.kept else widest  # try all that is kept before a new search
            beam = min(limit, widest, dag.widen(beam, len(ranking), n))
            del found, ranking  # large, for a long recording

    def _widen(self, old: Window, keep: float) -> Window:
        return self._run(2 * old.beam + 4, min(4 * old.max_active, NO_LIMIT), keep, firm=False)

    def _run(self, beam: float, max_active: int, keep: float, firm: bool = True) -> Window:
        window = Window(self.graph, beam, max_active, keep, firm, self.frames, self.frames <= SHORT_FRAMES)
        for scores in self._replay():
            window.advance(as_scores(self.graph, scores))
        return window

    @staticmethod
    def _string(path: Path, distinct: Distinct) -> int:
        """The hash that ``dag.rank`` gives to the path's string."""
        pieces = path.pieces[::-1]
        arcs = np.zeros(len(pieces), dag.ARC)
        arcs["word"], arcs["label"], arcs["frame"] = pieces["word"], pieces["label"], pieces["start"]
        arcs["head"] = np.arange(dag.END, dag.END + len(arcs))
        arcs["tail"][:-1] = arcs["head"][1:]
        return dag.rank(arcs, len(arcs) + 1, 1, distinct, 0.0).strings[0]
