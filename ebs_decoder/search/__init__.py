"""The beam search. It sees a score matrix and a graph, nothing else."""

from ..graphs.dag import MAX_N, Distinct
from ..lattice.path import Path, Span, WordSpan
from .beam import Search, search
from .graph import Graph
from .partial import Partial
from .paths import StatePath
from .trellis import NoPathError, TooShortError, Trellis

__all__ = [
    "MAX_N",
    "Distinct",
    "Graph",
    "NoPathError",
    "Partial",
    "Path",
    "Search",
    "Span",
    "StatePath",
    "TooShortError",
    "Trellis",
    "WordSpan",
    "search",
]
