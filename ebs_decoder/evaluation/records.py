"""What an evaluation found. Rates are fractions, and NaN (null in JSON) where there is nothing to count."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from ..results import Status
from ..scoring import Errors, bootstrap_interval, wilson_interval


class Share(NamedTuple):
    part: int
    whole: int

    @property
    def rate(self) -> float:
        return self.part / self.whole if self.whole else math.nan

    @staticmethod
    def of(outcomes: Iterable[bool]) -> "Share":
        listed = list(outcomes)
        return Share(sum(listed), len(listed))


@dataclass(frozen=True, slots=True)
class Trial:
    """One recording. If it could not be read, all of its words and classes count as deleted."""

    audio: str
    speaker: str
    reference: tuple[str, ...]
    hypothesis: tuple[str, ...]  # the forced choice, whatever the status
    status: Status
    confidence: float
    in_grammar: bool  # whether the grammar holds the reference
    duration: float
    words: Errors | None  # None where words were not scored, or none were said
    classes: Errors | None  # of the unconstrained segmentation; None without phone labels
    error: str | None = None

    @property
    def right(self) -> bool:
        return self.hypothesis == self.reference

    @property
    def accepted(self) -> bool:
        return self.status == "ok"


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The figures for a set of trials. ``dataclasses.replace(it, trials=...)`` gives those of a subset."""

    trials: tuple[Trial, ...]
    model: str
    threshold: float
    vocabulary: tuple[str, ...]  # the grammar's words; none where only classes were scored
    alike: frozenset[tuple[str, str]] = frozenset()  # ordered pairs of words that share a class string
    unknown_words: tuple[str, ...] = ()  # in the transcripts, but left out of the grammar

    @cached_property
    def words(self) -> Errors:
        """With a forced choice: rejection is ignored."""
        return _total(trial.words for trial in self.trials)

    @cached_property
    def classes(self) -> Errors:
        return _total(trial.classes for trial in self.trials)

    @cached_property
    def word_interval(self) -> tuple[float, float]:
        """95%, for ``words.accuracy``: Wilson's for isolated words, or else a bootstrap over recordings."""
        groups = [trial.words for trial in self.trials if trial.words]
        if groups and all(group.pairs.total() == 1 for group in groups):
            return wilson_interval(self.words.hits, self.words.total)
        return _interval(groups)

    @cached_property
    def class_interval(self) -> tuple[float, float]:
        """95%, for ``classes.accuracy``: a bootstrap over recordings."""
        return _interval([trial.classes for trial in self.trials if trial.classes])

    @property
    def class_string_right(self) -> Share:
        """The words that were heard as themselves, or as a word that shares a class string with them."""
        near = sum(count for pair, count in self.words.pairs.items() if pair in self.alike)
        return Share(self.words.hits + near, self.words.total)

    @property
    def sentences_right(self) -> Share:
        return Share.of(trial.right for trial in self.trials if trial.words)

    @property
    def accuracy_with_rejection(self) -> float:
        """Word accuracy where the words of a rejected recording count as deleted."""
        kept = _total(trial.words for trial in self.trials if trial.accepted)
        return Share(kept.hits - kept.insertions, self.words.total).rate

    @property
    def right_rejected(self) -> Share:
        return Share.of(not t.accepted for t in self._decoded if t.in_grammar and t.right)

    @property
    def wrong_rejected(self) -> Share:
        return Share.of(not t.accepted for t in self._decoded if t.in_grammar and not t.right)

    @property
    def outside_accepted(self) -> Share:
        """Among recordings of something that the grammar lacks, or of nothing."""
        return Share.of(trial.accepted for trial in self._decoded if not trial.in_grammar)

    @property
    def failures(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.status == "error"]

    @property
    def duration(self) -> float:
        return sum(trial.duration for trial in self.trials)

    @cached_property
    def speakers(self) -> dict[str, "Evaluation"]:
        groups: dict[str, list[Trial]] = {}
        for trial in self.trials:
            groups.setdefault(trial.speaker, []).append(trial)
        return {speaker: replace(self, trials=tuple(groups[speaker])) for speaker in sorted(groups)}

    @property
    def _decoded(self) -> list[Trial]:
        return [trial for trial in self.trials if self.vocabulary and trial.status != "error"]

    def to_dict(self) -> dict[str, Any]:
        """What ``ebs evaluate --format json`` prints."""
        words = self.words.total and {
            **_counts(self.words),
            "interval": [_number(bound) for bound in self.word_interval],
            "sentences_right": _share(self.sentences_right),
            "class_string_right": _share(self.class_string_right),
            "confusions": _confusions(self.words),
        }
        rejection = self.vocabulary and {
            "threshold": self.threshold,
            "accuracy": _number(self.accuracy_with_rejection),
            "right_rejected": _share(self.right_rejected),
            "wrong_rejected": _share(self.wrong_rejected),
            "outside_accepted": _share(self.outside_accepted),
        }
        classes = self.classes.total and {
            **_counts(self.classes),
            "interval": [_number(bound) for bound in self.class_interval],
            "confusions": _confusions(self.classes),
        }
        return {
            "model": self.model,
            "recordings": len(self.trials),
            "duration": round(self.duration, 3),
            "words": words or None,
            "rejection": rejection or None,
            "classes": classes or None,
            "speakers": {
                speaker: {
                    "recordings": len(own.trials),
                    "words": _counts(own.words) if own.words.total else None,
                    "classes": _counts(own.classes) if own.classes.total else None,
                }
                for speaker, own in self.speakers.items()
            },
            "unknown_words": list(self.unknown_words),
            "failures": [{"audio": trial.audio, "error": trial.error} for trial in self.failures],
        }


def _interval(groups: list[Errors]) -> tuple[float, float]:
    """Where all recordings score alike a bootstrap has no spread, and would pass for certainty."""
    low, high = bootstrap_interval(groups)
    total = _total(groups)
    if low == high >= 0:
        return wilson_interval(total.hits - total.insertions, total.total)
    return low, high


def _total(parts: Iterable[Errors | None]) -> Errors:
    total = Errors()
    for part in filter(None, parts):
        total.pairs.update(part.pairs)  # in place, as sum() would copy every pair for every recording
    return total


def _number(value: float) -> float | None:
    return None if math.isnan(value) else round(value, 6)


def _share(share: Share) -> dict[str, Any]:
    return {"count": share.part, "of": share.whole, "rate": _number(share.rate)}


def _counts(errors: Errors) -> dict[str, Any]:
    counts = {name: getattr(errors, name) for name in ("total", "substitutions", "deletions", "insertions")}
    return {"accuracy": _number(errors.accuracy), "correct": _number(errors.correct), **counts}


def _confusions(errors: Errors) -> list[dict[str, Any]]:
    return [
        {"said": said, "heard": heard, "count": count}
        for (said, heard), count in errors.confusions.most_common()
    ]
