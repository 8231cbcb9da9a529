"""Learning the feature map that the default model's SVMs share. The only module that imports PyTorch.

The map is a small convolutional network. It is trained under a stand-in logistic node for each fork, which
the SVMs then replace.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ...acoustic.default.filterbank import BANDS
from ...acoustic.default.fixed_point import Layer
from ...acoustic.hierarchy import Hierarchy
from ...phonetics import CLASSES
from .clips import ClipMaker
from .path_loss import path_gradient, unit_transitions

BATCH_FRAMES = 6144
_WIDTH, _DIMENSIONS = 256, 128
_DILATIONS = (1, 2, 2)
_GAP = 2 * max(_DILATIONS)  # zero frames that keep the clips of a batch from seeing each other
_DROPOUT = 0.15
_PATH_WEIGHT, _PATH_SCALE, _PATH_PRIOR_SCALE = 2.0, 0.3, 0.6
#: bfloat16 is several times as fast where the processor has it, and far slower where it is emulated.
_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class Batch(NamedTuple):
    levels: np.ndarray  # (frames, bands): clips end to end
    units: np.ndarray  # (frames,), -1 between clips
    spans: list[tuple[int, int]]


def _reach(taps: int, dilation: int) -> int:
    return dilation * ((taps - 1) // 2)


class _Windows(torch.autograd.Function):
    """(time, values) to (time, places, taps * inputs). Autograd's own backward pass for this is slow."""

    @staticmethod
    def forward(
        context: Any, rows: torch.Tensor, taps: int, dilation: int, stride: int, inputs: int, shift: int
    ) -> torch.Tensor:
        (length, width), reach = rows.shape, _reach(taps, dilation)
        shape = (length // stride, (width - inputs) // shift + 1, taps, inputs)
        context.view = shape, (stride * width, shift, dilation * width, 1)
        context.padded, context.reach, context.length = (length + taps * dilation, width), reach, length
        padded = functional.pad(rows, (0, 0, reach, taps * dilation - reach))
        return padded.as_strided(*context.view).flatten(2)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        padded = gradient.new_zeros(context.padded)
        windows = padded.as_strided(*context.view)
        gradient = gradient.reshape(windows.shape)
        apart = (
            -(-windows.shape[3] // windows.stride(1)) if windows.shape[1] > 1 else 1
        )  # so that none overlap
        for tap, place in product(range(windows.shape[2]), range(apart)):
            windows[:, place::apart, tap] += gradient[:, place::apart, tap]
        return padded[context.reach :][: context.length], *[None] * 5


class _Block(nn.Module):
    """The trainable twin of a `Layer`."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        taps: int,
        dilation: int = 1,
        stride: int = 1,
        shift: int = 1,
        places: int = 1,
    ) -> None:
        super().__init__()
        self.inputs, self.taps, self.dilation, self.stride, self.shift = inputs, taps, dilation, stride, shift
        self.linear = nn.Linear(taps * inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(places * outputs)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        # One matrix product over gathered windows: on a CPU, this is twice as fast as conv2d.
        windows = _Windows.apply(rows, self.taps, self.dilation, self.stride, self.inputs, self.shift)
        return functional.relu(self.norm(self.linear(windows).flatten(1)))

    def layer(self, split: int = 1, residual: bool = False) -> Layer:
        norm = self.norm
        assert norm.running_mean is not None and norm.running_var is not None
        gain = (norm.weight / (norm.running_var + norm.eps).sqrt()).detach()
        weights = self.linear.weight.detach().T.reshape(self.taps, -1, self.linear.out_features)
        return Layer.quantised(
            weights.numpy(), (norm.bias.detach() - gain * norm.running_mean).numpy(), gain.numpy(),
            first=-_reach(self.taps, self.dilation), dilation=self.dilation, stride=self.stride,
            shift=self.shift, split=split, residual=residual,
        )  # fmt: skip


class KernelMap(nn.Module):
    """Two convolutions over time and frequency, then residual ones over time at 20 ms, then back to 10 ms."""

    def __init__(self, hierarchy: Hierarchy, seed: int) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.front = nn.ModuleList(
            [
                _Block(8, 32, 6, stride=2, shift=2, places=17),
                _Block(3 * 32, 64, 3, shift=2 * 32, places=8),
                _Block(8 * 64, _WIDTH, 1),
            ]
        )
        self.trunk = nn.ModuleList([_Block(_WIDTH, _WIDTH, 3, dilation) for dilation in _DILATIONS])
        self.top = _Block(_WIDTH, 2 * _DIMENSIONS, 1)
        self.forks = nn.Linear(_DIMENSIONS, len(hierarchy.forks))
        self.hierarchy, self.signs = hierarchy, torch.tensor(hierarchy.signs)
        # Drawing a fresh dropout mask costs as much as the layer, so each is a slice of this one.
        self._kept = (torch.rand(2 * BATCH_FRAMES, _WIDTH) > _DROPOUT) / (1 - _DROPOUT)

    def forward(self, levels: torch.Tensor, in_clip: torch.Tensor) -> torch.Tensor:
        rows, mask = levels, in_clip[::2, None].to(levels.dtype)
        for block in self.front:
            rows = block(rows) * mask
        self._kept = self._kept.to(rows.dtype)
        for block in self.trunk:
            kept = self._kept[int(torch.randint(BATCH_FRAMES, ())) :][: len(rows)] if self.training else 1
            rows = torch.addcmul(rows, block(rows), mask * kept)
        return self.forks(self.top(rows).view(-1, _DIMENSIONS)).float()

    def layers(self) -> list[Layer]:
        """The map in fixed point, under the stand-in nodes."""
        nodes = Layer.quantised(
            self.forks.weight.detach().numpy().T[None], self.forks.bias.detach().numpy(), rectify=False
        )
        front, trunk = ([cast(_Block, block) for block in part] for part in (self.front, self.trunk))
        return [
            *(block.layer() for block in front),
            *(block.layer(residual=True) for block in trunk),
            self.top.layer(split=2),
            nodes,
        ]

    def fit(self, clips: ClipMaker, steps: int, whole_paths: bool, advance: Callable[[], None]) -> None:
        """Carry on from the present weights, with a learning rate that rises and falls to zero."""
        matrices = [block.linear.weight for block in self.modules() if isinstance(block, _Block)]
        others = [p for p in self.parameters() if not any(p is matrix for matrix in matrices)]
        optimisers = [
            torch.optim.Muon(matrices, lr=0.02, weight_decay=0.1, ns_steps=4),
            torch.optim.AdamW(others, lr=3e-3, weight_decay=0.01, fused=True),
        ]
        schedules = [
            torch.optim.lr_scheduler.LambdaLR(each, lambda i: min((i + 1) / 30, 1, (1 - i / steps) / 0.7))
            for each in optimisers
        ]
        transitions = unit_transitions(clips.speech, len(self.signs)) if whole_paths else None
        counts = np.ones(len(self.signs))
        for batch in _batches(clips, steps):
            units = torch.from_numpy(batch.units)
            counts += np.bincount(batch.units[batch.units >= 0], minlength=len(counts))
            with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
                levels = torch.from_numpy(batch.levels).to(torch.bfloat16 if _HAS_BFLOAT16 else torch.float32)
                log_odds = self(levels, units >= 0)
            with torch.no_grad():
                # Both losses' gradients are excesses of occupancy, which the tree turns into each fork's.
                excess = -functional.one_hot(units.clamp(min=0), len(counts)).float() * (units >= 0)[:, None]
                if transitions is not None:
                    excess += _PATH_WEIGHT * self._path_excess(
                        log_odds, batch, counts / counts.sum(), transitions
                    )
                gradient = excess @ (self.signs > 0).float() - excess @ self.signs.abs() * log_odds.sigmoid()
            log_odds.backward(gradient / BATCH_FRAMES)
            for optimiser, schedule in zip(optimisers, schedules, strict=True):
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
            advance()

    def _path_excess(
        self, log_odds: torch.Tensor, batch: Batch, priors: np.ndarray, transitions: np.ndarray
    ) -> torch.Tensor:
        scores = self.hierarchy.log_posteriors(log_odds.numpy())
        scores -= _PATH_PRIOR_SCALE * np.log(priors, dtype=np.float32)
        scores[:, : len(CLASSES)] = -30
        likelihoods = np.exp(np.maximum(_PATH_SCALE * scores, -20))
        return torch.from_numpy(path_gradient(likelihoods, batch.units, batch.spans, transitions))


def _batches(clips: ClipMaker, count: int) -> Iterator[Batch]:
    """Each is made while the one before it is being learned."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(_batch, clips)
        for _ in range(count):
            batch, coming = coming.result(), pool.submit(_batch, clips)
            yield batch


def _batch(clips: ClipMaker) -> Batch:
    batch = Batch(np.zeros((BATCH_FRAMES, BANDS), np.float32), np.full(BATCH_FRAMES, -1), [])
    start = 0
    while start < BATCH_FRAMES:
        clip = clips.clip()
        end = min(start + len(clip.units), BATCH_FRAMES)
        batch.levels[start:end], batch.units[start:end] = (
            clip.levels[: end - start],
            clip.units[: end - start],
        )
        batch.spans.append((start, end))
        start = end + end % 2 + _GAP
    return batch
