"""How a model spells a graph symbol in score-matrix columns: the contract between models and the search."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class State:
    """One step of a left-to-right chain. It takes a frame, and more of them if it loops."""

    unit: int  # column of the score matrix
    loop: float | None = 0.0  # log weight of each frame after the first; None takes exactly one frame


@dataclass(frozen=True, slots=True)
class Piece:
    """A stretch of one broad class within a phone: what a lattice arc covers."""

    label: str  # one of phonetics.CLASSES
    states: tuple[State, ...]


@dataclass(frozen=True, slots=True)
class Realisation:
    """One way to say a symbol, such as a stop with or without its burst."""

    pieces: tuple[Piece, ...]
    weight: float = 0.0  # natural log
    phone: str | None = None  # reported in results; None for a symbol that is only a class


Topology = Mapping[str, tuple[Realisation, ...]]
