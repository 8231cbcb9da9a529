"""Fitting the kernel map: batches, the losses and the optimisers."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import torch

from ...acoustic.default.layers import Layer
from ...acoustic.default.levels import TrackedLevels
from ...acoustic.default.stepping import GROUP
from ...acoustic.hierarchy import Hierarchy
from ...grammar import Lexicon
from ...phonetics import CLASSES
from .clips import MIXES, ClipMaker
from .kernel_map import KernelMap, Shape
from .path_loss import path_gradient, unit_transitions
from .word_loss import WordLoss

BATCH_FRAMES = 12288
_GAP = 3  # zero frames that keep the clips of a batch from seeing each other
_WARM_UP_STEPS, _DECAY_SHARE = 30, 0.7
_MATRIX_RATE, _OTHER_RATE = 0.015, 3e-3
_PATH_WEIGHT, _PATH_SCALE, _PATH_PRIOR_SCALE = 2.0, 0.3, 0.6
_WORD_WEIGHT, _WORD_SCALE, _WORD_PRIOR_SCALE = 3.0, 0.15, 0.4
_WORDS_FROM = 0.836  # the share of the steps after which the loss over words joins in
#: bfloat16 is several times as fast where the processor has it, and far slower where it is emulated.
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class Batch(NamedTuple):
    levels: np.ndarray  # (frames, parameters): clips end to end
    clips: np.ndarray  # (frames,) each one's clip, -1 between them
    units: np.ndarray  # (frames,)
    taught: np.ndarray  # (frames,)
    spans: list[tuple[int, int]]
    lone_words: list[tuple[str, int, int]]  # and the spans of their clips


class Round(NamedTuple):
    """Steps over which the rate rises and falls."""

    steps: range
    rate: float  # at its peak, as a share of the full one
    whole_paths: bool


class Learner:
    """Every step draws from its own seed, so one that is stopped and restored carries on the same."""

    def __init__(self, hierarchy: Hierarchy, shape: Shape, seed: int) -> None:
        self.network, self._hierarchy, self._seed = (
            KernelMap(shape, len(hierarchy.forks), seed),
            hierarchy,
            seed,
        )
        matrices = self.network.matrices()
        others = [p for p in self.network.parameters() if not any(p is matrix for matrix in matrices)]
        self._optimisers = {
            _MATRIX_RATE: torch.optim.Muon(matrices, weight_decay=0.1, ns_steps=4),
            _OTHER_RATE: torch.optim.AdamW(others, weight_decay=0.01, fused=True),
        }
        self._parts: list[Any] = [self.network, *self._optimisers.values()]

    def state(self) -> list[dict[str, Any]]:
        return [each.state_dict() for each in self._parts]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for each, saved in zip(self._parts, state, strict=True):
            each.load_state_dict(saved)

    def layers(self, clips: ClipMaker) -> list[Layer]:
        batch = _batch(clips, (self._seed,), 4 * BATCH_FRAMES)
        return self.network.layers(batch.levels, batch.clips)

    def fit(self, clips: ClipMaker, this: Round, done: int, total: int, lexicon: Lexicon) -> Iterator[int]:
        """Take a round's steps from ``done`` on. Yields the number done."""
        steps = this.steps
        units = len(self._hierarchy.units)
        transitions = unit_transitions(clips.speech, units) if this.whole_paths else None
        counts = sum(np.bincount(item.units, minlength=units) for item in clips.speech) + np.ones(units)
        log_priors = np.log(counts / counts.sum(), dtype=np.float32)
        words_from = round(_WORDS_FROM * total)
        said = (word for item in clips.speech for word, _, _ in item.words)
        words = WordLoss(said, lexicon) if steps.stop > words_from else None

        def batch_of(step: int) -> Batch:
            clips.mix = [mix for mix in MIXES if step >= round(mix.start * total)][-1]
            return _batch(clips, (self._seed, step), BATCH_FRAMES)

        with ThreadPoolExecutor(1) as pool:  # each batch is made while the one before it is being learned
            coming = pool.submit(batch_of, done)
            for step in range(done, steps.stop):
                batch, coming = coming.result(), pool.submit(batch_of, step + 1)
                torch.manual_seed(self._seed + step)
                with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
                    levels = torch.from_numpy(batch.levels).to(
                        torch.bfloat16 if _HAS_BFLOAT16 else torch.float32
                    )
                    log_odds = self.network(levels, batch.clips)
                late = words if step >= words_from else None
                log_odds.backward(self._gradient(log_odds.detach(), batch, log_priors, transitions, late))
                share = min(
                    (step - steps.start + 1) / _WARM_UP_STEPS,
                    1,
                    (steps.stop - step) / len(steps) / _DECAY_SHARE,
                )
                for rate, optimiser in self._optimisers.items():
                    optimiser.param_groups[0]["lr"] = rate * this.rate * share
                    optimiser.step()
                    optimiser.zero_grad()
                yield step + 1

    def _gradient(
        self,
        log_odds: torch.Tensor,
        batch: Batch,
        log_priors: np.ndarray,
        transitions: np.ndarray | None,
        words: WordLoss | None,
    ) -> torch.Tensor:
        """Every loss's gradient is an excess of occupancy, which the tree turns into each fork's."""
        log_posteriors = self._hierarchy.log_posteriors(log_odds.numpy())
        if transitions is None:
            excess = np.zeros((len(log_odds), len(log_priors)), np.float32)
        else:
            scores = log_posteriors - _PATH_PRIOR_SCALE * log_priors
            scores[:, : len(CLASSES)] = -30
            likelihoods = np.exp(np.maximum(_PATH_SCALE * scores, -20))
            excess = _PATH_WEIGHT * path_gradient(likelihoods, batch.units, batch.spans, transitions)
        if words is not None:
            for word, start, end in batch.lone_words:
                scores = _WORD_SCALE * (log_posteriors[start:end] - _WORD_PRIOR_SCALE * log_priors)
                excess[start:end] += _WORD_WEIGHT * words.gradient(scores, word)
        excess[np.arange(len(excess)), batch.units] -= 1
        excess *= batch.taught[:, None] / np.float32(len(excess))
        signs, shares = torch.from_numpy(self._hierarchy.signs), torch.from_numpy(excess)
        return shares @ (signs > 0).float() - shares @ signs.abs() * log_odds.sigmoid()


def _batch(clips: ClipMaker, seed: tuple[int, ...], frames: int) -> Batch:
    clips.dice.seed(*seed)
    levels = np.zeros((frames, TrackedLevels.width), np.float32)
    batch = Batch(levels, np.full(frames, -1), np.zeros(frames, np.intp), np.zeros(frames, bool), [], [])
    start = 0
    while start < frames:
        clip = clips.clip()
        end = min(start + len(clip.units), frames)
        batch.levels[start:end], batch.units[start:end], batch.taught[start:end] = (
            each[: end - start] for each in clip[:3]
        )
        batch.clips[start:end] = len(batch.spans)
        batch.spans.append((start, end))
        if len(clip.words) == 1 and end < frames:
            batch.lone_words.append((clip.words[0], start, end))
        start = -(-(end + _GAP) // GROUP) * GROUP
    np.rint(levels, out=levels)
    return batch
