"""``ebs plot``."""

import warnings
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..errors import OptionError
from . import options as o
from .align import Stress, read_turns
from .terminal import emit


def plot(
    audio: o.Recording,
    transcript: Annotated[
        list[str] | None,
        Argument(metavar="[TEXT]", help="A transcript to align, or its .txt, .lab or .TextGrid file."),
    ] = None,
    *,
    output: Annotated[
        Path | None,
        Option(
            "--output", "-o", metavar="FILE", help="A .png, .svg or .pdf; by default the audio's name, here."
        ),
    ] = None,
    start: Annotated[float, Option(metavar="SECONDS", help="Decode and draw from here.")] = 0.0,
    end: Annotated[
        float | None, Option(metavar="SECONDS", help="And up to here: 20 s later at most.")
    ] = None,
    n_best: o.NBest = 5,
    vocabulary: o.GrammarOptions,
    stress: Stress = False,
    channel: o.Channel = None,
    force: o.Force = False,
    decoding: Annotated[o.DecoderOptions, o.Without("max_active", "lattice_beam")],
) -> None:
    """Draw spectrogram, posteriors, segmentations and N-best list, or a transcript's alignment."""
    from .. import plot as plotting
    from ..corpus import Input, output_stems
    from .output import refuse_to_replace

    if transcript and (vocabulary.grammar or vocabulary.words):
        raise OptionError("give either a transcript or a grammar, not both")
    if stress and not transcript:
        raise OptionError("--stress needs a transcript")
    turns, file = read_turns(transcript) if transcript else (None, None)
    entry = Input(audio, None if audio == "-" else Path(audio))
    output = output or Path(f"{output_stems([entry])[0]}.png")
    plotting.check_picture_name(output)
    refuse_to_replace(output, [audio, file, *vocabulary.files, decoding.model], force=force)
    decoder = decoding.load(vocabulary)
    name = entry.path.name if entry.path else None
    figure = plotting.plot(
        decoder,
        entry.load(channel),
        n_best=n_best,
        start=start,
        end=end,
        name=name,
        transcript=turns,
        stress=stress,
    )
    warnings.filterwarnings("ignore", "Glyph .* missing")
    plotting.save_figure(figure, output)
    emit(f"{output}\n")
