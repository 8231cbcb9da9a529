"""Folders of recordings, and the TIMIT and TIDIGITS corpora as distributed."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from .._base.files import StrPath
from ..audio import AUDIO_SUFFIXES
from ..audio.suffixes import is_recording
from ..errors import DataError
from .kaldi import is_kaldi_folder, read_kaldi
from .labels import LabelReader
from .manifest import MANIFEST_NAMES, read_manifest
from .records import Utterance
from .text_files import raise_problems, read_lines

# Not the sa sentences: every speaker reads them, so they would be in both parts.
_TIMIT_NAME = re.compile(r"s[ix]\d{1,4}")
_TIDIGITS_PATH = re.compile(r"/(man|woman|boy|girl)/\w+/[1-9zo]{1,7}[ab]$", re.IGNORECASE | re.ASCII)
_DIGIT_NAMES = ("zero", "oh", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_DIGITS = dict(zip("zo123456789", _DIGIT_NAMES, strict=True))


def audio_files(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Recordings at any depth, sorted, hidden ones aside. A linked folder is entered once."""
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        real = os.path.realpath(parent)
        folders[:] = [] if real in seen else sorted(name for name in folders if not name.startswith("."))
        if real not in seen:
            seen.add(real)
            for name in sorted(names):
                if not name.startswith(".") and is_recording(os.path.join(parent, name)):
                    yield Path(parent, name)


def read_corpus(
    path: StrPath, *, labels: bool = False, require_text: bool = False, split: str | None = None
) -> list[Utterance]:
    """A manifest or a folder that holds one, a Kaldi folder or .scp file, TIMIT or TIDIGITS.

    ``split`` keeps the "train" or "test" part. A corpus that has no parts is returned whole. For the other
    options see ``read_manifest``.
    """
    path = Path(path)
    if path.suffix.lower() in AUDIO_SUFFIXES and not path.is_dir():
        raise DataError(f"{path}: this is a recording; list it in a manifest with the columns audio and text")
    manifest = next(filter(os.path.isfile, (path / name for name in MANIFEST_NAMES)), None)
    if path.suffix.lower() == ".scp" or (manifest is None and is_kaldi_folder(path)):
        return read_kaldi(path / "wav.scp" if path.is_dir() else path, labels, require_text)
    if manifest is None and os.path.isdir(path):
        return _read_distributed(path, labels, split)
    utterances = read_manifest(manifest or path, labels=labels, require_text=require_text)
    keep = _split_filter(path, [utterance.split for utterance in utterances], split)
    return [utterance for utterance in utterances if keep(utterance.split)]


def _split_filter(path: Path, present: list[str | None], split: str | None) -> Callable[[str | None], bool]:
    parts = sorted(set(filter(None, present)))
    if split is None or not parts:
        return lambda _: True
    if split.lower() not in parts:
        raise DataError(f"{path}: there is no '{split}' part, only: {', '.join(parts)}")
    return lambda part: part == split.lower()


def _read_distributed(folder: Path, labels: bool, split: str | None) -> list[Utterance]:
    problems: list[str] = []
    files = list(audio_files(folder, lambda error: problems.append(f"{error.filename}: {error.strerror}")))
    # One recording for each name: some copies keep a converted file beside each original.
    files = list({audio.with_suffix(""): audio for audio in files}.values())
    timit = [audio for audio in files if _TIMIT_NAME.fullmatch(audio.stem.lower())]
    files = timit or [
        audio for audio in files if _TIDIGITS_PATH.search(audio.absolute().with_suffix("").as_posix())
    ]
    if not files:
        raise DataError(f"{folder}: holds no manifest.tsv or wav.scp, and is not a TIMIT or TIDIGITS folder")
    parts = [_part(audio, folder) for audio in files]
    keep = _split_filter(folder, parts, split)
    reader = LabelReader(folder)
    utterances = []
    for audio, part in zip(files, parts, strict=True):
        if not keep(part):
            continue
        home = Path(os.path.abspath(audio)).parent
        try:
            if timit:
                speaker, text = home.name, _timit_text(audio)
            else:  # initials alone can recur among men, women, boys and girls
                speaker = f"{home.parent.name}-{home.name}"
                text = " ".join(_DIGITS[digit] for digit in audio.stem[:-1].lower())
            phones = reader.read(audio) if labels else None
            utterances.append(Utterance(audio, speaker.lower(), text, phones, part, str(audio)))
        except DataError as error:
            problems.append(str(error))
    raise_problems(problems)
    return utterances


def _part(audio: Path, folder: Path) -> str | None:
    """Only folders below the given one count: whoever points at TRAIN itself has chosen already."""
    names = [name.lower() for name in audio.relative_to(folder).parts]
    return next((name for name in reversed(names) if name in ("train", "test")), None)


def _timit_text(audio: Path) -> str:
    candidates = [audio.with_suffix(suffix) for suffix in (".txt", ".TXT")]
    lines = read_lines(next(filter(os.path.isfile, candidates), candidates[0]))
    return re.sub(r"^\d+ \d+ ", "", " ".join(word for _, line in lines for word in line.split()))
