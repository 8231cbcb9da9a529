"""From the telephone's 8 kHz to 16 kHz, through soxr's filter.

soxr itself works in blocks, and holds back up to 115 ms at this rate. Its taps, applied directly, need 12.
"""

from functools import cache

import numpy as np
import soxr

from .._base.jit import kernel
from .samples import SAMPLE_RATE, Samples

_REACH = 96  # input samples on each side; beyond them the taps are below float32's precision
_BLOCK = 512


class Doubler:
    def __init__(self) -> None:
        self._taps = _taps()
        self._held = np.zeros(_REACH, np.float32)

    def resample_chunk(self, block: Samples, last: bool) -> Samples:
        """As ``soxr.ResampleStream``'s."""
        samples = np.concatenate(
            [self._held, block, np.zeros(_REACH, np.float32)] if last else [self._held, block]
        )
        count = max(len(samples) - 2 * _REACH, 0)
        result = np.empty(2 * count, np.float32)
        _double(samples, self._taps, result)
        self._held = samples[count:].copy()
        return result


@cache
def _taps() -> Samples:
    """One half of the impulse response, which is symmetric."""
    impulse = np.zeros(4 * _REACH)
    impulse[2 * _REACH] = 1
    taps: Samples = soxr.resample(impulse, SAMPLE_RATE // 2, SAMPLE_RATE, "HQ")[4 * _REACH : 6 * _REACH]
    taps[0] /= 2  # the middle sample is added to itself
    return taps.astype(np.float32)


@kernel()
def _double(samples: Samples, taps: Samples, result: Samples) -> None:
    """Each output is summed in one order, so block sizes cannot change a bit of it."""
    even, odd = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.float32)
    for first in range(0, len(result) // 2, _BLOCK):
        count = min(_BLOCK, len(result) // 2 - first)
        even[:count] = odd[:count] = 0
        for k in range(0, _REACH, 4):
            left, right = samples[first + _REACH - k - 3 :], samples[first + _REACH + k :]
            e0, o0, e1, o1 = taps[2 * k], taps[2 * k + 1], taps[2 * k + 2], taps[2 * k + 3]
            e2, o2, e3, o3 = taps[2 * k + 4], taps[2 * k + 5], taps[2 * k + 6], taps[2 * k + 7]
            for i in range(count):
                l0, l1, l2, l3 = left[i + 3], left[i + 2], left[i + 1], left[i]
                r0, r1, r2, r3, r4 = right[i], right[i + 1], right[i + 2], right[i + 3], right[i + 4]
                even[i] += (e0 * (l0 + r0) + e1 * (l1 + r1)) + (e2 * (l2 + r2) + e3 * (l3 + r3))
                odd[i] += (o0 * (l0 + r1) + o1 * (l1 + r2)) + (o2 * (l2 + r3) + o3 * (l3 + r4))
        pairs = result[2 * first :]
        for i in range(count):
            pairs[2 * i], pairs[2 * i + 1] = even[i], odd[i]
