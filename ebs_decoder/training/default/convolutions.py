"""Convolutions over time for PyTorch, whose own are several times as slow on a processor."""

from itertools import product
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from ..._base.arrays import Floats
from ..._base.jit import kernel


def reach(taps: int) -> int:
    """Rows before a row that its window takes."""
    return (taps - 1) // 2


class Windows(torch.autograd.Function):
    """(time, values) to (time, places, taps * inputs), for one matrix product."""

    @staticmethod
    def forward(
        context: Any, rows: torch.Tensor, taps: int, stride: int, inputs: int, shift: int
    ) -> torch.Tensor:
        length, width = rows.shape
        shape = (length // stride, (width - inputs) // shift + 1, taps, inputs)
        context.view, context.size = (shape, (stride * width, shift, width, 1)), (length, width, taps)
        return (
            functional.pad(rows, (0, 0, reach(taps), taps - reach(taps))).as_strided(*context.view).flatten(2)
        )

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        length, width, taps = context.size
        padded = gradient.new_zeros(length + taps, width)
        windows = padded.as_strided(*context.view)
        gradient = gradient.reshape(windows.shape)
        apart = (
            -(-windows.shape[3] // windows.stride(1)) if windows.shape[1] > 1 else 1
        )  # so that none overlap
        for tap, place in product(range(taps), range(apart)):
            windows[:, place::apart, tap] += gradient[:, place::apart, tap]
        return padded[reach(taps) :][:length], *[None] * 4


class Depthwise(torch.autograd.Function):
    """``output[t] = sum(rows[t + first + k] * weights[k])``, over the rows of the same clip as ``t``."""

    @staticmethod
    def forward(
        context: Any, rows: torch.Tensor, weights: torch.Tensor, first: int, clips: np.ndarray
    ) -> torch.Tensor:
        context.given = rows.detach().float().numpy(), weights.detach().numpy(), first, clips
        return torch.from_numpy(_filter(*context.given)).to(rows.dtype)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        rows, weights, first, clips = context.given
        after = gradient.float().contiguous().numpy()
        by_rows = _filter(after, weights[::-1].copy(), 1 - len(weights) - first, clips)
        by_weights = _correlate(rows, after, len(weights), first, clips)
        return torch.from_numpy(by_rows).to(gradient.dtype), torch.from_numpy(by_weights), None, None


@kernel(fastmath=True)
def _filter(rows: Floats, weights: Floats, first: int, clips: np.ndarray) -> Floats:
    output = np.zeros_like(rows)
    for t in range(len(rows)):
        for near in range(max(t + first, 0), min(t + first + len(weights), len(rows))):
            if clips[near] == clips[t]:
                for c in range(rows.shape[1]):
                    output[t, c] += rows[near, c] * weights[near - t - first, c]
    return output


@kernel(fastmath=True)
def _correlate(rows: Floats, after: Floats, taps: int, first: int, clips: np.ndarray) -> Floats:
    output = np.zeros((taps, rows.shape[1]), np.float32)
    for t in range(len(rows)):
        for near in range(max(t + first, 0), min(t + first + taps, len(rows))):
            if clips[near] == clips[t]:
                for c in range(rows.shape[1]):
                    output[near - t - first, c] += rows[near, c] * after[t, c]
    return output
