"""Spotting as a batch's task."""

from dataclasses import dataclass

from ..audio import AudioSource
from ..corpus import Input
from ..results import Result, SpotResult
from .tasks import Request


@dataclass(frozen=True)
class SpotRequest(Request):
    @property
    def result_type(self) -> type[Result]:
        return SpotResult

    def hear(self, audio: AudioSource, entry: Input) -> Result:
        return self.decoder.spot(audio, channel=self.channel)
