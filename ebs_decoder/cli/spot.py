"""``ebs spot``."""

from typing import Annotated

from typer import Option

from ..errors import OptionError
from . import options as o


def spot(
    audio: o.Recordings,
    *,
    vocabulary: o.GrammarOptions,
    threshold: Annotated[
        float | None,
        Option(
            metavar="P",
            help="The confidence that a detection needs. The default aims at one false alarm in ten hours.",
        ),
    ] = None,
    channel: o.Channel = None,
    to: Annotated[o.OutputOptions, o.Without("tier", "lattice_dir", "lattice_format")],
    decoding: Annotated[o.DecoderOptions, o.Without("lattice_beam", "word_penalty")],
    batch: o.BatchOptions,
) -> None:
    """Find words or phrases inside other speech."""
    from ..batch.spotting import SpotRequest
    from .batch_run import run_batch
    from .output import Style

    if not (vocabulary.grammar or vocabulary.words):
        raise OptionError('say what to spot: give --words "computer,lights on", or --grammar')
    style = Style.of(to, channel)
    decoder = decoding.load(vocabulary)
    decoder.engine.spotter()  # a grammar that cannot be spotted is refused now
    request = SpotRequest(decoder, channel=channel)
    run_batch(request, audio, style, to, batch, also_read=[*vocabulary.files, decoding.model])
