"""Lattices, their paths and their file formats."""

from .lattice import Arc, Lattice, Oracle
from .path import Path, Span, WordSpan

__all__ = ["Arc", "Lattice", "Oracle", "Path", "Span", "WordSpan"]
