"""The container of models and compiled grammars: a NumPy ``.npz`` with a versioned JSON header, no pickle."""

import json
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..errors import EbsError
from .files import StrPath, atomic_path

MAX_UNPACKED_BYTES = 1 << 30
Arrays = Mapping[str, np.ndarray]


def write_archive(path: StrPath, kind: str, version: int, header: Mapping[str, Any], arrays: Arrays) -> None:
    """Write atomically. Equal contents give equal bytes."""
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        text = json.dumps({"format": f"ebs-{kind}", "version": version, **header})
        archive.writestr(zipfile.ZipInfo("header.json"), text)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as member:
                np.lib.format.write_array(member, np.ascontiguousarray(array), allow_pickle=False)


@contextmanager
def read_archive(
    path: StrPath, kind: str, version: int, error: type[EbsError]
) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Yield the header and arrays. What fails, here or in the block that checks them, becomes ``error``."""
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as cause:
        raise error(f"{path}: {cause.strerror}") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            require(sum(m.file_size for m in archive.infolist()) <= MAX_UNPACKED_BYTES, "larger than 1 GiB")
            header = json.loads(archive.read("header.json"))
            if header["format"] != f"ebs-{kind}":
                raise error(f"{path}: this is an {header['format']} file, not an ebs-{kind} file")
            if header["version"] > version:
                raise error(
                    f"{path}: {kind} format {header['version']} is newer than this release reads "
                    f"({version}); upgrade ebs-decoder"
                )
            arrays = {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
                if name.endswith(".npy")
            }
        yield header, arrays
    except EbsError:
        raise
    except Exception as cause:  # zipfile, json and NumPy each fail in many ways on damaged bytes
        raise error(f"{path}: damaged, truncated or not an ebs-{kind} file ({cause})") from cause


def archive_kind(path: StrPath) -> str | None:
    """What `write_archive` called the file, or None if it is not one of those."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("header.json") as header:
            found = re.match(rb'{"format": "ebs-(\w+)"', header.read(64))
    except (OSError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile):
        return None
    return found[1].decode() if found else None


def require(condition: object, problem: str) -> None:
    """Check one thing about loaded contents."""
    if not condition:
        raise ValueError(problem)
