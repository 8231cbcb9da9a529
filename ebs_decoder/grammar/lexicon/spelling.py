"""Guessing which word was meant."""

from collections.abc import Collection
from string import ascii_lowercase

_ENDINGS = ("s", "'s", "ed", "ing", "th", "ly", "er")
_LONGEST = 40
_SUGGESTIONS = 3


def near_matches(word: str, own: Collection[str], standard: Collection[str], far: bool = True) -> list[str]:
    """The user's ``own`` words come first, then those that keep every typed letter, then the common ones.

    Only with ``far`` is more than one slip looked for, which takes a hundred times as long.
    """
    if len(word) > _LONGEST or not any(map(str.isalpha, word)):
        return []
    matches = [edit for edit in _one_slip_from(word) if edit in own or edit in standard]
    if far and not matches:
        import difflib

        letters = set(word)
        similar = [
            known
            for known in (*own, *standard)
            if known[0] == word[0] and len(letters.symmetric_difference(known)) <= 3
        ]
        return difflib.get_close_matches(word, dict.fromkeys(similar), _SUGGESTIONS, cutoff=0.82)

    def rank(match: str) -> tuple[bool, bool, int, str]:
        # CMUdict has no counts and is full of surnames, which take fewer endings than common words do.
        inflections = sum(match + ending in standard for ending in _ENDINGS)
        return match not in own, not set(word) <= set(match), -inflections, match

    return sorted(matches, key=rank)[:_SUGGESTIONS]


def _one_slip_from(word: str) -> set[str]:
    edits = set()
    for cut in range(len(word) + 1):
        head, tail = word[:cut], word[cut:]
        edits |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        edits |= {head + letter + rest for letter in ascii_lowercase + "'" for rest in (tail, tail[1:])}
    return edits
