"""``ebs align``."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options as o


def align(
    audio: o.Recording,
    transcript: Annotated[
        list[str], Argument(metavar="TEXT", help="The transcript, or a .txt or .lab file.")
    ],
    *,
    vocabulary: Annotated[o.GrammarOptions, o.Without("grammar", "words", "rule", "level")],
    threshold: Annotated[
        float | None, Option(metavar="P", help="The confidence below which it does not fit; 0 accepts any.")
    ] = None,
    channel: o.Channel = None,
    to: Annotated[o.OutputOptions, o.Without("output_dir", "lattice_dir", "lattice_format")],
    decoding: Annotated[o.DecoderOptions, o.Without("lattice_beam", "word_penalty")],
) -> None:
    """Time a known transcript's words, phones and classes."""
    from ..corpus import Input
    from ..formats import alignment_text
    from ..grammar.text import read_text
    from .output import Style, refuse_to_replace, writer

    text = " ".join(transcript)
    style = Style.of(to, channel)
    refuse_to_replace(to.output, [audio, text, *vocabulary.files, decoding.model], force=to.force)
    if text.lower().endswith((".txt", ".lab")) and (os.path.exists(text) or " " not in text):
        text = read_text(Path(text))
    decoder = decoding.load(vocabulary)
    source = Input(audio, None).load(channel) if audio == "-" else audio
    result = replace(decoder.align(source, text, channel=channel), audio=audio)
    with writer(to.output) as write:
        write(alignment_text(result) if style.format == o.Format.text else style.render(result))
