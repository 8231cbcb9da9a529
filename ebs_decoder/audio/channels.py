"""Mixing channels down to one."""

import numpy as np

from .samples import Samples

_OPPOSED = -0.3  # correlation with the loudest channel below which a channel is turned over
_SILENT = 1e-4  # share of the loudest channel's power below which a channel does not dilute the mean


class Mixer:
    """The mean of the channels, with opposite-phase ones turned over and silent ones not counted."""

    def __init__(self, channels: int) -> None:
        self.channels = channels
        self._products = np.zeros((channels, channels))

    def observe(self, block: Samples) -> None:
        """Learn from a (frames, channels) block how the channels relate."""
        if len(block):
            centred = block.T.astype(np.float64, order="C")
            centred -= centred.mean(axis=1, keepdims=True)
            self._products += centred @ centred.T

    def mix(self, block: Samples) -> Samples:
        power = self._products.diagonal()
        loudest = power.argmax()
        opposed = self._products[loudest] < _OPPOSED * np.sqrt(power * power[loudest])
        if opposed[0]:  # keep the first channel's sign, whichever channel is the loudest so far
            opposed = ~opposed
        weights = np.where(opposed, -1.0, 1.0) / np.count_nonzero(power >= _SILENT * power[loudest])
        mono = np.zeros(len(block), np.float32)
        for column, weight in zip(block.T, weights.tolist(), strict=True):
            mono += weight * column
        return mono
