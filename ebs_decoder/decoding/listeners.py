"""From a stream's frames to its results: utterances of the grammar, or phrases spotted in running speech.

Each decision falls on a frame that the frames before it determine, so chunk sizes cannot move it.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._base.arrays import Floats
from ..graphs.phone_graph import NONE
from ..graphs.word_graph import WordGraph
from ..phonetics import GARBAGE_WORD, SONORANT_CLASSES
from ..results import DecodeResult, Detection
from ..search import Partial, Search
from .activity import ALARM, LOUDER, NOTHING, PAUSE, START, WORD_EDGE_SECONDS, Activity
from .backlog import Backlog
from .endpointing import Endpointing
from .engine import Engine
from .spotting import LIVE_STRIDE_SECONDS

_LEAD_IN_SECONDS = 0.5
_SEARCH_LAG_SECONDS = 0.5  # the search runs in blocks of up to this, unless it is asked sooner
_RECHECK_SECONDS = 0.05
#: After a word or two outside the grammar.
_STRAY_PAUSE_SECONDS = 0.5
#: This much voice outside the grammar's words is running talk. Cut at every breath, some piece of it would
#: be a sentence of the grammar by chance.
_TALK_SECONDS = 0.6
_OVERTAKEN_SECONDS = 0.4  # less voice than this before a far louder one may be the same talker's
_SPOTTING_SECONDS = 2.0  # a detection comes within this of its end


class Utterances:
    """One search an utterance, stepped as its frames come. Between utterances nothing is searched."""

    def __init__(
        self,
        backlog: Backlog,
        engine: Engine,
        n_best: int,
        rules: Endpointing,
        on_speech: Callable[[float], None] | None,
        since: int,
    ) -> None:
        """The time-out counts from frame ``since``."""
        self._backlog, self._engine, self._n_best, self._rules = backlog, engine, n_best, rules
        self._on_speech, self._step = on_speech, engine.inventory.frame_step
        self._activity = Activity(backlog, self._step)
        self._lead_in = self._frames(_LEAD_IN_SECONDS)
        self._lag = self._frames(_SEARCH_LAG_SECONDS)
        self._stray_pause = min(_STRAY_PAUSE_SECONDS, rules.end_pause)
        self._least_pause = self._frames(
            rules.shortest_pause if _can_be_complete(engine.grammar.word_graph) else self._stray_pause
        )
        self._silent_since = since
        self._accepted_until = -self._lead_in
        self._search: Search | None = None
        self._restart(backlog.first)

    @property
    def position(self) -> int:
        return self._activity.now

    @property
    def slack(self) -> int:
        """How many more frames must come before a result can be due, or speech be announced."""
        return 0 if self._search is None and self._on_speech is not None else self._activity.slack

    @property
    def speaking(self) -> bool:
        return self._search is not None

    @property
    def partial(self) -> str:
        if self._search is None or self._is_talk:
            return ""
        if self._partial[0] != (now := self._activity.now):
            found = self._best()
            self._partial = now, "" if found is None else " ".join(found.words)
        return self._partial[1]

    def next(self) -> DecodeResult | None:
        """The next result that the frames so far give."""
        activity = self._activity
        while (event := activity.follow()) != NOTHING:
            if (result := self._on(event)) is not None:
                return result
        if self._search is None:
            self._backlog.drop_before(activity.now - self._lead_in)
        elif activity.now - self._searched >= self._lag:
            self._search_to(activity.now)
        return None

    def last(self) -> DecodeResult | None:
        """The same when no more frames will come."""
        while (result := self.next()) is None and self._search is not None:
            if (result := self._end(self._activity.now, self._activity.now)) is not None:
                break
        return result

    def _on(self, event: int) -> DecodeResult | None:
        now = self._activity.now
        if event == START:
            self._begin()
        elif event == PAUSE and self._pause_is_over():
            return self._end(now, self._activity.speech_until)
        elif event == LOUDER and self._activity.voiced >= self._frames(_OVERTAKEN_SECONDS):
            cut = now - self._frames(WORD_EDGE_SECONDS)
            return self._end(cut, cut, is_background=True)
        elif event == ALARM and self._search is None:
            return self._time_out()
        elif event == ALARM and self._is_long:
            return self._end(now, now)
        elif event == ALARM:
            self._is_long = True
            self._activity.wait_for(self._frames(self._rules.shortest_pause), every_pause=True)
            self._activity.set_alarm(self._activity.onset + self._frames(self._rules.longest))
        return None

    def _restart(self, frame: int) -> None:
        self._search, self._is_talk, self._is_long = None, False, False
        self._partial = -1, ""  # the frame at which it was last read, and its text
        self._scores: list[Floats] = []
        self._backlog.drop_before(frame)
        self._activity.restart(frame, self._least_pause)
        if self._rules.timeout is not None:
            self._activity.set_alarm(self._silent_since + self._frames(self._rules.timeout))

    def _begin(self) -> None:
        activity = self._activity
        self._backlog.drop_before(activity.now - self._lead_in)
        self._search, self._searched = self._engine.begin(), self._backlog.first
        activity.set_alarm(activity.onset + self._frames(0.8 * self._rules.longest))
        if self._on_speech is not None:
            self._on_speech(self._time(activity.onset))

    def _search_to(self, frame: int) -> Search:
        assert self._search is not None
        if frame > self._searched:
            rows = self._backlog.between(self._searched, frame).log_posteriors
            self._scores.append(self._engine.inventory.scores(rows, constrained=True))
            self._search.step(self._scores[-1])
            self._searched = frame
        return self._search

    def _best(self) -> Partial | None:
        return self._search_to(self._activity.now).partial()

    def _pause_is_over(self) -> bool:
        """If it is not, this also says when to ask again."""
        activity, rules = self._activity, self._rules
        pause = activity.now - activity.speech_until
        if self._is_long or self._is_talk or (found := self._best()) is None:
            return True
        if self._sounds_like_talk(found):
            self._is_talk = True
            activity.wait_for(self._frames(rules.end_pause), every_pause=True)
            return pause >= self._frames(rules.end_pause)
        needed = rules.pause_after(found.final, found.could_continue) if found.words else self._stray_pause
        # Early in a pause the best path may still be in a word, or in the closure of a stop.
        activity.wait_for(
            min(self._frames(needed), max(pause + self._frames(_RECHECK_SECONDS), pause * 3 // 2))
        )
        return pause >= self._frames(needed)

    def _sounds_like_talk(self, found: Partial) -> bool:
        spare = self._activity.voiced - self._frames(_TALK_SECONDS)
        if spare < 0:
            return False
        pieces = found.path.pieces[["label", "pause", "start", "end"]].tolist()
        return spare >= sum(
            [end - start for label, pause, start, end in pieces if label in SONORANT_CLASSES and not pause]
        )

    def _end(self, stop: int, resume: int, is_background: bool = False) -> DecodeResult | None:
        """Judge the frames before ``stop``. Those from ``resume`` on are heard again, if no word has them."""
        first, engine = self._backlog.first, self._engine
        if self._searched > stop:
            self._search, self._searched, self._scores = engine.begin(), first, []
        search = self._search_to(stop)
        loudness = self._backlog.between(first, stop).loudness.copy()
        evidence = engine.inventory.evidence_of(
            np.concatenate(self._scores), loudness, self._time(stop), first
        )
        result = engine.judge(search, evidence, self._n_best, None)
        is_background |= self._activity.onset - self._accepted_until < self._frames(WORD_EDGE_SECONDS)
        if result.status == "ok":
            resume = self._accepted_until = max(resume, self._frames(result.end or 0))
        else:
            result = replace(
                result, start=self._time(self._activity.onset), end=self._time(self._activity.speech_until)
            )
        is_heard = result.status == "ok" or not (is_background or result.status == "no_speech")
        if is_heard:
            self._silent_since = max(stop, self._silent_since)
        self._restart(resume)
        return result if is_heard else None

    def _time_out(self) -> DecodeResult:
        start, self._silent_since = self._silent_since, self._activity.now
        assert self._rules.timeout is not None
        self._activity.set_alarm(self._silent_since + self._frames(self._rules.timeout))
        end = self._time(self._silent_since)
        return DecodeResult(audio=None, status="no_speech", duration=end, start=self._time(start), end=end)

    def _frames(self, seconds: float) -> int:
        return round(seconds / self._step)

    def _time(self, frame: int) -> float:
        return round(frame * self._step, 6)


def _can_be_complete(graph: WordGraph) -> bool:
    """False if every sentence could surely go on, as in a string of digits."""
    if GARBAGE_WORD in graph.words:
        return True
    goes_on = np.zeros(len(graph.final), bool)
    goes_on[graph.source[graph.word != NONE]] = True
    return not goes_on[graph.final > -np.inf].all()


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
