"""From a stream's frames to the phrases spotted in them."""

from collections import deque

from ..results import Detection
from .backlog import Backlog
from .engine import Engine
from .spotting import LIVE_STRIDE_SECONDS

_SPOTTING_SECONDS = 2.0  # a detection comes within this of its end


class Spots:
    """It leaves the frames after the latest detection in the backlog, for the command after a wake word."""

    speaking, partial = False, ""

    def __init__(self, backlog: Backlog, engine: Engine) -> None:
        self._backlog, self._step = backlog, engine.inventory.frame_step
        self._spotter = engine.spotter(backlog.first)
        self._stride = max(round(LIVE_STRIDE_SECONDS / self._step), 1)
        self.position = self._first = self._searched = backlog.first
        self._found: deque[Detection] = deque()
        self._is_finished = False

    @property
    def slack(self) -> int:
        return self._stride - (self._searched - self._first) % self._stride

    def next(self) -> Detection | None:
        backlog = self._backlog
        if not self._found and self._searched < backlog.stop:
            backlog.drop_before(self._searched - round(_SPOTTING_SECONDS / self._step))
            self._found += self._spotter.step(*backlog.between(self._searched, backlog.stop))
            self.position = self._searched = backlog.stop
        if not self._found:
            return None
        self.position = min(round(self._found[0].end / self._step), backlog.stop)
        backlog.drop_before(self.position)
        return self._found.popleft()

    def last(self) -> Detection | None:
        if (found := self.next()) is not None or self._is_finished:
            return found
        self._found += self._spotter.finish()
        self._is_finished = True
        return self.next()
