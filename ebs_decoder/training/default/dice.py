"""Seeded draws of the kinds that augmentation needs."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")


class Dice:
    def __init__(self, *seed: int) -> None:
        self.seed(*seed)

    def seed(self, *seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def maybe(self, probability: float) -> bool:
        """`chance`, with no draw at 0 or 1, so that a setting which is off moves no other draw."""
        return self.chance(probability) if 0 < probability < 1 else bool(probability)

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.random.random()

    def whole(self, low: int, stop: int) -> int:
        return int(self.between(low, stop))

    def gain(self, lowest_db: float, highest_db: float) -> np.float32:
        """Of power."""
        return np.float32(10 ** (self.between(lowest_db, highest_db) / 10))

    def one_of(self, items: Sequence[Item]) -> Item:
        return items[self.whole(0, len(items))]

    def pick(self, cumulative_odds: np.ndarray) -> int:
        return int(cumulative_odds.searchsorted(self.random.random() * cumulative_odds[-1]))

    def run(self, rows: np.ndarray, length: int) -> np.ndarray:
        """Consecutive rows from a random start, wrapping around."""
        first = self.whole(0, len(rows))
        return rows.take(np.arange(first, first + length), axis=0, mode="wrap")
