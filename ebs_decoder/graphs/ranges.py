"""Expanding rows of an array into several rows each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Ranges laid end to end: which range each element comes from, and its value."""
    owner = np.arange(len(lengths)).repeat(lengths)
    return owner, np.arange(len(owner)) + (starts - lengths.cumsum() + lengths)[owner]
