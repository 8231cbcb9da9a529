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
    lexicon: o.Lexicon = None,
    threshold: Annotated[
        float | None, Option(metavar="P", help="The confidence below which it does not fit; 0 accepts any.")
    ] = None,
    model: o.ModelName = "default",
    clip: o.ClipMargins = False,
    channel: o.Channel = None,
    format: o.OutputFormat = None,
    tier: o.CtmTier = None,
    output: o.Output = None,
    beam: o.Beam = None,
    max_active: o.MaxActive = None,
) -> None:
    """Time a known transcript's words, phones and classes."""
    from ..corpus import Input
    from ..formats import alignment_text
    from ..grammar.text import read_text
    from .output import Style, choose_format, refuse_to_replace, writer

    text = " ".join(transcript)
    style = Style(choose_format(format, output), tier, channel)
    refuse_to_replace(output, [audio, text, lexicon, model])
    if text.lower().endswith((".txt", ".lab")) and (os.path.exists(text) or " " not in text):
        text = read_text(Path(text))
    decoder = o.load_decoder(
        None, model, clip, lexicon=lexicon, threshold=threshold, beam=beam, max_active=max_active
    )
    source = Input(audio, None).load(channel) if audio == "-" else audio
    result = replace(decoder.align(source, text, channel=channel), audio=audio)
    with writer(output) as write:
        write(alignment_text(result) if style.format == o.Format.text else style.render(result))
