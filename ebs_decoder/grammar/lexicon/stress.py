"""Putting stress marks back on phones."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from ...phonetics import VOWELS
from .cmu import without_stress


def with_stress(phones: Sequence[str], entries: Sequence[str]) -> tuple[str, ...]:
    """The marks come from the first of the closest entries. A vowel said for another takes its mark."""
    for entry in entries:
        if without_stress(entry) == tuple(phones):
            return tuple(entry.split())
    matchers = {entry: SequenceMatcher(None, phones, without_stress(entry)) for entry in entries}
    if not matchers:
        return tuple(phones)
    closest = max(matchers, key=lambda entry: matchers[entry].ratio())
    listed, marked = closest.split(), list(phones)
    for _, start, end, listed_start, listed_end in matchers[closest].get_opcodes():
        vowels = (at for at in range(start, end) if phones[at] in VOWELS)
        marks = (name[2:] for name in listed[listed_start:listed_end] if name[:2] in VOWELS)
        for at, mark in zip(vowels, marks, strict=False):
            marked[at] += mark
    return tuple(marked)
