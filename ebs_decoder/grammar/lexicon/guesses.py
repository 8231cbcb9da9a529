"""Pronunciations for words that no dictionary has."""

from typing import NamedTuple


class Guess(NamedTuple):
    word: str
    ways: tuple[tuple[str, float], ...]  # phones with stress marks and their weight; the first has 1
    near: tuple[str, ...] = ()  # known words that it may be a slip for

    @property
    def phones(self) -> str:
        """The first guess."""
        return self.ways[0][0]
