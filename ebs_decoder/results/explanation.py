"""Why one path beat another, phone by phone and feature by feature.

Where two paths take different leaves in a frame, one fork of the tree parts them. That frame's difference
in score goes to that fork's feature, so the features and the grammar add up to the whole lead.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..acoustic.hierarchy import POSITION_FEATURES
from ..search import StatePath
from .evidence import Evidence

TIMING = "timing"
_WORTH_PRINTING = 0.05


@dataclass(frozen=True, slots=True)
class FeatureVote:
    """``feature`` is as the winner has it, such as ``-nasal``. A negative ``gain`` spoke for the rival."""

    feature: str
    probability: float | None  # of the winner's side, averaged over the frames where it decided
    gain: float

    def __str__(self) -> str:
        probability = "" if self.probability is None else f" p={self.probability:.2f}"
        return f"{self.feature}{probability} ({self.gain:+.1f})"


@dataclass(frozen=True, slots=True)
class PhoneVerdict:
    phone: str
    start: float
    end: float
    rival: tuple[str, ...]  # the rival's phones over the same time
    gain: float
    features: tuple[FeatureVote, ...]  # weightiest first


@dataclass(frozen=True, slots=True)
class Explanation:
    """``lead`` is ``graph_gain`` plus the gains of all phones."""

    winner: str
    runner_up: str | None  # None where the grammar has one sentence: the rival is then the free phone loop
    lead: float
    graph_gain: float
    phones: tuple[PhoneVerdict, ...]

    def __str__(self) -> str:
        rival = "the free phone loop" if self.runner_up is None else f'"{self.runner_up}"'
        lines = [f'"{self.winner}" over {rival} by {self.lead:.1f} (graph weights {self.graph_gain:+.1f})']
        for verdict in self.phones:
            votes = ", ".join(str(vote) for vote in verdict.features[:3] if abs(vote.gain) >= _WORTH_PRINTING)
            span, rivals = f"{verdict.start:5.2f}-{verdict.end:<5.2f}", " ".join(verdict.rival)
            lines.append(
                f"  {span} {verdict.phone:<3} vs {rivals:<11} {verdict.gain:+5.1f}  {votes}".rstrip()
            )
        return "\n".join(lines)


def explain(winner: StatePath, rival: StatePath, evidence: Evidence, *, in_grammar: bool) -> Explanation:
    gains = winner.frame_scores.astype(np.float64) - rival.frame_scores
    rival_spans = _spans(rival)
    rival_at = np.repeat(np.arange(len(rival_spans)), [end - start for _, start, end in rival_spans])
    units = evidence.leaves(winner), evidence.leaves(rival)
    verdicts = tuple(
        PhoneVerdict(
            phone,
            evidence.time(start),
            evidence.time(end),
            tuple(span[0] for span in rival_spans[rival_at[start] : rival_at[end - 1] + 1]),
            float(gains[start:end].sum()),
            _votes(*units, gains, evidence, start, end),
        )
        for phone, start, end in _spans(winner)
    )
    runner_up = " ".join(rival.words) if in_grammar else None
    return Explanation(
        " ".join(winner.words), runner_up, winner.score - rival.score, winner.graph - rival.graph, verdicts
    )


def _spans(path: StatePath) -> list[tuple[str, int, int]]:
    """Phones, or classes for a path that is not all phones."""
    phones = path.phone_spans()
    return list(
        phones if sum(end - start for _, start, end in phones) == len(path.units) else path.class_spans()
    )


def _votes(
    winner: np.ndarray, rival: np.ndarray, gains: np.ndarray, evidence: Evidence, start: int, end: int
) -> tuple[FeatureVote, ...]:
    """``winner`` and ``rival`` hold a unit for each frame."""
    tree = evidence.hierarchy
    frames = start + np.flatnonzero(winner[start:end] != rival[start:end])
    if tree is None:
        return ()
    heard: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for frame, probabilities in zip(frames, evidence.feature_probabilities(frames), strict=True):
        ours, theirs = tree.signs[winner[frame]], tree.signs[rival[frame]]
        fork = int((ours != theirs).argmax())
        present = (ours[fork] or -theirs[fork]) > 0  # a whole class has no side below itself
        feature = tree.forks[fork].feature
        name = TIMING if feature in POSITION_FEATURES else "-+"[int(present)] + feature
        heard[name].append((probabilities[fork] if present else 1 - probabilities[fork], gains[frame]))
    votes = [
        FeatureVote(
            name,
            None if name == TIMING else float(np.mean([p for p, _ in cases])),
            float(sum(g for _, g in cases)),
        )
        for name, cases in heard.items()
    ]
    return tuple(sorted(votes, key=lambda vote: -abs(vote.gain)))
