"""``ebs decode`` and ``ebs segment``."""

from typing import Annotated

from typer import Option

from ..errors import OptionError
from . import options as o


def decode(
    audio: o.Recordings,
    grammar: o.GrammarName = None,
    words: o.Words = None,
    lexicon: o.Lexicon = None,
    rule: o.Rule = None,
    level: o.Level = None,
    n_best: o.NBest = 1,
    explain: Annotated[
        bool, Option("--explain", help="Show which features spoke for the winner and against the runner-up.")
    ] = False,
    threshold: o.Threshold = None,
    model: o.ModelName = "default",
    clip: o.ClipMargins = False,
    channel: o.Channel = None,
    format: o.OutputFormat = None,
    tier: o.CtmTier = None,
    output: o.Output = None,
    output_dir: o.OutputDir = None,
    lattice_dir: o.LatticeDir = None,
    lattice_format: o.LatticeKind = None,
    beam: o.Beam = None,
    max_active: o.MaxActive = None,
    lattice_beam: o.LatticeBeam = None,
    word_penalty: o.WordPenalty = None,
    jobs: o.Jobs = 1,
    scheduler: o.Scheduler = None,
) -> None:
    """Recognise words under a grammar, by default the digits."""
    from ..batch import Request
    from .batch_run import Destination, run_batch
    from .output import Style, choose_format

    style = Style(choose_format(format, output), tier, channel, ranked=n_best > 1, explain=explain)
    to = Destination(output, output_dir, lattice_dir, lattice_format)
    decoder = o.load_decoder(
        o.load_grammar(grammar, words, lexicon, rule, level), model, clip, lexicon=lexicon,
        threshold=threshold, beam=beam, max_active=max_active, lattice_beam=lattice_beam,
        word_penalty=word_penalty,
    )  # fmt: skip
    request = Request(decoder, n_best, channel)
    run_batch(request, audio, style, to, jobs=jobs, scheduler=scheduler, also_read=[grammar, lexicon, model])


def segment(
    audio: o.Recordings,
    n_best: o.NBest = 1,
    boundaries: Annotated[
        bool, Option("--boundaries", help="Let the alternatives differ in their boundaries alone.")
    ] = False,
    grammar: o.GrammarName = None,
    words: o.Words = None,
    lexicon: o.Lexicon = None,
    rule: o.Rule = None,
    level: o.Level = None,
    model: o.ModelName = "default",
    clip: o.ClipMargins = False,
    channel: o.Channel = None,
    format: o.OutputFormat = None,
    tier: o.CtmTier = None,
    output: o.Output = None,
    output_dir: o.OutputDir = None,
    lattice_dir: o.LatticeDir = None,
    lattice_format: o.LatticeKind = None,
    beam: o.Beam = None,
    max_active: o.MaxActive = None,
    lattice_beam: o.LatticeBeam = None,
    word_penalty: o.WordPenalty = None,
    jobs: o.Jobs = 1,
    scheduler: o.Scheduler = None,
) -> None:
    """Cut speech into broad classes. They are SIL, V, SC, ST and Fr; a grammar is optional."""
    from ..batch import Request
    from .batch_run import Destination, run_batch
    from .output import Style, choose_format

    if tier == o.Tier.words:
        raise OptionError("a segmentation has no words; use ebs decode")
    style = Style(choose_format(format, output), tier, channel)
    to = Destination(output, output_dir, lattice_dir, lattice_format)
    constraint = o.load_grammar(grammar, words, lexicon, rule, level)
    if constraint is None and (lexicon or word_penalty is not None):
        raise OptionError("--lexicon and --word-penalty need --grammar or --words")
    decoder = o.load_decoder(
        constraint, model, clip, beam=beam, max_active=max_active, lattice_beam=lattice_beam,
        word_penalty=word_penalty,
    )  # fmt: skip
    request = Request(
        decoder, n_best, channel, segment=True, constrained=constraint is not None,
        distinct="boundaries" if boundaries else "classes",
    )  # fmt: skip
    run_batch(request, audio, style, to, jobs=jobs, scheduler=scheduler, also_read=[grammar, lexicon, model])
