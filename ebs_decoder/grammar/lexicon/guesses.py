"""Pronunciations for words that no dictionary has."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from ..text import unaccented
from . import cmu
from .letter_to_sound import LETTERS, Ways, bundled_model, merge_stresses

_LONGEST = 50
_GUESSABLE = re.compile(f"[{LETTERS}]{{1,{_LONGEST}}}")
_MOST_WAYS = 4
_LIGHTEST = 0.05  # beside the first guess
_LONGEST_ACRONYM = 5
_USUAL = 5  # words of CMUdict
_VOWEL = re.compile("[aeiouy]")
_POSSESSIVE = re.compile(r"(.+)'s")
_HISSES, _VOICELESS = {"S", "Z", "SH", "ZH", "CH", "JH"}, {"P", "T", "K", "F", "TH"}


class Guess(NamedTuple):
    """A word that no dictionary has, and how it is taken to sound."""

    word: str
    ways: tuple[tuple[str, float], ...]  # phones with stress marks and their weight; the first has 1
    near: tuple[str, ...] = ()  # known words that it may be a slip for

    @property
    def phones(self) -> str:
        """The first guess."""
        return self.ways[0][0]

    def __str__(self) -> str:
        near = f" (did you mean {', '.join(self.near)}?)" if self.near else ""
        return f"guessed {self.word!r} as {self.phones}{near}"


def can_guess(word: str) -> bool:
    """Whether a folded word is in Latin letters, and not absurdly long."""
    return bool(_GUESSABLE.fullmatch(unaccented(word)) and word.strip("'"))


def guess_ways(
    words: Sequence[str], listed: Callable[[str], Sequence[str]], capitals: Collection[str] = ()
) -> dict[str, tuple[tuple[str, float], ...]]:
    """``listed`` gives a known word's entries. ``capitals`` are the words that were typed as acronyms are."""
    stems = {word: _stem(unaccented(word)) for word in words}
    tails = [stem[1:] for stem in stems.values() if _is_letter_and_word(stem)]
    said = bundled_model().pronounce([*stems.values(), *tails]) if words else {}
    found = {}
    for word, stem in stems.items():
        ways = [(entry, 1.0) for entry in listed(stem)] or _with_letters(stem, said, word in capitals)
        if stem != unaccented(word):
            ways = [(_possessive(phones), chance) for phones, chance in ways]
        found[word] = _likeliest(ways)
    return found


def _stem(word: str) -> str:
    """A possessive is said as its stem is."""
    match = _POSSESSIVE.fullmatch(word)
    return match[1] if match and match[1].strip("'") else word


def _possessive(phones: str) -> str:
    last = phones.split()[-1]
    return f"{phones} {'IH0 Z' if last in _HISSES else 'S' if last in _VOICELESS else 'Z'}"


def _with_letters(word: str, said: dict[str, Ways], capitals: bool) -> Ways:
    """Add the word spelled out: first where it is plainly an acronym, and last where it could be one."""
    ways = said[word]
    best = ways[0][1] if ways else 1.0
    if _is_letter_and_word(word):  # hvac, mbeki
        ways = ways + [(f"{_spelled(word[0])} {phones}", best) for phones, _ in said[word[1:]][:1]]
    if not ways or _is_unsayable(word) or (capitals and len(word) < _LONGEST_ACRONYM):
        return [(_spelled(word), 4 * best), *ways]
    if len(word) <= (_LONGEST_ACRONYM if capitals else 3):
        return [*ways, (_spelled(word), best / 4)]
    return ways


def _is_unsayable(word: str) -> bool:
    """Whether it has no vowel, or is short, with one vowel, and begins or ends as English words do not."""
    if re.search(r"(.)\1\1", word) and len(set(word)) > 1:  # hmmm, shhh
        return False
    clusters = _VOWEL.split(word.replace("'", ""))
    if len(clusters) == 2 and len(word) <= _LONGEST_ACRONYM:
        return not (_is_usual_start(clusters[0]) and _is_usual_end(clusters[1]))
    return len(clusters) == 1


def _is_letter_and_word(word: str) -> bool:
    start = _VOWEL.split(word)[0]
    return (
        1 < len(start) < len(word) - 1
        and "'" not in start
        and not _is_usual_start(start)
        and _is_usual_start(start[1:])
    )


@lru_cache(maxsize=1024)
def _is_usual_start(consonants: str) -> bool:
    return len(consonants) < 2 or cmu.has_several(f"\n{consonants}[aeiouy][a-z]{{3}}", _USUAL)


@lru_cache(maxsize=1024)
def _is_usual_end(consonants: str) -> bool:
    return len(consonants) < 2 or cmu.has_several(f"{consonants} (?<=[aeiouy]{consonants} )", _USUAL)


@cache
def _letter_name(letter: str) -> str:
    return cmu.entries(f"{letter}.")[0]


def _spelled(word: str) -> str:
    return " ".join(_letter_name(letter) for letter in word if letter != "'")


def _likeliest(ways: Ways) -> tuple[tuple[str, float], ...]:
    ways = merge_stresses(ways)[:_MOST_WAYS]
    weighted = ((phones, round(chance / ways[0][1], 2)) for phones, chance in ways)
    return tuple(way for way in weighted if way[1] >= _LIGHTEST)
