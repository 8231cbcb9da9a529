"""``ebs listen``."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ..errors import AudioError, OptionError
from . import options as o
from .signals import uninterrupted
from .terminal import emit, status_line

if TYPE_CHECKING:
    from ..decoding.endpointing import Endpointing
    from ..decoding.stream import Heard


class Encoding(StrEnum):
    s16le = "s16le"
    s24le = "s24le"
    s32le = "s32le"
    f32le = "f32le"
    f64le = "f64le"
    u8 = "u8"
    mulaw = "mulaw"
    alaw = "alaw"


@dataclass(frozen=True)
class StreamOptions:
    """When a result is due."""

    spot: Annotated[bool, Option("--spot", help="Find the grammar's phrases inside other speech.")] = False
    end_pause: Annotated[
        float | None,
        Option(metavar="SECONDS", help="The pause that ends a sentence which could go on: 0.8 by default."),
    ] = None
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="Report no_speech whenever nobody speaks for this long.")
    ] = None
    longest: Annotated[
        float | None, Option(metavar="SECONDS", help="Cut an utterance at this length: 60 by default.")
    ] = None

    def endpointing(self) -> "Endpointing":
        from ..decoding.endpointing import Endpointing

        return Endpointing(**self.rules)

    @property
    def rules(self) -> dict[str, Any]:
        return o.given(end_pause=self.end_pause, timeout=self.timeout, longest=self.longest)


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
    live: StreamOptions,
    events: Annotated[bool, Option("--events", help="Also print a line as soon as speech starts.")] = False,
    n_best: o.NBest = 1,
    format: o.ReportFormat = o.Report.text,
    decoding: Annotated[o.DecoderOptions, o.Without("lattice_beam")],
) -> None:
    """Recognise live audio from standard input: arecord | ebs listen.

    Prints a line at each end of speech. The input is raw PCM, or WAV with its own rate and encoding.
    """
    if sys.stdin is None or sys.stdin.isatty():
        raise OptionError("pipe audio in, as in: arecord -f S16_LE -r 16000 | ebs listen")
    if live.spot and (live.rules or events or n_best > 1):
        raise OptionError(
            "--spot finds phrases, not utterances, so --end-pause, --timeout, --longest, --events and "
            "--n-best do not apply"
        )
    from ..decoding.stream import warm_up
    from ..formats import to_json, to_text
    from ..formats.text import detection_text
    from ..results import DecodeResult
    from .pcm import PcmReader

    as_json = format == o.Report.json

    def report(results: "Iterable[Heard]") -> None:
        for result in results:
            if isinstance(result, DecodeResult):
                emit(to_json(result) if as_json else to_text(result, ranked=n_best > 1))
            elif as_json:
                emit(json.dumps(result.to_dict()) + "\n")
            else:
                emit(detection_text(result))

    def announce(time: float) -> None:
        record = json.dumps({"event": "speech_start", "start": time})
        emit((record if as_json else f"(speech_start)\t{time:.2f} s") + "\n")

    endpointing, decoder = live.endpointing(), decoding.load(vocabulary)
    warm_up(decoder, live.spot)
    pipe: Any = sys.stdin.buffer
    reader = PcmReader(pipe, o.given(rate=rate, encoding=encoding, channels=channels))
    stream = decoder.stream(
        reader.layout.rate,
        n_best=n_best,
        channel=channel,
        spot=live.spot,
        endpointing=endpointing,
        on_speech=announce if events else None,
    )
    try:
        for chunk in reader:
            with uninterrupted():  # or the stream could be left half updated
                report(stream.results(chunk))
                if sys.stderr.isatty():
                    status_line.show(f"{stream.partial or 'listening'} ...")
    except (KeyboardInterrupt, AudioError):  # Ctrl-C is the usual way to stop; neither may cost the last word
        report(stream.finish())
        raise
    else:
        report(stream.finish())
    finally:
        status_line.clear()
