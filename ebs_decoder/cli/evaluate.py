"""``ebs evaluate``."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from . import options as o
from .terminal import Progress, warn


def evaluate(
    manifest: Annotated[
        Path, Argument(metavar="MANIFEST", help="A manifest, or a TIMIT or TIDIGITS folder as distributed.")
    ],
    *,
    split: Annotated[
        str, Option(metavar="PART", help="Where the corpus has parts: one of them, or all.")
    ] = "test",
    classes_only: Annotated[
        bool, Option("--classes-only", help="Score broad classes, and no words.")
    ] = False,
    vocabulary: o.GrammarOptions,
    channel: o.Channel = None,
    format: Annotated[
        o.Report | None, Option("--format", "-f", case_sensitive=False, help=o.FORMAT_HELP)
    ] = None,
    output: o.Output = None,
    force: o.Force = False,
    decoding: Annotated[o.DecoderOptions, o.Without("lattice_beam")],
    batch: o.BatchOptions,
) -> None:
    """Measure word accuracy, rejection and broad-class accuracy.

    Without a grammar, it listens for the corpus's own words, in a loop if a transcript has several.
    """
    from .. import evaluation
    from .output import choose_format, refuse_to_replace, writer

    refuse_to_replace(output, [manifest, *vocabulary.files, decoding.model], force=force)
    as_json = choose_format(o.Format(format) if format else None, output) == o.Format.json
    with writer(output) as write:
        with batch.cluster() as client, Progress() as progress:
            found = evaluation.evaluate(
                manifest, vocabulary.load(), decoding.load_model(),
                split=None if split.lower() == "all" else split, lexicon=vocabulary.pronunciations,
                classes_only=classes_only, channel=channel, jobs=batch.jobs, executor=client,
                progress=progress, **decoding.settings,
            )  # fmt: skip
        for trial in found.failures:
            warn(str(trial.error))
        write(json.dumps(found.to_dict()) + "\n" if as_json else evaluation.report(found))
    if found.failures:
        raise Exit(1)
