"""Where bundled files live, and writing files so that a failure never leaves half of one."""

import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

StrPath = str | os.PathLike[str]

_TICK_NS = 100  # the finest time that Windows keeps
_MARKS = 1_000_000


def bundled(folder: str) -> Path:
    """The ``models`` or ``grammars`` folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path that replaces ``path`` once the block has succeeded.

    The new file has the old one's permissions, and a mark for `is_as_written`. A link's target is replaced.
    """
    target = Path(os.path.realpath(path) if os.path.islink(path) else path)
    temporary = target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        old = target.stat() if target.is_file() else None
        if old:
            temporary.touch(0o600)  # a private file's contents are never open to others
        yield temporary
        with suppress(OSError):  # not every file system keeps times, owners and modes
            _mark(temporary)
        if old:
            _inherit(temporary, old)
        temporary.replace(target)
    except OSError as error:
        if error.filename == str(temporary):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        temporary.unlink(missing_ok=True)


def is_as_written(path: Path) -> bool:
    """Whether `atomic_path` wrote the file, and nothing has changed it since."""
    return path.stat().st_mtime_ns % (_MARKS * _TICK_NS) == _mark_of(path)


def _mark(path: Path) -> None:
    """Put a checksum in the time of last change, below the tenths of a second.

    Text and CTM have no place for one. Any edit sets a new time, and so removes the mark.
    """
    status = path.stat()
    behind = (status.st_mtime_ns - _mark_of(path)) % (_MARKS * _TICK_NS)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns - behind))


def _mark_of(path: Path) -> int:
    """Never 0, which is what a file system with coarse times gives."""
    with path.open("rb") as file:
        checksum = zlib.crc32(file.read(1 << 16), path.stat().st_size & 0xFFFFFFFF)
    return _TICK_NS * (1 + checksum % (_MARKS - 1))


def _inherit(path: Path, old: os.stat_result) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(path, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
    with suppress(OSError):
        path.chmod(stat.S_IMODE(old.st_mode))
