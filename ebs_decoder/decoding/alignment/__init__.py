"""Timing a transcript that may lack what was said, and may hold what was not."""

from .aligner import align
from .boundaries import BandLevels
from .transcript import Text, Transcript

__all__ = ["BandLevels", "Text", "Transcript", "align"]
