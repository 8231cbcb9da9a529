"""Following the nearest talker's voice: where it starts, where it pauses, and when a louder one comes in.

Speech far below the utterance's peak counts as a pause, so an utterance can end over other people's talk.
"""

import math

import numpy as np

from .._base.arrays import Floats
from .._base.jit import kernel
from .backlog import Backlog

#: Why `Activity.follow` stopped: no frames are left; speech began, paused or grew far louder; the alarm.
NOTHING, START, PAUSE, LOUDER, ALARM = range(5)

_ONSET_SECONDS = 0.04  # of vowels and sonorants; clicks and hiss start nothing
#: A word's consonants and fading end reach about this far from its loud part.
WORD_EDGE_SECONDS = 0.25
_RISE_SECONDS = 0.15  # a vowel reaches its peak within this
_BACKGROUND = 10 ** (-15 / 10)
FAR_LOUDER = 10 ** (12 / 10)
_FADE = 10 ** (-2 * _RISE_SECONDS / 10)  # the peak is forgotten at 2 dB a second
_LOG_HALF = math.log(0.5)

# The kernel's state. Times are frames from the stream's start.
_NOW, _ONSET, _VOICED, _LOUD_UNTIL, _SPEECH_UNTIL, _WAIT, _FIRST_WAIT, _ALARM, _RUN = range(9)
_SPEAKING, _ONSET_FRAMES, _EDGE_FRAMES, _RISE_FRAMES = range(9, 13)
_NEWEST, _RECENT, _OLD = range(3)  # the peaks of this rise time, of the last, and of all before


class Activity:
    def __init__(self, backlog: Backlog, frame_step: float) -> None:
        self._backlog = backlog
        self._state, self._peaks = np.zeros(13, np.int64), np.zeros(3, np.float64)
        seconds = _ONSET_SECONDS, WORD_EDGE_SECONDS, _RISE_SECONDS
        self._state[_ONSET_FRAMES:] = [round(each / frame_step) for each in seconds]
        self.now = 0

    def restart(self, frame: int, first_wait: int) -> None:
        """Wait for speech from ``frame`` on. Each pause is first reported at ``first_wait`` frames."""
        self._state[: _SPEAKING + 1] = frame, frame, 0, frame, frame, first_wait, first_wait, -1, frame, 0
        self._peaks[:] = 0
        self.now = frame

    def follow(self) -> int:
        backlog = self._backlog
        self.now, event = _follow(
            backlog.log_posteriors, backlog.loudness, backlog.base, backlog.stop, self._state, self._peaks
        )
        return event

    @property
    def onset(self) -> int:
        return self._state.item(_ONSET)

    @property
    def speech_until(self) -> int:
        return self._state.item(_SPEECH_UNTIL)

    @property
    def voiced(self) -> int:
        """Frames of vowels and sonorants since the onset."""
        return self._state.item(_VOICED)

    @property
    def peak(self) -> float:
        return float(max(self._peaks.tolist()))

    @property
    def earlier_peak(self) -> float:
        """Before the voice that has just grown `LOUDER`."""
        return self._peaks.item(_OLD)

    @property
    def slack(self) -> int:
        """The fewest frames until the next `PAUSE` or `ALARM`."""
        state = self._state.tolist()
        now, soonest = state[_NOW], state[_NOW] + state[_FIRST_WAIT]
        if state[_SPEAKING]:
            soonest = min(soonest, state[_SPEECH_UNTIL] + state[_WAIT])
        return int((soonest if state[_ALARM] < 0 else min(soonest, state[_ALARM])) - now)

    def wait_for(self, frames: int, *, every_pause: bool = False) -> None:
        """Report this pause next when it is so long."""
        self._state[_WAIT] = frames
        if every_pause:
            self._state[_FIRST_WAIT] = frames

    def set_alarm(self, frame: int) -> None:
        self._state[_ALARM] = frame


@kernel(_nrt=False)
def _follow(
    log_posteriors: Floats, loudness: Floats, base: int, stop: int, state: np.ndarray, peaks: np.ndarray
) -> tuple[int, int]:
    """Go on until something happens. The first columns are silence, vowels and sonorant consonants."""
    edge = state[_EDGE_FRAMES]
    while True:
        if 0 <= state[_ALARM] <= state[_NOW]:
            state[_ALARM] = -1
            return state[_NOW], ALARM
        if state[_NOW] == stop:
            return stop, NOTHING
        row, level = log_posteriors[state[_NOW] - base], loudness[state[_NOW] - base]
        now = state[_NOW] = state[_NOW] + 1
        is_speech = row[0] < _LOG_HALF and level > 0
        is_voiced = is_speech and math.exp(row[1]) + math.exp(row[2]) > 0.5

        if not state[_SPEAKING]:
            state[_RUN] = max(state[_RUN], now - edge) if is_speech else now
            if is_voiced and not state[_VOICED]:
                state[_ONSET] = state[_RUN]
            state[_VOICED] = max(state[_VOICED] + (1 if is_voiced else -1), 0)
            if state[_VOICED] < state[_ONSET_FRAMES]:
                continue
            state[_SPEAKING], state[_LOUD_UNTIL], state[_SPEECH_UNTIL], peaks[_NEWEST] = 1, now, now, level
            return now, START

        if (now - state[_ONSET]) % state[_RISE_FRAMES] == 0:
            peaks[_OLD] = max(peaks[_OLD] * _FADE, peaks[_RECENT])
            peaks[_RECENT], peaks[_NEWEST] = peaks[_NEWEST], 0
        latest = max(peaks[_NEWEST], peaks[_RECENT])
        if is_voiced:
            state[_VOICED] += 1
            peaks[_NEWEST] = max(peaks[_NEWEST], level)
        if is_speech and level >= _BACKGROUND * max(latest, peaks[_OLD]):
            state[_LOUD_UNTIL] = now
        if is_speech and now - state[_LOUD_UNTIL] <= edge:
            state[_SPEECH_UNTIL], state[_WAIT] = now, state[_FIRST_WAIT]
            if is_voiced and peaks[_OLD] > 0 and latest <= FAR_LOUDER * peaks[_OLD] < level:
                return now, LOUDER
        elif now - state[_SPEECH_UNTIL] >= state[_WAIT] + edge * is_speech:  # which may be a word's beginning
            return now, PAUSE
