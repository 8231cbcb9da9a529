"""Finding a transcript's way through a recording of any length, a window at a time.

Each window is one search. Its path is kept up to its last anchor, a place deep inside an unbroken run of
words that fit, and the next window starts there. When a window has no anchor, text and audio have parted by
more than it holds. Then short stretches of the audio ahead are looked up in the text ahead, over twice as
much of both each time, and the nearest that is found becomes the next goal.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...graphs.phone_graph import NONE
from .legs import Leg, Legs

# Seconds count speech alone, so that long pauses change nothing.
_WINDOW_SECONDS, _WINDOW_TOKENS = 30, 200
_PROBE_SECONDS, _PROBES, _ONSET_SECONDS = 5, 24, 0.2
#: Gains over the filler, in seconds: a run's, and that on each side of an anchor. Even a text of ten
#: different words does not match so long by chance.
_RUN_GAIN, _SIDE_GAIN = 2.0, 0.4


class Point(NamedTuple):
    frame: int
    token: int  # the next to be said

    @staticmethod
    def after(leg: Leg) -> "Point":
        return Point(leg.frames.stop, leg.last_token + 1)


class Router:
    def __init__(self, legs: Legs) -> None:
        self._legs = legs
        self._speech = np.append(0, np.cumsum(legs.is_speech)) * legs.frame_step  # seconds before each frame

    def route(self, here: Point, end: Point) -> Iterator[Leg]:
        """Legs that cover the frames from one point to the other."""
        goals, is_lost = [end], False
        while goals:
            goal = goals[-1]
            if self._is_far(here, goal):
                if not is_lost and (leg := self._advance(here, goal, _RUN_GAIN)):
                    yield leg
                    here = Point.after(leg)
                    continue
                if is_lost := (anchor := self._look_ahead(here, goal)) is not None:
                    goals.append(anchor)
                    continue
            # No long run lies before the goal. The text may still be a loose paraphrase, or the audio poor.
            short = Point(goal.frame, goal.token - _WINDOW_TOKENS // 2)
            while self._is_far(here, short) and (leg := self._advance(here, short, None)):
                yield leg
                here = Point.after(leg)
            tokens: Sequence[int] = range(here.token, goal.token)
            if len(tokens) > 2 * _WINDOW_TOKENS:  # nothing was found between its ends, so nobody says that
                tokens = [*tokens[:_WINDOW_TOKENS], *tokens[-_WINDOW_TOKENS:]]
            yield self._best(slice(here.frame, goal.frame), tokens, whole=True)
            here, is_lost = goals.pop(), False

    def _is_far(self, here: Point, goal: Point) -> bool:
        """Whether one search to the goal would cost more than two windows."""
        tokens, seconds = goal.token - here.token, self._speech[goal.frame] - self._speech[here.frame]
        return tokens > _WINDOW_TOKENS * (1.5 if seconds < 1.5 * _WINDOW_SECONDS else 0.5)

    def _ahead(self, first: int, seconds: float, stop: int) -> slice:
        return slice(first, min(int(self._speech.searchsorted(self._speech[first] + seconds)), stop))

    def _best(self, frames: slice, tokens: Sequence[int], whole: bool) -> Leg:
        is_short = self._speech[frames.stop] - self._speech[frames.start] < 2 * _WINDOW_SECONDS
        plain = self._legs.plain(frames, tokens, whole) if tokens and is_short else None
        return plain or self._legs.rough(frames, tokens, whole)

    def _advance(self, here: Point, goal: Point, run_gain: float | None) -> Leg | None:
        tokens = range(here.token, min(here.token + _WINDOW_TOKENS, goal.token))
        leg = self._best(self._ahead(here.frame, _WINDOW_SECONDS, goal.frame), tokens, whole=False)
        anchors = self._anchors(leg, run_gain)
        return leg.until(anchors[-1]) if len(anchors) else None

    def _look_ahead(self, here: Point, goal: Point) -> Point | None:
        """An anchor near ``here``. As many probes serve each doubling, so the work stays linear."""
        seconds, count = _WINDOW_SECONDS, _WINDOW_TOKENS
        while True:
            seconds, count = 2 * seconds, 2 * count
            frames = self._ahead(here.frame, seconds, goal.frame)
            tokens = range(here.token, min(here.token + count, goal.token))
            found = [
                Point.after(leg.until(anchors[0]))
                for leg in self._legs.probes(self._stretches(frames), tokens)
                if len(anchors := self._anchors(leg, _RUN_GAIN))
            ]
            if found or (frames.stop, tokens.stop) == goal:
                return min(
                    found, key=lambda at: self._speech[at.frame] / seconds + at.token / count, default=None
                )

    def _stretches(self, frames: slice) -> Iterator[slice]:
        """Evenly spread, each from where speech most clearly begins."""
        reach = max(round(_ONSET_SECONDS / self._legs.frame_step), 1)
        speech, share = self._speech, (self._speech[frames.stop] - self._speech[frames.start]) / _PROBES
        first = frames.start
        while first < frames.stop:
            stop = self._ahead(first, max(share, _PROBE_SECONDS / 2), frames.stop).stop
            places = np.arange(first, stop)
            around = speech.take([places - reach, places, places + reach], mode="clip")
            yield self._ahead(first + int(np.diff(around, 2, axis=0).argmax()), _PROBE_SECONDS, frames.stop)
            first = stop

    def _anchors(self, leg: Leg, run_gain: float | None) -> list[int]:
        """The pieces that end a token inside a run. With no ``run_gain``, a run may have gaps."""
        pieces, second = leg.pieces, self._legs.second
        words = np.flatnonzero(pieces["word"] != NONE)
        gains = (self._legs.gains(leg)[pieces["end"] - leg.frames.start] + np.cumsum(pieces["graph"]))[words]
        fillers = np.cumsum(pieces["pause"] & (pieces["phone"] == self._legs.any_sound))[words]
        steps = np.diff(pieces["tag"][words])
        is_gap = (steps > 1) | (np.diff(fillers) > 0)
        runs = np.split(np.arange(len(words)), np.flatnonzero(is_gap) + 1 if run_gain else [])
        is_deep = np.zeros(len(words), bool)
        for run in runs:
            before = gains[run] - np.minimum.accumulate(gains[run])
            after = np.maximum.accumulate(gains[run][::-1])[::-1] - gains[run]
            is_long = before + after >= (run_gain or 0) * second
            is_deep[run] = is_long & (np.minimum(before, after) >= _SIDE_GAIN * second)
        anchors: list[int] = words[:-1][is_deep[:-1] & (steps == 1) & ~is_gap].tolist()
        return anchors
