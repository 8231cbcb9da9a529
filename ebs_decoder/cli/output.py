"""Where results go, and in which format."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import formats
from .._base.files import StrPath, atomic_path
from ..audio import AUDIO_SUFFIXES
from ..errors import OptionError
from ..results import Result
from .options import Format, OutputOptions, Tier
from .terminal import emit

SUFFIXES = {Format.text: ".txt", Format.json: ".json", Format.ctm: ".ctm", Format.textgrid: ".TextGrid"}
_BY_SUFFIX = {suffix.lower(): format for format, suffix in SUFFIXES.items()} | {".jsonl": Format.json}


@dataclass(frozen=True)
class Style:
    format: Format
    tier: Tier | None = None
    channel: int | None = None
    ranked: bool = False
    explain: bool = False

    def __post_init__(self) -> None:
        if self.tier and self.format != Format.ctm:
            raise OptionError("--tier is for --format ctm; JSON and TextGrid hold every tier")
        if self.explain and self.format not in (Format.text, Format.json):
            raise OptionError(f"--explain is for text and JSON; {self.format} has no place for it")

    @classmethod
    def of(cls, to: OutputOptions, channel: int | None, **settings: bool) -> "Style":
        return cls(choose_format(to.format, to.output), to.tier, channel, **settings)

    def render(self, result: Result, stem: str | None = None) -> str:
        if self.format == Format.json:
            return formats.to_json(result, explain=self.explain)
        if self.format == Format.ctm:
            tier: Any = self.tier and self.tier.value
            return formats.to_ctm(result, stem, tier=tier, channel=self.channel or 0)
        if self.format == Format.textgrid:
            return "" if result.status == "error" else formats.to_textgrid(result)
        return formats.to_text(result, ranked=self.ranked, explain=self.explain)


def choose_format(format: Format | None, output: Path | None) -> Format:
    return format or _BY_SUFFIX.get(output.suffix.lower() if output else "", Format.text)


def refuse_to_replace(
    output: Path | None, sources: Iterable[StrPath | None], *, force: bool = False, kind: str | None = None
) -> None:
    """A slip such as ``-o *.wav`` must not cost a recording."""
    if output is None or not os.path.isfile(output):
        return
    if output.suffix.lower() in AUDIO_SUFFIXES:
        raise OptionError(f"{output} is a recording, and would be overwritten; choose another output")
    if any(source and os.path.isfile(source) and output.samefile(source) for source in sources):
        raise OptionError(f"{output} is an input, and would be overwritten; choose another output")


def refuse_to_replace_any(targets: list[Path], sources: Iterable[StrPath | None], beside: list[Path]) -> None:
    """For names that the user did not type: none may be an input, or lie in a folder of ``beside``."""
    existing = [target for target in targets if os.path.isfile(target)]
    if not existing:
        return
    names = {target.name for target in existing}
    namesakes = [source for source in sources if source and Path(source).name in names]
    folders = {folder.resolve() for folder in {recording.parent for recording in beside}}
    for target in existing:
        refuse_to_replace(target, namesakes)
    if existing[0].parent.resolve() in folders:
        raise OptionError(
            f"{existing[0]} lies beside the recordings, and may be a transcript made by hand; "
            "choose another --output-dir, or remove it"
        )


def encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # for file names that are not UTF-8


def save(path: Path, content: bytes) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)


def _is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor must be written to, not replaced."""
    is_descriptor = str(path).startswith(("/dev/stderr", "/dev/fd/", "/proc/self/fd/"))
    return is_descriptor or (path.exists() and not path.is_file())


@contextmanager
def writer(output: Path | None) -> Iterator[Callable[[str], object]]:
    """Standard output, or a file that appears only once the block has succeeded."""
    if output is None or str(output) in ("-", "/dev/stdout"):
        yield emit
    elif _is_stream(output):
        with output.open("ab") as stream:

            def write(text: str) -> None:
                stream.write(encode(text))
                stream.flush()

            yield write
    else:
        target = output.resolve() if output.is_symlink() else output
        with atomic_path(target) as temporary, temporary.open("wb") as file:
            yield lambda text: file.write(encode(text))
