"""Timing a transcript that may lack what was said, and may hold what was not."""

from .aligner import align
from .boundaries import BandLevels
from .transcript import Text, Transcript, guess_for_all

__all__ = ["BandLevels", "Text", "Transcript", "align", "guess_for_all"]
