"""Where the word penalty is charged."""

import numpy as np

from .._base.arrays import Floats
from .phone_graph import NONE, PhoneGraph


def word_costs(graph: PhoneGraph, penalty: float) -> Floats:
    """(arcs,) what each arc pays."""
    return np.float32(penalty) * (graph.word != NONE)
