"""Measuring a model on a corpus: words, rejection and broad classes."""

from .records import Evaluation, Share, Trial
from .text import report
from .trials import evaluate

__all__ = ["Evaluation", "Share", "Trial", "evaluate", "report"]
