"""A loss over whole paths: the labelled sequence of units against every other (lattice-free MMI).

Frame losses spend their effort on boundaries. This one forgives those, and punishes wrong sequences.
"""

from collections.abc import Sequence

import numpy as np

from ..._base.arrays import Floats
from ..._base.jit import kernel
from ...phonetics import CLASSES
from .aligned import Aligned
from .phone_tree import PAUSE

_TOLERANCE = 3  # frames by which the labelled path's boundaries may move
_NEGLIGIBLE = 1e-7


def unit_transitions(speech: Sequence[Aligned], units: int) -> Floats:
    """(units, units) weights of the rival paths: a flattened bigram in which any word may stand alone."""
    counts = np.full((units, units), 1e-3)
    counts[:, : len(CLASSES)] = 0
    for item in speech:
        sequence = item.units[np.flatnonzero(np.diff(item.units, prepend=-1))]
        np.add.at(counts, (sequence[:-1], sequence[1:]), 1)
        for _, start, end in item.words:
            counts[PAUSE, item.units[start]] += 0.5
            counts[item.units[end - 1], PAUSE] += 0.5
    weights = np.sqrt(counts / counts.sum(axis=1, keepdims=True)).astype(np.float32)
    leaves = np.arange(len(CLASSES), units)
    weights[leaves, leaves] = 1
    return weights


def path_gradient(
    likelihoods: Floats, units: np.ndarray, spans: Sequence[tuple[int, int]], transitions: Floats
) -> Floats:
    """By each log likelihood: a unit's occupancy over all paths, less that over the labelled ones."""
    gradient = np.zeros_like(likelihoods)
    backwards = np.ascontiguousarray(transitions.T)
    for start, end in spans:
        _all_paths(likelihoods[start:end], transitions, backwards, gradient[start:end])
        changes = np.diff(units[start:end], prepend=-1) != 0
        _labelled_paths(
            likelihoods[start:end], units[start:end][changes], changes.cumsum(), gradient[start:end]
        )
    return gradient


@kernel(fastmath=True)
def _spread(mass: Floats, weights: Floats, out: Floats) -> None:
    """``out = mass @ weights``. Few units hold any mass."""
    out[:] = 0
    for i in range(len(mass)):
        if mass[i] > _NEGLIGIBLE:
            for j in range(len(out)):
                out[j] += mass[i] * weights[i, j]


@kernel(fastmath=True)
def _weigh(values: Floats, by: Floats) -> None:
    """Multiply in place, and normalise."""
    total = np.float32(0)
    for i in range(len(values)):
        values[i] *= by[i]
        total += values[i]
    for i in range(len(values)):
        values[i] /= total


@kernel()
def _all_paths(likelihoods: Floats, forwards: Floats, backwards: Floats, occupancy: Floats) -> None:
    occupancy[0] = 1
    for t in range(len(likelihoods)):
        if t:
            _spread(occupancy[t - 1], forwards, occupancy[t])
        _weigh(occupancy[t], likelihoods[t])
    ahead, spare = np.ones(len(forwards), np.float32), np.ones(len(forwards), np.float32)
    for t in range(len(likelihoods) - 1, -1, -1):
        _weigh(occupancy[t], ahead)
        _weigh(ahead, likelihoods[t])
        _spread(ahead, backwards, spare)
        ahead, spare = spare, ahead


@kernel()
def _labelled_paths(likelihoods: Floats, sequence: np.ndarray, place: np.ndarray, gradient: Floats) -> None:
    """Subtract the occupancies along ``sequence``. ``place`` is each frame's label in it, counting from 1."""
    frames = len(likelihoods)
    alpha, beta = np.zeros((frames, len(sequence) + 1)), np.zeros((frames, len(sequence) + 1))
    alpha[0, 1] = beta[frames - 1, len(sequence)] = 1
    for t in range(1, frames):
        for j in range(place[max(t - _TOLERANCE, 0)], place[min(t + _TOLERANCE, frames - 1)] + 1):
            alpha[t, j] = (alpha[t - 1, j] + alpha[t - 1, j - 1]) * likelihoods[t, sequence[j - 1]]
        alpha[t] /= alpha[t].sum()
    for t in range(frames - 1, -1, -1):
        near = range(place[max(t - _TOLERANCE, 0)], place[min(t + _TOLERANCE, frames - 1)] + 1)
        both = behind = 0.0
        for j in near:
            both, behind = both + alpha[t, j] * beta[t, j], behind + beta[t, j]
        for j in near:
            gradient[t, sequence[j - 1]] -= alpha[t, j] * beta[t, j] / both
            if t:
                passed = beta[t, j] / behind * likelihoods[t, sequence[j - 1]]
                beta[t - 1, j] += passed
                beta[t - 1, j - 1] += passed
