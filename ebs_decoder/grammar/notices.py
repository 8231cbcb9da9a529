"""What a user should be told about a grammar that did load."""

import sys
import traceback
import warnings
from pathlib import Path

_PACKAGE = str(Path(__file__).parents[1])


class GrammarWarning(UserWarning):
    """Part of a grammar was not taken as it stands."""


class GuessWarning(GrammarWarning):
    """Pronunciations were guessed. `Grammar.guesses` has them as data."""


def notify(warning: GrammarWarning) -> None:
    """Warn at the line that called into this package."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())]
    outermost = max(depth for depth, file in enumerate(files) if file.startswith(_PACKAGE))
    warnings.warn(warning, stacklevel=outermost + 2)
