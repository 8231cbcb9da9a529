"""Counting errors as NIST's sclite does, and the uncertainty of the counts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import nan, sqrt
from statistics import NormalDist
from typing import Literal

import kaldialign
import numpy as np

from .errors import DataError
from .phonetics import CLASSES, PHONE_CLASSES, TIMIT_CLASSES

# The spellings overlap only in SIL, which agrees, and V.
_CLASSES_OF = {**TIMIT_CLASSES, **PHONE_CLASSES}


def class_string(labels: Iterable[str]) -> tuple[str, ...]:
    """The classes of TIMIT (lower-case) or ARPAbet (upper-case) phones, with equal neighbours merged.

    ``V`` is the phone of "vine" here. For labels that are classes already, use ``merge_repeats``.
    """
    try:
        return merge_repeats(name for label in labels for name in _CLASSES_OF[label])
    except KeyError as unknown:
        hint = " but a broad class" if unknown.args[0] in CLASSES else ""
        raise DataError(f"{unknown} is not a TIMIT or ARPAbet phone{hint}") from None


def merge_repeats(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(label for label, _ in groupby(labels))


@dataclass(frozen=True)
class Errors:
    """How often each (reference, hypothesis) pair was aligned; None is the gap. Add them with + or sum."""

    pairs: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)

    def __add__(self, other: "Errors") -> "Errors":
        return Errors(self.pairs + other.pairs)

    def __radd__(self, other: Literal[0]) -> "Errors":
        return self if other == 0 else NotImplemented

    @property
    def total(self) -> int:
        """The number of reference tokens."""
        return self.pairs.total() - self.insertions

    @property
    def hits(self) -> int:
        return sum(count for (said, heard), count in self.pairs.items() if said == heard)

    @property
    def deletions(self) -> int:
        return sum(count for (_, heard), count in self.pairs.items() if heard is None)

    @property
    def insertions(self) -> int:
        return sum(count for (said, _), count in self.pairs.items() if said is None)

    @property
    def substitutions(self) -> int:
        return self.total - self.hits - self.deletions

    @property
    def correct(self) -> float:
        """(N - S - D) / N, as a fraction; NaN with no reference tokens."""
        return self.hits / self.total if self.total else nan

    @property
    def accuracy(self) -> float:
        """(N - S - D - I) / N, as a fraction; NaN with no reference tokens."""
        return (self.hits - self.insertions) / self.total if self.total else nan

    @property
    def confusions(self) -> Counter[tuple[str | None, str | None]]:
        """The pairs that are errors."""
        return Counter({pair: count for pair, count in self.pairs.items() if pair[0] != pair[1]})


def count_errors(reference: str | Iterable[str], hypothesis: str | Iterable[str]) -> Errors:
    """Align with NIST's weights (insertion 3, deletion 3, substitution 4). A string is split into words."""
    said, heard = (side.split() if isinstance(side, str) else [*side] for side in (reference, hypothesis))
    alignment = kaldialign.align(said, heard, "", sclite_mode=True)
    return Errors(Counter((left or None, right or None) for left, right in alignment))


def wilson_interval(successes: int, trials: int, level: float = 0.95) -> tuple[float, float]:
    """Wilson's score interval for a proportion of independent trials."""
    if not trials:
        return 0.0, 1.0
    z = NormalDist().inv_cdf((1 + level) / 2)
    centre = successes + z * z / 2
    spread = z * sqrt(successes * (trials - successes) / trials + z * z / 4)
    return max((centre - spread) / (trials + z * z), 0.0), min((centre + spread) / (trials + z * z), 1.0)


def bootstrap_interval(
    groups: Sequence[Errors],
    measure: Literal["accuracy", "correct"] = "accuracy",
    *,
    level: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> tuple[float, float]:
    """A percentile interval from resampling whole groups: utterances, or speakers if summed by speaker."""
    totals = np.array([group.total for group in groups])
    if not totals.any():
        return nan, nan
    gains = np.array([group.hits - (group.insertions if measure == "accuracy" else 0) for group in groups])
    random = np.random.default_rng(seed)
    draws = (random.integers(len(groups), size=len(groups)) for _ in range(resamples))
    values = [gains[draw].sum() / total for draw in draws if (total := totals[draw].sum())]
    low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2])
    return float(low), float(high)
