"""The words that the paper model's phone weights are fitted on.

Four small SVMs do not learn speakers by heart, so any speaker's will do.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from ..._base.arrays import Floats
from ...acoustic.model import Model
from ...grammar import Lexicon
from ..default.aligned import Aligned, as_heard
from ..default.dice import Dice
from ..default.phone_tree import PAUSE
from ..default.takes import Take, TakeMaker
from ..recordings import Progress, Recording, counted
from .clips import rerecorded

_ALIGNED = 2500  # recordings to cut words from
_LONE_WORDS, _CUT_WORDS, _STRINGS = 1500, 2400, 160
#: Five classes tell long words apart with ease, so short ones teach the most.
_MOST_PHONES = 6
#: A word that is said alone lasts about this many 10 ms frames, and so many more for each phone.
_LONE_FRAMES, _FRAMES_A_PHONE = 18, 7


def careful_speech(recordings: Sequence[Recording], progress: Progress) -> list[Aligned]:
    """In rough recordings four SVMs hear little, and weights fitted there would make weak sounds optional."""
    spoken = [each for each in recordings if each.transcript]
    careful = [each for each in spoken if each.utterance.phones and len(each.utterance.words) > 1] or spoken
    careful = careful[:: len(careful) // _ALIGNED + 1]
    return [as_heard(each, Model.load("default")) for each in counted(careful, "Aligning", progress)]


def trial_words(
    recordings: Sequence[Recording], speech: Sequence[Aligned], lexicon: Lexicon, seed: int
) -> Iterator[tuple[tuple[str, ...], Floats]]:
    """Words really said alone, and then others cut from ``speech``, so that each kind meets its own."""
    dice = Dice(seed)
    lone = [each for each in recordings if each.transcript and len(each.utterance.words) == 1]
    for index in dice.random.permutation(len(lone))[:_LONE_WORDS]:
        yield lone[index].utterance.words, rerecorded(lone[index].samples, dice.random)
    corpora, count = _by_folder(speech, dice), sum(len(item.words) for item in speech)
    drawn = (dice.one_of(corpora).word() for _ in range(count))
    for take in islice((take for take in drawn if _is_as_if_alone(take, lexicon)), _CUT_WORDS):
        yield take.words, rerecorded(take.samples, dice.random)
    for _ in range(min(count, _STRINGS)):
        take = dice.one_of(corpora).string()
        yield take.words, take.samples


def _by_folder(speech: Sequence[Aligned], dice: Dice) -> list[TakeMaker]:
    """Drawn from alike, a small corpus of prompted answers counts as much as a large one of books."""
    folders = defaultdict(list)
    for item in speech:
        if item.words:
            folders[item.recording.utterance.audio.parent].append(item)
    return [TakeMaker(items, dice) for items in folders.values()]


def _is_as_if_alone(take: Take, lexicon: Lexicon) -> bool:
    """Durations tell much here, so a hurried word would teach the wrong ones."""
    (word,) = take.words
    if word not in lexicon:
        return False
    phones = len(lexicon.pronunciations(word)[0].symbols)
    frames = int(np.count_nonzero(take.units != PAUSE))
    return phones <= _MOST_PHONES and frames >= _LONE_FRAMES + _FRAMES_A_PHONE * phones
