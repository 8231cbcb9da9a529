"""The one rule for replacing a file: only what ebs wrote and nobody has changed, unless with ``--force``."""

import os
from collections.abc import Iterable
from pathlib import Path

from .._base.archive import archive_kind
from .._base.files import StrPath, is_as_written
from ..audio.suffixes import is_recording
from ..errors import OptionError


def refuse_to_replace(
    output: Path | None, sources: Iterable[StrPath | None], *, force: bool = False, kind: str | None = None
) -> None:
    """Call before the work. ``sources`` are the run's inputs, which not even ``force`` replaces.

    ``kind`` is "model" or "grammar" where one is to be written.
    """
    refuse_to_replace_any(
        [output] if output and not is_stream(output) else [], sources, force=force, kind=kind
    )


def refuse_to_replace_any(
    targets: Iterable[Path], sources: Iterable[StrPath | None], *, force: bool, kind: str | None = None
) -> None:
    existing = [target for target in targets if os.path.isfile(target)]
    if not existing:
        return
    inputs = {_identity(source) for source in set(sources) if source and os.path.isfile(source)}
    for target in existing:
        if _identity(target) in inputs:
            raise OptionError(f"{target} is an input, and would be overwritten; choose another output")
        if is_recording(target):
            raise OptionError(f"{target} is a recording, and would be overwritten; choose another output")
    if theirs := [] if force else [target for target in existing if not _is_ours(target, kind)]:
        more = f" (and {len(theirs) - 1:,} more)" if len(theirs) > 1 else ""
        raise OptionError(
            f"{theirs[0]}{more} would be overwritten, but is not a {kind or 'result'} as ebs wrote it; "
            "choose another output, or add --force"
        )


def set_aside(path: Path) -> Path | None:
    """Rename an earlier run's file that this run has nothing to replace with. Gives its new name."""
    if not os.path.isfile(path):
        return None
    aside = path.with_name(f"{path.name}.old")
    while os.path.lexists(aside) and not (aside.is_file() and _is_ours(aside, None)):
        aside = aside.with_name(f"{aside.name}.old")
    return path.replace(aside)


def is_stream(path: Path) -> bool:
    """Standard output, a pipe, a device or an open descriptor is written to, and not replaced."""
    name = path.as_posix()
    is_descriptor = name == "-" or name.startswith(
        ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
    )
    return is_descriptor or (path.exists() and not path.is_file())


def _is_ours(path: Path, kind: str | None) -> bool:
    """Models and compiled grammars say what they are, and are replaced only by their own kind."""
    if not path.stat().st_size:  # as from mktemp
        return True
    if kind:
        return archive_kind(path) == kind
    with path.open("rb") as file:
        return file.read(2) != b"PK" and is_as_written(path)


def _identity(path: StrPath) -> object:
    status = os.stat(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
