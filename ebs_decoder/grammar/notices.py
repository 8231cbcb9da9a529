"""What a user should be told about a grammar that did load."""

import sys
import warnings
from pathlib import Path

_PACKAGE = str(Path(__file__).parents[1])


class GrammarWarning(UserWarning):
    """Part of a grammar was not taken as it stands."""


class GuessWarning(GrammarWarning):
    """Pronunciations were guessed. `Grammar.guesses` has them as data."""


def notify(warning: GrammarWarning) -> None:
    """Warn at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
