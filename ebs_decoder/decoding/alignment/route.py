"""Finding a transcript's way through a recording of any length, a window at a time.

Each window is one search. Its path is kept up to its last anchor, a place deep inside an unbroken run of
words that fit, and the next window starts there. When a window has no anchor, text and audio have parted by
more than it holds. Then short stretches of the audio ahead are looked up in the text ahead, over twice as
much of both each time, and the nearest that is found becomes the next goal. The stretch up to a
goal is crossed in windows too, which take the words that they can and leave the rest to the filler.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...graphs.phone_graph import NONE
from .legs import Leg, Legs

# Seconds are on the router's clock, which runs slowly in pauses.
_CLOCK_IN_PAUSES = 0.2
_WINDOW_SECONDS, _WINDOW_TOKENS = 35, 200
_PROBE_SECONDS, _PROBES, _ONSET_SECONDS = 6, 24, 0.2
#: Of one search, in tokens times frames. Each token's filler may keep a history of its own.
_MOST_WORK = 1_200_000
#: Gains over the filler, in seconds: a run's, and that on each side of an anchor. Even a text of ten
#: different words does not match so long by chance.
_RUN_GAIN, _SIDE_GAIN = 2.0, 0.4
_LOOSE_GAIN = 3.0  # over a window that has no such run


class Point(NamedTuple):
    frame: int
    token: int  # the next to be said

    def after(self, leg: Leg) -> "Point":
        return Point(leg.frames.stop, max(leg.last_token + 1, self.token))


class Router:
    def __init__(self, legs: Legs) -> None:
        self._legs = legs
        self._clock = np.append(0, np.cumsum(np.where(legs.is_speech, 1, _CLOCK_IN_PAUSES))) * legs.frame_step

    def route(self, here: Point, end: Point) -> Iterator[Leg]:
        """Legs that cover the frames from one point to the other."""
        goals, is_lost = [end], False
        while goals:
            goal = goals[-1]
            if _is_far(here, goal):
                if not is_lost and (leg := self._advance(here, goal)):
                    yield leg
                    here = here.after(leg)
                    continue
                if is_lost := (anchor := self._look_ahead(here, goal)) is not None:
                    goals.append(anchor)
                    continue
            while _is_far(here, goal) and self._ahead(here, 1.5 * _WINDOW_SECONDS, goal).stop < goal.frame:
                yield (leg := self._drift(here, goal))
                here = here.after(leg)
            yield self._finish(here, goal)
            here, is_lost = goals.pop(), False

    def _ahead(self, here: Point, seconds: float, goal: Point) -> slice:
        stop = int(self._clock.searchsorted(self._clock[here.frame] + seconds))
        return slice(here.frame, min(stop, goal.frame))

    def _window(self, here: Point, size: float, goal: Point) -> tuple[slice, range]:
        tokens = range(here.token, min(here.token + round(size * _WINDOW_TOKENS), goal.token))
        return self._ahead(here, size * _WINDOW_SECONDS, goal), tokens

    def _advance(self, here: Point, goal: Point) -> Leg | None:
        """Most text is true and most faults are small, so the cheaper searches come first."""
        for search, size in ((self._legs.plain, 1), (self._legs.rough, 0.3), (self._legs.rough, 1)):
            leg = search(*self._window(here, size, goal), whole=False)
            if leg and (anchors := self._anchors(leg)):
                return leg.until(anchors[-1])
        return None

    def _drift(self, here: Point, goal: Point) -> Leg:
        """The way on where no long run lies ahead: a loose paraphrase, poor audio, or other speech."""
        leg = self._legs.rough(*self._window(here, 1, goal), whole=False)
        if anchors := self._anchors(leg, loose=True):
            return leg.until(anchors[-1])
        # Only the words that carry straight on from here are more than chance.
        words, fillers = self._words(leg)
        tokens = np.unique(leg.pieces["tag"][words[fillers == 0]])
        count = np.count_nonzero(tokens == here.token + np.arange(len(tokens)))
        frames = self._ahead(here, 0.7 * _WINDOW_SECONDS, goal)
        return self._legs.rough(frames, range(here.token, here.token + count), whole=False)

    def _finish(self, here: Point, goal: Point) -> Leg:
        frames = slice(here.frame, goal.frame)
        tokens: Sequence[int] = range(here.token, goal.token)
        if len(tokens) > 2 * _WINDOW_TOKENS:  # nothing was found between its ends, so nobody says that
            tokens = [*tokens[:_WINDOW_TOKENS], *tokens[-_WINDOW_TOKENS:]]
        leg = self._legs.plain(frames, tokens, whole=True) if tokens else None
        return leg if leg and here.after(leg) == goal else self._legs.rough(frames, tokens, whole=True)

    def _look_ahead(self, here: Point, goal: Point) -> Point | None:
        """An anchor near ``here``. As many probes serve each doubling, so the work stays linear."""
        size = 1
        while True:
            size *= 2
            frames, tokens = self._window(here, size, goal)
            stop = Point(frames.stop, tokens.stop)
            probes = self._legs.probes(self._stretches(here, stop), tokens)
            found = [here.after(leg.until(anchors[0])) for leg in probes if (anchors := self._anchors(leg))]
            if found or stop == goal:
                return min(found, key=self._windows_before, default=None)

    def _windows_before(self, point: Point) -> float:
        return float(self._clock[point.frame] / _WINDOW_SECONDS + point.token / _WINDOW_TOKENS)

    def _stretches(self, here: Point, stop: Point) -> Iterator[slice]:
        """Evenly spread, each from where speech most clearly begins."""
        reach = max(round(_ONSET_SECONDS / self._legs.frame_step), 1)
        share = max((self._clock[stop.frame] - self._clock[here.frame]) / _PROBES, _PROBE_SECONDS / 2)
        while here.frame < stop.frame:
            places = np.arange(here.frame, self._ahead(here, share, stop).stop)
            around = self._clock.take([places - reach, places, places + reach], mode="clip")
            onset = int(places[np.diff(around, 2, axis=0).argmax()])
            yield self._ahead(here._replace(frame=onset), _PROBE_SECONDS, stop)
            here = here._replace(frame=here.frame + len(places))

    def _words(self, leg: Leg) -> tuple[np.ndarray, np.ndarray]:
        """The last piece of each word, and the number of fillers before it."""
        words = np.flatnonzero(leg.pieces["word"] != NONE)
        return words, np.cumsum(leg.pieces["pause"] & (leg.pieces["phone"] == self._legs.any_sound))[words]

    def _anchors(self, leg: Leg, loose: bool = False) -> list[int]:
        """The pieces that end a token inside a run. A ``loose`` run may have gaps."""
        pieces, second, (words, fillers) = leg.pieces, self._legs.second, self._words(leg)
        gains = (self._legs.gains(leg)[pieces["end"] - leg.frames.start] + np.cumsum(pieces["graph"]))[words]
        steps = np.diff(pieces["tag"][words])
        is_gap = (steps > 1) | (np.diff(fillers) > 0)
        is_deep = np.zeros(len(words), bool)
        for run in np.split(np.arange(len(words)), [] if loose else np.flatnonzero(is_gap) + 1):
            before = gains[run] - np.minimum.accumulate(gains[run])
            after = np.maximum.accumulate(gains[run][::-1])[::-1] - gains[run]
            is_long = before + after >= (_LOOSE_GAIN if loose else _RUN_GAIN) * second
            is_deep[run] = is_long & (np.minimum(before, after) >= _SIDE_GAIN * second)
        anchors: list[int] = words[:-1][is_deep[:-1] & (steps == 1) & ~is_gap].tolist()
        return anchors


def _is_far(here: Point, goal: Point) -> bool:
    tokens = goal.token - here.token
    return tokens > 1.5 * _WINDOW_TOKENS or tokens * (goal.frame - here.frame) > _MOST_WORK
