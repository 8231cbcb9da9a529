"""Guessing which word was meant."""

from collections.abc import Mapping
from string import ascii_lowercase

_ENDINGS = ("s", "'s", "ed", "ing", "th", "ly", "er")
_LETTERS = ascii_lowercase + "'"
_LONGEST = 40
_SUGGESTIONS = 3


def near_matches(
    word: str, own: Mapping[str, object], standard: Mapping[str, object], far: bool = True
) -> list[str]:
    """The user's ``own`` words come first, then those that keep every typed letter, then the common ones.

    Only with ``far`` is more than one slip looked for, which takes a hundred times as long.
    """
    if len(word) > _LONGEST or not any(map(str.isalpha, word)):
        return []
    edits = _one_slip_from(word)
    matches = {*filter(own.__contains__, edits), *filter(standard.__contains__, edits)}
    if far and not matches:
        import difflib

        letters = set(word)
        similar = [
            known
            for known in (*own, *standard)
            if known[0] == word[0]
            and abs(len(known) - len(word)) <= 2
            and len(letters.symmetric_difference(known)) <= 3
        ]
        return difflib.get_close_matches(word, dict.fromkeys(similar), _SUGGESTIONS, cutoff=0.82)

    def rank(match: str) -> tuple[bool, bool, int, str]:
        # CMUdict has no counts and is full of surnames, which take fewer endings than common words do.
        inflections = sum(match + ending in standard for ending in _ENDINGS)
        return match not in own, not set(word) <= set(match), -inflections, match

    return sorted(matches, key=rank)[:_SUGGESTIONS]


def _one_slip_from(word: str) -> list[str]:
    edits = []
    for cut in range(len(word) + 1):
        head, tail, rest = word[:cut], word[cut:], word[cut + 1 :]
        edits += [head + rest, head + rest[:1] + tail[:1] + rest[1:]]
        edits += [f"{head}{letter}{end}" for end in (tail, rest) for letter in _LETTERS]
    return edits
