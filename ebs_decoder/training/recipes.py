"""The one way in to training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

from .._base.files import StrPath
from ..acoustic.model import Model
from ..audio import load_audio
from ..corpus import Utterance
from ..errors import OptionError
from ..grammar import Lexicon
from ..grammar.lexicon import LexiconSource
from .recordings import Progress, load_recordings

Recipe = Literal["adapt", "full", "paper"]


def train(
    utterances: Sequence[Utterance],
    recipe: Recipe = "adapt",
    *,
    model: Model | StrPath = "default",
    lexicon: LexiconSource = None,
    noises: Sequence[StrPath] = (),
    rooms: Sequence[StrPath] = (),
    steps: int | None = None,
    checkpoint: StrPath | None = None,
    seed: int = 0,
    progress: Progress = lambda stage, done, total: None,
) -> Model:
    """Train on utterances with transcripts, phone labels or both; see ``corpus.read_corpus``.

    - ``adapt`` refits the SVMs of ``model``, in seconds. A few clips are enough.
    - ``full`` learns everything anew in ``steps`` batches, mixing in ``noises`` and the impulse responses
      of ``rooms``. It wants hours of speech. It saves its progress to ``checkpoint``, and carries on from it.
    - ``paper`` trains the papers' four SVMs, and calibrates them in ``noises``.
    """
    if recipe not in get_args(Recipe):
        raise OptionError(f"the recipe is one of {', '.join(get_args(Recipe))}, not {recipe!r}")
    if recipe != "full" and (rooms or checkpoint or steps is not None):
        raise OptionError("rooms, steps and checkpoints belong to the full recipe")
    if recipe == "adapt" and noises:
        raise OptionError("noises belong to the full recipe and the paper recipe")
    if recipe != "adapt" and model != "default":
        raise OptionError("only the adapt recipe starts from a model")
    if seed < 0 or (steps is not None and steps < 1):
        raise OptionError("the seed must be at least 0, and steps at least 1")
    words = lexicon if isinstance(lexicon, Lexicon) else Lexicon(lexicon)
    if recipe == "adapt":
        from .default.adaptation import adapt

        start = model if isinstance(model, Model) else Model.load(model)
        return adapt(start, load_recordings(utterances, words, progress), progress)
    sounds, responses = ([load_audio(path).samples for path in paths] for paths in (noises, rooms))
    if recipe == "paper":
        from .paper.recipe import train_paper

        return train_paper(load_recordings(utterances, words, progress), sounds, words, seed, progress)
    try:
        from .default.recipe import STEPS, train_full
    except ImportError as missing:
        raise OptionError(f'the full recipe needs {missing.name}: install the "train" extra') from None
    from .default.clips import Surroundings

    saved = None if checkpoint is None else Path(checkpoint)
    # The system's folder for temporary files may be held in memory.
    recordings = load_recordings(utterances, words, progress, saved and saved.parent)
    return train_full(
        recordings, Surroundings(sounds, responses), words, steps or STEPS, seed, saved, progress
    )
