"""``ebs align``."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from ..errors import OptionError
from . import options as o

if TYPE_CHECKING:
    from ..corpus.transcripts import Transcribed, Turn

Stress = Annotated[bool, Option("--stress", help="Keep the dictionary's stress marks on vowels.")]


def align(
    audio: Annotated[
        str,
        Argument(
            metavar="AUDIO|CORPUS",
            help="A recording, or - for standard input; or a folder, manifest or Kaldi data folder.",
        ),
    ],
    transcript: Annotated[
        list[str] | None,
        Argument(metavar="[TEXT]", help="A recording's transcript, or a .txt, .lab or .TextGrid file."),
    ] = None,
    *,
    vocabulary: Annotated[o.GrammarOptions, o.Without("grammar", "words", "rule", "level", "lm_weight")],
    stress: Stress = False,
    threshold: Annotated[
        float | None,
        Option(metavar="P", help="0 accepts any fit; more also refuses a confidence below a third of it."),
    ] = None,
    channel: o.Channel = None,
    to: Annotated[o.OutputOptions, o.Without("lattice_dir", "lattice_format")],
    decoding: Annotated[o.DecoderOptions, o.Without("lattice_beam", "word_penalty")],
    batch: o.BatchOptions,
) -> None:
    """Time the words, phones and classes of a transcript, or of a whole corpus."""
    from ..batch.aligning import AlignRequest
    from .align_report import AlignStyle, Report
    from .batch_run import run_batch

    arguments = [audio, *(transcript or ())]
    inputs, is_corpus = _inputs(audio, transcript or [])
    if to.output_dir and not to.format:
        to = replace(to, format=o.Format.textgrid)
    request = AlignRequest.of(decoding.load(vocabulary), inputs, channel, stress)
    read = [*arguments, *vocabulary.files, decoding.model, *(file for one in inputs for file in one.files)]
    style = AlignStyle.of(to, channel)
    if len(inputs) > 1 and style.format == o.Format.text and not to.output_dir:
        style = replace(style, named=True)
    with Report(is_corpus, on_screen=bool(to.output_dir or to.output)) as report:
        run_batch(request, inputs, style, to, batch, also_read=read, noted=report.add)


def read_turns(words: list[str]) -> "tuple[tuple[Turn, ...], Path | None]":
    """The transcript that a command line gives, and its file if it names one."""
    from ..corpus.transcripts import TRANSCRIPT_SUFFIXES, Turn, read_transcript

    text = " ".join(words)
    if text.lower().endswith(TRANSCRIPT_SUFFIXES) and (os.path.exists(text) or " " not in text):
        return read_transcript(Path(text)), Path(text)
    return (Turn(text),), None


def _inputs(first: str, rest: list[str]) -> "tuple[list[Transcribed], bool]":
    """The recordings, and whether they came as a corpus."""
    from ..audio import AUDIO_SUFFIXES
    from ..corpus.transcripts import Transcribed, transcribed_inputs

    is_list = os.path.isdir(first) or first.lower().endswith((".tsv", ".csv", ".scp"))
    if is_list and (stray := next((name for name in rest if not os.path.exists(name)), None)) is not None:
        raise OptionError(f"{first} is a corpus, which brings its own transcripts, and there is no {stray}")
    if is_list or all(name.lower().endswith(AUDIO_SUFFIXES) for name in rest):
        return transcribed_inputs([first, *rest]), is_list or bool(rest)
    turns, file = read_turns(rest)
    path = None if first == "-" else Path(first)
    return [Transcribed(first, path, turns=turns, files=(file,) if file else ())], False
