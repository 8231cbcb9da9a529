"""``ebs pronounce``."""

import sys
from typing import Annotated

from typer import Argument

from ..errors import OptionError
from . import options as o
from .terminal import emit


def pronounce(
    words: Annotated[
        list[str],
        Argument(metavar="WORD...", help="Words or phrases, or - to read them from standard input."),
    ],
    lexicon: o.Lexicon = None,
) -> None:
    """Print lexicon lines for words, to edit and give to --lexicon.

    A word that no dictionary has is guessed, and its first line says so.
    """
    from ..grammar.lexicon import Lexicon
    from ..grammar.lexicon.listing import lexicon_lines

    text = " ".join(sys.stdin.read() if word == "-" else word for word in words)
    lines = lexicon_lines(text, Lexicon(lexicon))
    if not lines:
        raise OptionError("there are no words to pronounce")
    emit("".join(f"{line}\n" for line in lines))
