"""Where results go, and in which format."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from .._base.files import atomic_path
from ..errors import OptionError
from ..formats.csv import csv_pieces
from ..formats.ctm import ctm_pieces
from ..formats.text import json_pieces, text_pieces, to_value
from ..formats.textgrid import textgrid_pieces
from ..results import Result
from .options import Format, OutputOptions, Tier
from .overwrite import is_stream
from .overwrite import refuse_to_replace as refuse_to_replace
from .terminal import emit

SUFFIXES = {
    Format.text: ".txt",
    Format.json: ".json",
    Format.ctm: ".ctm",
    Format.textgrid: ".TextGrid",
    Format.csv: ".csv",
    Format.value: ".value",
}
_BY_SUFFIX = {suffix.lower(): format for format, suffix in SUFFIXES.items()} | {".jsonl": Format.json}


@dataclass(frozen=True)
class Style:
    format: Format
    tier: Tier | None = None
    channel: int | None = None
    ranked: bool = False
    explain: bool = False

    def __post_init__(self) -> None:
        if self.tier and self.format not in (Format.ctm, Format.csv):
            raise OptionError("--tier is for --format ctm or csv; JSON and TextGrid hold every tier")
        if self.tier in (Tier.landmarks, Tier.frames) and self.format != Format.csv:
            raise OptionError(f"--tier {self.tier} is for --format csv")
        if self.ranked and self.format == Format.value:
            raise OptionError("--format value gives the best sentence alone; for alternatives use JSON")
        if self.explain and self.format not in (Format.text, Format.json):
            raise OptionError(f"--explain is for text and JSON; {self.format} has no place for it")

    @classmethod
    def of(cls, to: OutputOptions, channel: int | None, **settings: bool) -> Self:
        return cls(choose_format(to.format, to.output), to.tier, channel, **settings)

    def pieces(self, result: Result, stem: str | None = None) -> Iterable[str]:
        """A long N-best list comes a path at a time, so that it is never in memory whole."""
        if self.format == Format.json:
            return json_pieces(result, self.explain)
        tier: Any = self.tier and self.tier.value
        if self.format == Format.csv:
            return csv_pieces(result, tier)
        if self.format == Format.ctm:
            return ctm_pieces(result, stem, tier, self.channel or 0)
        if self.format == Format.value:
            return [to_value(result)]
        if self.format == Format.textgrid:
            return () if result.status == "error" else textgrid_pieces(result)
        return text_pieces(result, self.ranked, self.explain)

    def note(self, result: Result) -> Any:
        """What a worker sends back beside the text, for a command's messages."""
        return None

    def render(self, result: Result, stem: str | None = None) -> str:
        return "".join(self.pieces(result, stem))


def choose_format(format: Format | None, output: Path | None) -> Format:
    return format or _BY_SUFFIX.get(output.suffix.lower() if output else "", Format.text)


def encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # for file names that are not UTF-8


def save(path: Path, content: bytes | Iterable[bytes]) -> None:
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        file.writelines([content] if isinstance(content, bytes) else content)


@contextmanager
def writer(output: Path | None) -> Iterator[Callable[[str], object]]:
    """Standard output, or a file that appears only once the block has succeeded."""
    if output is None or str(output) in ("-", "/dev/stdout"):
        yield emit
    elif is_stream(output):
        with output.open("ab") as stream:

            def write(text: str) -> None:
                stream.write(encode(text))
                stream.flush()

            yield write
    else:
        with atomic_path(output) as temporary, temporary.open("wb") as file:
            yield lambda text: file.write(encode(text))
