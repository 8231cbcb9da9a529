"""``ebs listen``."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..errors import AudioError, OptionError
from . import options as o
from .signals import uninterrupted
from .terminal import emit, status_line

if TYPE_CHECKING:
    from ..results import DecodeResult


class Encoding(StrEnum):
    s16le = "s16le"
    s24le = "s24le"
    s32le = "s32le"
    f32le = "f32le"
    f64le = "f64le"
    u8 = "u8"
    mulaw = "mulaw"
    alaw = "alaw"


def listen(
    *,
    rate: Annotated[
        int | None, Option("--rate", "-r", metavar="HZ", help="Of raw PCM: 16000 by default.")
    ] = None,
    encoding: Annotated[
        Encoding | None, Option(case_sensitive=False, help="Of raw PCM: s16le by default.")
    ] = None,
    channels: Annotated[int | None, Option(metavar="N", min=1, help="Of raw PCM: 1 by default.")] = None,
    channel: o.Channel = None,
    vocabulary: o.GrammarOptions,
    n_best: o.NBest = 1,
    format: o.ReportFormat = o.Report.text,
    decoding: Annotated[o.DecoderOptions, o.Without("lattice_beam")],
) -> None:
    """Recognise live audio from standard input: arecord | ebs listen.

    Prints a line at each end of speech. The input is raw PCM, or WAV, whose header is followed.
    """
    if sys.stdin is None or sys.stdin.isatty():
        raise OptionError("pipe audio in, as in: arecord -f S16_LE -r 16000 | ebs listen")
    from ..batch import Request
    from ..formats import to_json, to_text
    from .pcm import PcmReader

    def report(results: "list[DecodeResult]") -> None:
        for result in results:
            emit(to_json(result) if format == o.Report.json else to_text(result, ranked=n_best > 1))

    decoder = decoding.load(vocabulary)
    Request(decoder, n_best).warm_up()  # or the first word would wait for the kernels
    pipe: Any = sys.stdin.buffer
    reader = PcmReader(pipe, o.given(rate=rate, encoding=encoding, channels=channels))
    stream = decoder.stream(reader.layout.rate, n_best=n_best, channel=channel)
    try:
        for chunk in reader:
            with uninterrupted():  # or the stream could be left half updated
                report(stream.feed(chunk))
                if sys.stderr.isatty():
                    status_line.show(f"{stream.partial or 'listening'} ...")
    except (KeyboardInterrupt, AudioError):  # Ctrl-C is the usual way to stop; neither may cost the last word
        report(stream.finish())
        raise
    else:
        report(stream.finish())
    finally:
        status_line.clear()
