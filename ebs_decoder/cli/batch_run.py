"""The batch behind the commands that take many recordings. Workers format; only this process writes."""

import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import typer

from .._base.files import StrPath
from ..batch import Request, ordered_map
from ..corpus import Input, expand_inputs, output_stems
from ..errors import OptionError
from ..lattice import Lattice
from ..results import Result
from .options import BatchOptions, Format, LatticeFormat, OutputOptions
from .output import SUFFIXES, Style, encode, save, writer
from .overwrite import is_stream, refuse_to_replace_any, set_aside
from .terminal import Progress, warn

_HEAD_CHARACTERS = _BLOCK_BYTES = 1 << 20


class Rendered(NamedTuple):
    head: str  # the whole of all but the longest results
    rest: Iterable[str | bytes]  # made as it is written, or else compressed by a worker
    error: str | None
    lattice: Lattice | list[bytes] | None  # from a worker, its file in compressed blocks
    note: Any

    def pieces(self) -> Iterator[str]:
        yield self.head
        for piece in self.rest:
            yield piece if isinstance(piece, str) else zlib.decompress(piece).decode()


@dataclass(frozen=True)
class _Renderer:
    """Strings cross between processes far faster than results do."""

    style: Style
    lattice_format: LatticeFormat | None
    in_worker: bool

    def __call__(self, result: Result, entry: Input) -> Rendered:
        pieces, head = iter(self.style.pieces(result, entry.stem)), ""
        while len(head) < _HEAD_CHARACTERS and (piece := next(pieces, None)) is not None:
            head += piece
        rest = [zlib.compress(encode(piece), 1) for piece in pieces] if self.in_worker else pieces
        return Rendered(head, rest, result.error, self._lattice(result), self.style.note(result))

    def _lattice(self, result: Result) -> Lattice | list[bytes] | None:
        if self.lattice_format is None or not result.paths:
            return None
        if not self.in_worker:
            return result.lattice
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"lattice.{self.lattice_format}")
            result.lattice.write(path)
            with path.open("rb") as file:
                return [zlib.compress(block, 1) for block in iter(partial(file.read, _BLOCK_BYTES), b"")]


@dataclass(frozen=True)
class _Files:
    """The files that a batch writes for each recording."""

    to: OutputOptions
    format: Format

    @property
    def lattice_format(self) -> LatticeFormat | None:
        return (self.to.lattice_format or LatticeFormat.slf) if self.to.lattice_dir else None

    def paths(self, entry: Input) -> tuple[Path | None, Path | None]:
        """Of the result and of the lattice."""
        return (
            self.to.output_dir and self.to.output_dir / f"{entry.stem}{SUFFIXES[self.format]}",
            self.to.lattice_dir and self.to.lattice_dir / f"{entry.stem}.{self.lattice_format}",
        )

    def prepare(self, inputs: list[Input], sources: list[StrPath | None]) -> None:
        to = self.to
        if self.format == Format.textgrid and len(inputs) > 1 and not to.output_dir:
            raise OptionError(f"a TextGrid holds one recording; give --output-dir for these {len(inputs)}")
        targets = [to.output] if to.output and not is_stream(to.output) else []
        targets += [path for entry in inputs for path in self.paths(entry) if path]
        listed = (path for entry in inputs for path in (entry.path, entry.labels))
        refuse_to_replace_any(targets, chain(sources, listed), force=to.force)
        for folder in filter(None, (to.output_dir, to.lattice_dir)):
            if folder.exists() and not folder.is_dir():
                raise OptionError(f"{folder} is a file, not a folder")
            folder.mkdir(parents=True, exist_ok=True)

    def write(self, entry: Input, rendered: Rendered) -> None:
        result, lattice = self.paths(entry)
        if result and not rendered.error:
            save(result, map(encode, rendered.pieces()))
        if lattice and isinstance(rendered.lattice, list):
            save(lattice, map(zlib.decompress, rendered.lattice))
        elif lattice and isinstance(rendered.lattice, Lattice):
            rendered.lattice.write(lattice)
        for stale in (result if rendered.error else None, lattice if rendered.lattice is None else None):
            if stale and (aside := set_aside(stale)):
                warn(f"{stale} is from an earlier run, and is now {aside.name}")


def run_batch(
    request: Request,
    arguments: Sequence[str | Input],
    style: Style,
    to: OutputOptions,
    batch: BatchOptions,
    *,
    also_read: Sequence[StrPath | None],
    noted: Callable[[Input, Any], None] | None = None,
) -> None:
    """``noted`` is called in order with each input and its `Style.note`."""
    inputs = [
        entry for one in arguments for entry in ([one] if isinstance(one, Input) else expand_inputs([one]))
    ]
    if to.output_dir or to.lattice_dir or style.format == Format.ctm:
        inputs = [replace(entry, stem=stem) for entry, stem in zip(inputs, output_stems(inputs), strict=True)]
    if style.format == Format.ctm:
        inputs.sort(key=lambda entry: entry.stem or "")  # as the format requires
    files = _Files(to, style.format)
    files.prepare(inputs, [*(one for one in arguments if isinstance(one, str)), *also_read])
    render = _Renderer(style, files.lattice_format, in_worker=batch.jobs != 1 or batch.scheduler is not None)
    # If every input fails, the messages say it all, and must not cost an earlier run's results.
    keep_older = bool(to.output and to.output.is_file() and to.output.stat().st_size)
    silent_failure = keep_older or (len(inputs) == 1 and style.format != Format.json)
    failures, headed = 0, False
    with (
        writer(to.output) as write,
        batch.cluster() as client,
        Progress() as progress,
        closing(ordered_map(request, inputs, jobs=batch.jobs, executor=client, finish=render)) as outcomes,
    ):
        for done, (entry, rendered) in enumerate(zip(inputs, outcomes, strict=True), 1):
            if rendered.error:
                failures += 1
                warn(rendered.error)
            if noted:
                noted(entry, rendered.note)
            files.write(entry, rendered)
            if failures == len(inputs) and silent_failure:
                raise typer.Exit(1)
            if headed:  # a table has one header, however many recordings it holds
                rendered = rendered._replace(head=rendered.head.partition("\n")[2])
            for piece in () if to.output_dir else rendered.pieces():
                write(piece)
            headed = headed or (style.format == Format.csv and bool(rendered.head))
            progress(done, len(inputs))
    if failures:
        if len(inputs) > 1:
            warn(f"{failures:,} of {len(inputs):,} inputs failed")
        raise typer.Exit(1)
