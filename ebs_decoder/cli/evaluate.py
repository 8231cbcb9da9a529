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
    split: Annotated[
        str, Option(metavar="PART", help="Where the corpus has parts: one of them, or all.")
    ] = "test",
    classes_only: Annotated[
        bool, Option("--classes-only", help="Score broad classes, and no words.")
    ] = False,
    grammar: o.GrammarName = None,
    words: o.Words = None,
    lexicon: o.Lexicon = None,
    rule: o.Rule = None,
    level: o.Level = None,
    threshold: o.Threshold = None,
    model: o.ModelName = "default",
    clip: o.ClipMargins = False,
    channel: o.Channel = None,
    format: Annotated[
        o.Report | None, Option("--format", "-f", case_sensitive=False, help=o.FORMAT_HELP)
    ] = None,
    output: o.Output = None,
    beam: o.Beam = None,
    max_active: o.MaxActive = None,
    word_penalty: o.WordPenalty = None,
    jobs: o.Jobs = 1,
    scheduler: o.Scheduler = None,
) -> None:
    """Measure word accuracy, rejection and broad-class accuracy.

    Without a grammar, it listens for the corpus's own words, in a loop if a transcript has several.
    """
    from .. import evaluation
    from .output import choose_format, refuse_to_replace, writer

    refuse_to_replace(output, [manifest, grammar, lexicon, model])
    as_json = choose_format(o.Format(format) if format else None, output) == o.Format.json
    with writer(output) as write:
        with o.cluster(scheduler, jobs) as client, Progress() as progress:
            found = evaluation.evaluate(
                manifest, o.load_grammar(grammar, words, lexicon, rule, level), o.load_model(model, clip),
                split=None if split.lower() == "all" else split, lexicon=lexicon, classes_only=classes_only,
                channel=channel, jobs=jobs, executor=client, progress=progress,
                **o.given(threshold=threshold, beam=beam, max_active=max_active, word_penalty=word_penalty),
            )  # fmt: skip
        for trial in found.failures:
            warn(str(trial.error))
        write(json.dumps(found.to_dict()) + "\n" if as_json else evaluation.report(found))
    if found.failures:
        raise Exit(1)
