"""Sliding operations along the first axis. A span is (frames before, frames after); ends are held."""

import numpy as np

from ..._base.arrays import Floats

Reach = tuple[int, int]


def held(values: np.ndarray, span: Reach) -> np.ndarray:
    """``values`` with its first and last rows repeated to fill the span."""
    return values.take(np.arange(-span[0], len(values) + span[1]), axis=0, mode="clip")


def sliding_max(values: Floats, span: Reach) -> Floats:
    result = held(values, span)
    width, covered = sum(span) + 1, 1
    while covered < width:
        step = min(covered, width - covered)
        result = np.maximum(result[:-step], result[step:])
        covered += step
    return result


def sliding_min(values: Floats, span: Reach) -> Floats:
    return -sliding_max(-values, span)


def sliding_sum(values: np.ndarray, span: Reach) -> Floats:
    """Frames past the ends count as zero."""
    totals = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values, axis=0, dtype=np.float64, out=totals[1:])
    totals = held(totals, span)
    return (totals[sum(span) + 1 :] - totals[: len(values)]).astype(np.float32)


def smoothed(values: Floats, reach: int) -> Floats:
    """The mean over ``reach`` frames on each side."""
    padded = held(values, (reach, reach))
    total = padded[: len(values)].copy()
    for shift in range(1, 2 * reach + 1):
        total += padded[shift : shift + len(values)]
    return total / np.float32(2 * reach + 1)


def stacked(values: Floats, span: Reach) -> Floats:
    """(frames, columns) to (frames, columns * frames in the span), earliest frame first."""
    rows = np.arange(len(values))[:, None] + np.arange(-span[0], span[1] + 1)
    return values.take(rows, axis=0, mode="clip").reshape(len(values), -1)


def nearest_peak(values: Floats, reach: int, slope: float) -> Floats:
    """The highest value within ``reach`` frames, where a value loses ``slope`` for each frame of distance.

    The discount lets a near peak win over a higher one further off, and unlike peak picking it has no
    threshold at which the answer jumps.
    """
    result = held(values, (reach, reach))
    covered = 0
    while covered < reach:
        step = min(covered + 1, reach - covered)
        neighbours = np.maximum(result[: -2 * step], result[2 * step :]) - np.float32(slope * step)
        result = np.maximum(result[step:-step], neighbours)
        covered += step
    return result
