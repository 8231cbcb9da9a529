"""``ebs plot``."""

import warnings
from pathlib import Path
from typing import Annotated

from typer import Option

from . import options as o
from .terminal import emit


def plot(
    audio: o.Recording,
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
    channel: o.Channel = None,
    force: o.Force = False,
    decoding: Annotated[o.DecoderOptions, o.Without("max_active", "lattice_beam")],
) -> None:
    """Draw spectrogram, posteriors, segmentations and N-best list."""
    from .. import plot as plotting
    from ..corpus import Input, output_stems
    from .output import refuse_to_replace

    entry = Input(audio, None if audio == "-" else Path(audio))
    output = output or Path(f"{output_stems([entry])[0]}.png")
    plotting.check_picture_name(output)
    refuse_to_replace(output, [audio, *vocabulary.files, decoding.model], force=force)
    decoder = decoding.load(vocabulary)
    name = entry.path.name if entry.path else None
    figure = plotting.plot(decoder, entry.load(channel), n_best=n_best, start=start, end=end, name=name)
    warnings.filterwarnings("ignore", "Glyph .* missing")
    plotting.save_figure(figure, output)
    emit(f"{output}\n")
