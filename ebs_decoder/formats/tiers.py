"""What the time-aligned formats share: which paths to write, their tiers, and how to spell a time."""

from collections.abc import Iterable, Iterator
from copy import copy
from functools import lru_cache
from itertools import starmap
from typing import Literal, NamedTuple, TypeVar, get_args

from ..errors import OptionError
from ..results import Mismatch, Result, Segmentation, SpotResult

Tier = Literal["words", "phones", "classes"]
TIERS: tuple[Tier, ...] = get_args(Tier)
AnyPath = TypeVar("AnyPath", bound=Segmentation)


class Interval(NamedTuple):
    label: str
    start: float
    end: float
    confidence: float | None = None


def accepted_paths(result: Result) -> tuple[Segmentation, ...]:
    """These formats have no status, so a rejected hypothesis in one would pass for a recognised one."""
    return () if result.status != "ok" and hasattr(result, "hypotheses") else result.paths


def mismatches(found: Result | Segmentation | None) -> tuple[Mismatch, ...]:
    """Only an alignment has any."""
    return getattr(found, "mismatches", ())


def in_passing(paths: Iterable[AnyPath]) -> Iterator[AnyPath]:
    """A path keeps the times that it works out. Its copy takes them with it when it has been written."""
    return (copy(path) if rank else path for rank, path in enumerate(paths))


def intervals(path: Segmentation, tier: Tier) -> list[Interval]:
    if tier not in TIERS:
        raise OptionError(f"tier must be one of {', '.join(TIERS)}, not {tier!r}")
    if tier == "words":
        return [Interval(*word[:4]) for word in getattr(path, "words", ())]
    return list(starmap(Interval, path.phones if tier == "phones" else path.segments))


def tier_name(path: Segmentation | None, tier: str) -> str:
    """With its speaker, as the Montreal Forced Aligner writes it."""
    speaker = getattr(path, "speaker", None)
    return tier if speaker is None else f"{speaker} - {tier}"


def spotted_words(result: SpotResult) -> list[Interval]:
    words = [Interval(*word[:4]) for found in result.detections for word in found.words]
    return sorted(words, key=lambda word: word.start)


@lru_cache(maxsize=1 << 15)
def seconds(time: float) -> str:
    """Never with an exponent, which Praat's readers refuse."""
    whole, _, fraction = f"{time:.9f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"
