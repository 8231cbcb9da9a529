"""The batch behind ``ebs decode`` and ``ebs segment``. Workers format results; only this process writes."""

import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import typer

from .._base.files import StrPath
from ..batch import Request, ordered_map
from ..corpus import Input, expand_inputs, output_stems
from ..errors import OptionError
from ..results import Result
from .options import BatchOptions, Format, LatticeFormat, OutputOptions
from .output import SUFFIXES, Style, encode, refuse_to_replace, refuse_to_replace_any, save, writer
from .terminal import Progress, warn

Named = tuple[Input, str]  # an input, and the stem of its files
_HAND_MADE = (".txt", ".ctm", ".TextGrid")  # what transcripts and labels end in


class Rendered(NamedTuple):
    text: str
    error: str | None = None
    lattice: bytes | None = None


@dataclass(frozen=True)
class Renderer:
    """Strings cross between processes far faster than results do."""

    request: Request
    style: Style
    lattice_format: LatticeFormat | None

    def __call__(self, item: Named) -> Rendered:
        result = self.request(item[0])
        return Rendered(self.style.render(result, item[1]), None, self._lattice(result))

    def failed(self, item: Named, problem: str) -> Rendered:
        result = self.request.failed(item[0], problem)
        return Rendered(self.style.render(result, item[1]), result.error)

    def is_local(self, item: Named) -> bool:
        return self.request.is_local(item[0])

    def warm_up(self) -> None:
        self.request.warm_up()

    def _lattice(self, result: Result) -> bytes | None:
        if self.lattice_format is None or not result.paths:
            return None
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"lattice.{self.lattice_format}")
            result.lattice.write(path)
            return path.read_bytes()


def _prepare(to: OutputOptions, format: Format, items: list[Named], sources: list[StrPath | None]) -> None:
    if format == Format.textgrid and len(items) > 1 and not to.output_dir:
        raise OptionError(f"a TextGrid holds one recording; give --output-dir for these {len(items)}")
    recordings = [entry.path for entry, _ in items if entry.path]
    refuse_to_replace(to.output, [*sources, *recordings])
    for folder, suffix in (
        (to.output_dir, SUFFIXES[format]),
        (to.lattice_dir, f".{to.lattice_format or LatticeFormat.slf}"),
    ):
        if folder and folder.is_dir():
            targets = [folder / (stem + suffix) for _, stem in items]
            refuse_to_replace_any(targets, sources, beside=recordings if suffix in _HAND_MADE else [])
    for folder in filter(None, (to.output_dir, to.lattice_dir)):
        if folder.exists() and not folder.is_dir():
            raise OptionError(f"{folder} is a file, not a folder")
        folder.mkdir(parents=True, exist_ok=True)


def run_batch(
    request: Request,
    arguments: list[str],
    style: Style,
    to: OutputOptions,
    batch: BatchOptions,
    *,
    also_read: list[StrPath | None],
) -> None:
    inputs = expand_inputs(arguments)
    needs_stems = to.output_dir or to.lattice_dir or style.format == Format.ctm
    items = list(zip(inputs, output_stems(inputs) if needs_stems else [""] * len(inputs), strict=True))
    _prepare(to, style.format, items, [*arguments, *also_read])
    lattice_format = (to.lattice_format or LatticeFormat.slf) if to.lattice_dir else None
    renderer = Renderer(request, style, lattice_format)
    failures = 0
    with (
        writer(to.output) as write,
        batch.cluster() as client,
        Progress() as progress,
        closing(ordered_map(renderer, items, jobs=batch.jobs, executor=client)) as outcomes,
    ):
        for done, ((_, stem), (text, error, lattice)) in enumerate(zip(items, outcomes, strict=True), 1):
            if error:
                failures += 1
                warn(error)
            if error and len(items) == 1 and style.format != Format.json:
                raise typer.Exit(1)  # the message says it all, and an older --output is kept
            if not to.output_dir:
                write(text)
            elif not error:
                save(to.output_dir / (stem + SUFFIXES[style.format]), encode(text))
            if to.lattice_dir and lattice is not None:
                save(to.lattice_dir / f"{stem}.{lattice_format}", lattice)
            progress(done, len(items))
    if failures:
        if len(items) > 1:
            warn(f"{failures:,} of {len(items):,} inputs failed")
        raise typer.Exit(1)
