"""Searching a stretch of frames under a stretch of text, and weighing the path against the filler."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ...graphs.phone_graph import NONE
from ...phonetics import GARBAGE
from ...search import Graph, NoPathError
from ..inventory import Inventory, search_scores
from .transcript import Costs, Transcript

#: The filler scores this far down from a frame's best sound towards its average one. True words lose about
#: a quarter of that and wrong ones about twice, in quiet and in noise alike.
_FILLER_DEPTH = 0.2
_FILLER_IN_SILENCE = 0.005  # a share of its mean cost, so that it leaves its edges to a pause
_CLEAR_FILLER_COST = 2.5  # of a frame of clear speech, before the acoustic scale
_BLOCK_FRAMES = 1 << 14

# Costs, as the seconds of speech over which the filler loses as much.
_COSTS = Costs(filler=0.2, skip=0.3, skipped_token=0.001)
_PLAIN_BEAM, _ROUGH_BEAM = 0.4, 1.2
_DOUBTFUL_LOSS = 0.15  # a plain path that loses this much to the filler somewhere is searched again


class Leg(NamedTuple):
    """Part of a path. Its frames count from the recording's start, and its phones index `Legs.phones`."""

    pieces: np.ndarray
    units: np.ndarray
    frame_scores: np.ndarray

    @property
    def frames(self) -> slice:
        return slice(int(self.pieces["start"][0]), int(self.pieces["end"][-1]))

    @property
    def last_token(self) -> int:
        return int(self.pieces["tag"].max())

    def until(self, piece: int) -> "Leg":
        frames = self.pieces["end"][piece] - self.pieces["start"][0]
        return Leg(self.pieces[: piece + 1], self.units[:frames], self.frame_scores[:frames])


class Legs:
    """It rewrites the filler's column of ``scores``, to suit a transcript that someone vouches for."""

    def __init__(
        self, transcript: Transcript, inventory: Inventory, scores: np.ndarray, max_active: int
    ) -> None:
        self._transcript, self._inventory, self._scores = transcript, inventory, scores
        self._max_active, self.frame_step = max_active, inventory.frame_step
        ways = (way for ways in inventory.topology.values() for way in ways)
        self.phones = tuple(dict.fromkeys(way.phone for way in ways if way.phone is not None))
        self.any_sound = self.phones.index(GARBAGE)
        self.best = scores[:, inventory.best_unit].astype(np.float32)
        self.is_speech = self.best > scores[:, inventory.pause_unit]
        clear = _CLEAR_FILLER_COST * inventory.tuning.acoustic_scale
        self.filler, frame_cost = self._filler(clear)
        scores[:, inventory.garbage_unit] = self.filler
        self.second = frame_cost / self.frame_step  # the filler's loss over a second of speech
        # Noise blurs every frame, but makes a mistake in the text no likelier.
        self._toll = max(frame_cost, clear) / self.frame_step
        self._costs = Costs(*(self._toll * cost for cost in _COSTS))

    def _filler(self, clear: float) -> tuple[np.ndarray, float]:
        """Its score in each frame, and its mean cost in a frame of speech."""
        sounds, scores = self._inventory.sounds, self._scores
        means = [
            scores[first : first + _BLOCK_FRAMES, sounds.start : sounds.stop].mean(axis=1, dtype=np.float32)
            for first in range(0, len(scores), _BLOCK_FRAMES)
        ]
        costs = _FILLER_DEPTH * (self.best - np.concatenate(means))
        mean = max(float(costs[self.is_speech].mean() if self.is_speech.any() else costs.mean()), 1e-3)
        trust = max(clear / mean, 1) ** 0.5  # the less the model can hear, the more the text is believed
        costs, mean = trust * costs, trust * mean
        pause = scores[:, self._inventory.pause_unit].astype(np.float32) - _FILLER_IN_SILENCE * mean
        return np.maximum(self.best - costs, pause), mean

    def plain(self, frames: slice, tokens: Sequence[int], whole: bool) -> Leg | None:
        """A path with no fillers or skips, up to the first place where a `rough` search might do better."""
        try:
            graph = self._transcript.graph(tokens, self._costs, rough=False, whole=whole)
            leg = self._search(self._inventory.build(graph), frames, _PLAIN_BEAM, self._max_active)
        except NoPathError:
            return None
        gains = self.gains(leg)
        peaks = np.maximum.accumulate(gains)
        doubts = np.flatnonzero(peaks - gains >= _DOUBTFUL_LOSS * self._toll)
        if not len(doubts):
            return leg
        sure = leg.pieces["end"].searchsorted(frames.start + gains[: doubts[0]].argmax(), "right")
        return leg.until(sure - 1) if sure else None

    def rough(self, frames: slice, tokens: Sequence[int], whole: bool) -> Leg:
        graph = self._transcript.graph(tokens, self._costs, rough=True, whole=whole)
        return self._search(self._inventory.build(graph), frames, _ROUGH_BEAM, self._max_active)

    def forced(self, frames: slice, tokens: Sequence[int]) -> Leg:
        """Every token, however badly it fits. Raises `NoPathError` if there is no time to say them."""
        graph = self._transcript.graph(tokens, self._costs._replace(skip=np.inf), rough=False, whole=True)
        return self._search(self._inventory.build(graph), frames, _PLAIN_BEAM, self._max_active)

    def probes(self, stretches: Iterable[slice], tokens: Sequence[int]) -> Iterator[Leg]:
        """Where in the text each stretch fits best. All tokens are entered, but only in the first frame."""
        graph = self._transcript.graph(tokens, self._costs, rough=False, whole=False, anywhere=True)
        built = self._inventory.build(graph)
        for frames in stretches:
            with suppress(NoPathError):
                yield self._search(built, frames, _PLAIN_BEAM, len(built.states))

    def _search(self, graph: Graph, frames: slice, beam: float, max_active: int) -> Leg:
        beam = max(self._inventory.tuning.beam, beam * self._toll)
        path = search_scores(
            graph, self._scores[frames], beam=beam, max_active=max_active, lattice_beam=0
        ).best
        pieces = path.pieces.copy()
        pieces["start"] += frames.start
        pieces["end"] += frames.start
        pieces["phone"] = np.array([*map(self.phones.index, path.symbols.phones), NONE])[pieces["phone"]]
        return Leg(pieces, path.units, path.frame_scores)

    def gains(self, leg: Leg) -> np.ndarray:
        """(frames + 1,): how far the leg leads the filler, up to each frame."""
        return np.append(0, np.cumsum(leg.frame_scores - self.filler[leg.frames], dtype=float))
