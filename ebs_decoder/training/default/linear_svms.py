"""The linear SVM of every fork, fitted in the space of the kernel map."""

import numpy as np

from ..._base.arrays import Floats
from ...acoustic.hierarchy import Hierarchy

_NEWTON_STEPS = 12
_MOST_ROWS = 150_000


def fit_linear_svm(rows: Floats, sides: np.ndarray, anchor: np.ndarray, cost: float) -> np.ndarray:
    """Minimise ``|w - anchor|^2 / 2 + cost * sum(max(0, 1 - side * (row @ w))^2)`` by Newton's method.

    With an anchor of zeros this is the usual squared-hinge SVM, as in scikit-learn's ``LinearSVC``, which
    has no anchor. Anchored at an existing SVM, it moves only as far as the new frames demand.
    """

    def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        slack = np.maximum(1 - sides * (rows @ weights.astype(np.float32)), 0)
        return float(np.sum((weights - anchor) ** 2) / 2 + cost * np.sum(slack**2, dtype=np.float64)), slack

    weights = anchor.astype(np.float64)
    value, slack = objective(weights)
    for _ in range(_NEWTON_STEPS):
        inside = slack > 0
        support = rows[inside]
        gradient = weights - anchor - 2 * cost * ((sides * slack)[inside] @ support)
        hessian = np.eye(len(weights)) + 2 * cost * (support.T @ support)
        step = np.linalg.solve(hessian, -gradient)
        if -gradient @ step <= 1e-5 * value:
            break
        while (trial := objective(weights + step))[0] > value and np.abs(step).max() > 1e-9:
            step /= 2
        weights, (value, slack) = weights + step, trial
    return weights


def fork_rows(hierarchy: Hierarchy, units: np.ndarray, fork: int) -> tuple[np.ndarray, np.ndarray]:
    """The frames that lie below a fork, thinned evenly if they are very many, and the side of each."""
    sides = hierarchy.signs[:, fork][units]
    frames = np.flatnonzero(sides)
    frames = frames[:: len(frames) // _MOST_ROWS + 1]
    return frames, sides[frames]


def with_ones(mapped: Floats) -> Floats:
    """A constant column, whose weight is the SVM's bias."""
    return np.pad(mapped, ((0, 0), (0, 1)), constant_values=1)
