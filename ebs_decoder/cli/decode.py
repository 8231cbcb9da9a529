"""``ebs decode`` and ``ebs segment``."""

from typing import Annotated

from typer import Option

from ..errors import OptionError
from . import options as o


def decode(
    audio: o.Recordings,
    *,
    vocabulary: o.GrammarOptions,
    n_best: o.NBest = 1,
    explain: Annotated[
        bool, Option("--explain", help="Show which features spoke for the winner and against the runner-up.")
    ] = False,
    channel: o.Channel = None,
    to: o.OutputOptions,
    decoding: o.DecoderOptions,
    batch: o.BatchOptions,
) -> None:
    """Recognise words under a grammar, by default the digits."""
    from ..batch import Request
    from .batch_run import run_batch
    from .output import Style

    style = Style.of(to, channel, ranked=n_best > 1, explain=explain)
    request = Request(decoding.load(vocabulary), n_best, channel)
    run_batch(request, audio, style, to, batch, also_read=[*vocabulary.files, decoding.model])


def segment(
    audio: o.Recordings,
    *,
    n_best: o.NBest = 1,
    boundaries: Annotated[
        bool, Option("--boundaries", help="Let the alternatives differ in their boundaries alone.")
    ] = False,
    vocabulary: o.GrammarOptions,
    channel: o.Channel = None,
    to: o.OutputOptions,
    decoding: Annotated[o.DecoderOptions, o.Without("threshold")],
    batch: o.BatchOptions,
) -> None:
    """Cut speech into broad classes. They are SIL, V, SC, ST and Fr; a grammar is optional."""
    from ..batch import Request
    from .batch_run import run_batch
    from .output import Style

    if to.tier == o.Tier.words or to.format == o.Format.value:
        raise OptionError("a segmentation has no words; use ebs decode")
    style = Style.of(to, channel)
    constrained = bool(vocabulary.grammar or vocabulary.words)
    if not constrained and (vocabulary.lexicon or decoding.word_penalty is not None):
        raise OptionError("--lexicon and --word-penalty need --grammar or --words")
    request = Request(
        decoding.load(vocabulary), n_best, channel, segment=True, constrained=constrained,
        distinct="boundaries" if boundaries else "classes",
    )  # fmt: skip
    run_batch(request, audio, style, to, batch, also_read=[*vocabulary.files, decoding.model])
