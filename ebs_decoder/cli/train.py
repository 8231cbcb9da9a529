"""``ebs train``."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import DataError, OptionError
from . import options as o
from .terminal import Progress, emit, warn


class Recipe(StrEnum):
    adapt = "adapt"
    full = "full"
    paper = "paper"


_RECIPE_HELP = (
    "adapt: refit a model's SVMs to a speaker or microphone, in seconds. "
    "full: everything anew, from hours of speech. paper: the papers' four SVMs."
)


def train(
    data: Annotated[
        list[Path],
        Argument(metavar="DATA...", help="Manifests, or TIMIT or TIDIGITS folders as distributed."),
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The model file to write.")],
    recipe: Annotated[Recipe, Option(case_sensitive=False, help=_RECIPE_HELP)] = Recipe.adapt,
    model: o.ModelName = "default",
    lexicon: o.Lexicon = None,
    noise: Annotated[
        Path | None, Option(metavar="DIR", help="Background recordings for training to mix in.")
    ] = None,
    rooms: Annotated[
        Path | None, Option(metavar="DIR", help="Impulse responses of rooms, for the full recipe.")
    ] = None,
    steps: Annotated[
        int | None, Option(metavar="N", min=1, help="Batches of two minutes each, for the full recipe.")
    ] = None,
    split: Annotated[
        str, Option(metavar="PART", help="Where the corpus has parts: one of them, or all.")
    ] = "train",
    seed: Annotated[int, Option(metavar="N", min=0)] = 0,
    force: o.Force = False,
) -> None:
    """Adapt a model to your recordings, or train a new one.

    Rows need a transcript, or phone labels (.phn, CTM or TextGrid). If the full recipe is stopped, the same
    command carries on from a checkpoint beside the output.
    """
    from .. import training
    from ..corpus import expand_inputs, read_corpus
    from .output import refuse_to_replace

    refuse_to_replace(output, [*data, lexicon, model], force=force, kind="model")
    if output.is_dir() or not output.parent.is_dir():  # found now, not after an hour
        raise OptionError(f"{output}: the output must be a file in a folder that exists")
    if str(output) in ("default", "paper"):
        raise OptionError(f"--model {output} would mean the bundled model; name the output {output}.ebsm")
    utterances, problems = [], []
    for path in data:
        try:
            utterances += read_corpus(path, labels=True, split=None if split.lower() == "all" else split)
        except DataError as error:
            problems.append(str(error))
    if problems:
        raise DataError("\n".join(problems))
    noises, responses = (
        [each.path or each.name for each in expand_inputs([str(folder)])] if folder else []
        for folder in (noise, rooms)
    )
    checkpoint = output.with_name(f"{output.name}.checkpoint") if recipe is Recipe.full else None
    if checkpoint and checkpoint.exists():
        warn(f"carrying on from {checkpoint}")
    stages: dict[str, Progress] = {}

    def show(stage: str, done: int, total: int) -> None:
        if stage not in stages:
            stages.clear()
            stages[stage] = Progress()
            warn(stage)
        stages[stage](done, total)

    with Progress():
        trained = training.train(
            utterances,
            recipe.value,
            model=model,
            lexicon=lexicon,
            noises=noises,
            rooms=responses,
            steps=steps,
            checkpoint=checkpoint,
            seed=seed,
            progress=show,
        )
    trained.save(output)
    if checkpoint:
        checkpoint.unlink(missing_ok=True)
    for place in trained.notes.get("left_out", ()):
        warn(f"{place}: left out, as its transcript does not fit its recording")
    emit(f"{output}: trained on {trained.notes['utterances']:,} recordings; use it with --model {output}\n")
