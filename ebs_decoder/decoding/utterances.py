"""From a stream's frames to its utterances.

Each decision falls on a frame that the frames before it determine, so chunk sizes cannot move it.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._base.arrays import Floats
from ..graphs.phone_graph import NONE
from ..graphs.word_graph import WordGraph
from ..phonetics import GARBAGE_WORD, SONORANT_CLASSES
from ..results import DecodeResult
from ..search import Partial, Search
from .activity import ALARM, LOUDER, NOTHING, PAUSE, START, WORD_EDGE_SECONDS, Activity
from .backlog import Backlog
from .endpointing import Endpointing
from .engine import Engine
from .room import Room, without_talk

_LEAD_IN_SECONDS = 0.5
_SEARCH_LAG_SECONDS = 0.5  # the search runs in blocks of up to this, unless it is asked sooner
_RECHECK_SECONDS = 0.05
#: After a word or two outside the grammar.
_STRAY_PAUSE_SECONDS = 0.5
#: This much voice outside the grammar's words is running talk. Cut at every breath, some piece of it would
#: be a sentence of the grammar by chance.
_TALK_SECONDS = 0.6
_OVERTAKEN_SECONDS = 0.4  # less voice than this before a far louder one may be the same talker's


class Utterances:
    """One search an utterance, stepped as its frames come. Between utterances nothing is searched."""

    _is_long: bool
    _partial: tuple[int, str]  # the frame at which it was last read, and its text

    def __init__(
        self,
        backlog: Backlog,
        room: Room,
        engine: Engine,
        n_best: int,
        rules: Endpointing,
        on_speech: Callable[[float], None] | None,
        since: int,
    ) -> None:
        """The time-out counts from frame ``since``."""
        self._backlog, self._engine, self._n_best, self._rules = backlog, engine, n_best, rules
        self._on_speech, self._step = on_speech, engine.inventory.frame_step
        self._activity, self._room = Activity(backlog, self._step), room
        self._lead_in = self._frames(_LEAD_IN_SECONDS)
        self._lag = self._frames(_SEARCH_LAG_SECONDS)
        self._stray_pause = min(_STRAY_PAUSE_SECONDS, rules.end_pause)
        self._least_pause = self._frames(
            rules.shortest_pause if _can_be_complete(engine.grammar.word_graph) else self._stray_pause
        )
        self._silent_since = since
        self._accepted_until = -self._lead_in
        self._search: Search | None = None
        self._searched = backlog.first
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
            return self._end(cut, cut, is_overtaken=True)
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
        self._partial = -1, ""
        self._scores: list[Floats] = []
        self._backlog.drop_before(frame)
        self._activity.restart(frame, self._least_pause)
        if self._rules.timeout is not None:
            self._activity.set_alarm(self._silent_since + self._frames(self._rules.timeout))

    def _begin(self) -> None:
        activity = self._activity
        self._backlog.drop_before(activity.now - self._lead_in)
        self._search_anew()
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
        if self._room.may_be_talk(activity.onset, activity.peak):  # as when a sentence opens with "No,"
            needed = max(needed, rules.end_pause)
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

    def _end(self, stop: int, resume: int, is_overtaken: bool = False) -> DecodeResult | None:
        """End at frame ``stop``. The frames from ``resume`` on are heard again, if no word has them."""
        activity, room = self._activity, self._room
        onset, peak = activity.onset, activity.earlier_peak if is_overtaken else activity.peak
        if is_overtaken:
            room.talker = activity.peak
        result = (
            None if room.is_background(onset, peak) else self._judge(stop, room.is_over_talk(onset, peak))
        )
        if result is None or is_overtaken:
            room.hear_talk(stop, peak)
        threshold = room.threshold(self._engine.inventory.tuning.threshold, onset, peak)
        if result is not None and result.status == "ok" and result.hypotheses[0].confidence >= threshold:
            resume = self._accepted_until = max(resume, self._frames(result.end or 0))
            room.talker = room.talker if is_overtaken else peak
        elif result is not None and self._is_hasty(stop - resume):
            self._search_anew()
            activity.wait_for(self._frames(self._stray_pause), every_pause=True)
            return None
        elif result is not None:
            if self._is_talk:
                room.hear_talk(stop, peak)
            result = None if room.is_background(onset, peak) else self._refusal(result)
        if result is not None:
            self._silent_since = max(stop, self._silent_since)
        self._restart(resume)
        return result

    def _is_hasty(self, pause: int) -> bool:
        """Whether a short pause ended what only looked like a whole sentence. The speaker may go on."""
        return 0 < pause < self._frames(self._stray_pause) and not self._is_long

    def _search_anew(self) -> None:
        self._search, self._searched, self._scores = self._engine.begin(), self._backlog.first, []

    def _judge(self, stop: int, is_over_talk: bool) -> DecodeResult:
        first, engine = self._backlog.first, self._engine
        if is_over_talk:  # which frames are the talk's is known only now
            scores = engine.inventory.scores(
                without_talk(self._backlog.between(first, stop), engine.inventory)
            )
            self._search, self._searched, self._scores = engine.begin(), stop, [scores]
            self._search.step(scores)
        elif self._searched > stop:
            self._search_anew()
        search, loudness = self._search_to(stop), self._backlog.between(first, stop).loudness.copy()
        evidence = engine.inventory.evidence_of(
            np.concatenate(self._scores), loudness, self._time(stop), first
        )
        return engine.judge(search, evidence, self._n_best, None)

    def _refusal(self, result: DecodeResult) -> DecodeResult | None:
        """None for a mere sound, and for what trails an accepted sentence, such as "please"."""
        onset, end = self._activity.onset, self._activity.speech_until
        if result.status == "no_speech" or onset - self._accepted_until < self._frames(WORD_EDGE_SECONDS):
            return None
        status = "no_match" if result.status == "ok" else result.status
        return replace(result, status=status, start=self._time(onset), end=self._time(end))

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
