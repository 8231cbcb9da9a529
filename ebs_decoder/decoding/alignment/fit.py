"""How well a route bears its transcript out. Words are judged by their gain over the filler."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ...graphs.phone_graph import NONE
from .legs import Leg, Legs
from .transcript import Transcript

SHORTEST_WORD_SECONDS = 0.08
#: Shares of the gain that words would have if they matched every frame's best sound.
_LEAST_FOR_A_WORD, _LEAST_FOR_ALL = -0.25, 0.25
#: Words that the search could pick from much text, or place anywhere in much speech, must match better.
_LEAST_FOR_A_PART, _BEYOND_CHANCE_SECONDS = 0.55, 3.0
_ALLOWANCE_SECONDS = 0.15  # of that gain may be missing too, as a few words vary more than many
_SURE_SECONDS = 1.0  # with this much speech in its words, a surplus of text does not make a transcript wrong


class Fit(NamedTuple):
    score: float  # from 0 to 1
    problem: str | None  # why the transcript is mostly wrong


def judge(route: Iterable[Leg], legs: Legs, transcript: Transcript, duration: float) -> Fit:
    """It is wrong if most of its words are not found and most speech is not in them, or if all fit badly."""
    tokens, words, whole = [], [np.empty((0, 3))], np.zeros(3)
    for leg in route:
        sums = _running_sums(leg, legs)
        token, start, end, is_note = np.array([*_words(leg, legs)], int).reshape(-1, 4).T
        spans = sums[end] - sums[start]
        whole += sums[-1] - spans[is_note == 1].sum(axis=0)
        tokens += token[is_note == 0].tolist()
        words.append(spans[is_note == 0])
    gain, room, speech = np.concatenate(words).T
    is_right = gain >= _LEAST_FOR_A_WORD * room
    due = transcript.spoken
    found = len(due.intersection(np.array(tokens)[is_right].tolist()))
    share = found / len(due) if due else 1.0
    score = share * float(np.clip(gain.sum() / whole[1], 0, 1) if due and whole[1] > 0 else 1)

    problem = None
    covered = speech[is_right].sum()
    least = _LEAST_FOR_ALL * room.sum() - _ALLOWANCE_SECONDS * legs.second
    if share < 0.5 or covered < whole[2] / 2:
        least = max(least, min(_LEAST_FOR_A_PART * room.sum(), _BEYOND_CHANCE_SECONDS * legs.second))
    if (share <= 0.5 and covered < whole[2] / 2) or (share < 0.5 and covered < _SURE_SECONDS):
        problem = f"only {found:,} of its {len(due):,} word{'s' * (len(due) > 1)} can be found"
        if len(due) * SHORTEST_WORD_SECONDS > duration:
            return Fit(score, f"{duration:.2f} s is too short to say it in")
    elif gain.sum() < least:
        problem = "its words match the speech little better than any sounds would"
    if problem and not is_right.all():
        problem += f'; "{transcript.tokens[tokens[gain.argmin()]]}" fits worst'
    return Fit(score, problem)


def _running_sums(leg: Leg, legs: Legs) -> np.ndarray:
    """(frames + 1, 3): the gain, the most that could be gained, and the seconds of speech."""
    frames = leg.frames
    sums = np.zeros((len(leg.units) + 1, 3))
    sums[:, 0] = legs.gains(leg)
    sums[1:, 1] = np.cumsum(legs.best[frames] - legs.filler[frames], dtype=float)
    sums[1:, 2] = np.cumsum(legs.is_speech[frames]) * legs.frame_step
    return sums


def _words(leg: Leg, legs: Legs) -> Iterator[tuple[int, int, int, bool]]:
    """Each word's token, its frames within the leg, and whether it stands for any sound."""
    pieces, any_sound, start = leg.pieces, legs.any_sound, 0
    first = leg.frames.start
    for token, end, phone in pieces[(pieces["word"] != NONE) | pieces["pause"]][
        ["tag", "end", "phone"]
    ].tolist():
        if token != NONE:
            yield token, start, end - first, phone == any_sound
        start = end - first
