"""Which files are recordings."""

import os

from .._base.files import StrPath
from .containers import START

#: Asterisk's files have no header. Their names give libsndfile's coding, and the rate.
HEADERLESS = {
    **dict.fromkeys((".ulaw", ".ul", ".ulw", ".mu", ".mulaw"), ("ULAW", 8000)),
    **dict.fromkeys((".alaw", ".al", ".alw"), ("ALAW", 8000)),
    **dict.fromkeys((".sln", ".slin"), ("PCM_16", 8000)),
    **{f"{name}{khz}": ("PCM_16", 44100 if khz == 44 else 1000 * khz)
       for name in (".sln", ".slin") for khz in (12, 16, 24, 32, 44, 48, 96, 192)},
    ".gsm": ("GSM610", 8000),
}  # fmt: skip

_RAW = (
    "the file has no header to give its coding and rate; "
    "add one, as in: ffmpeg -f s16le -ar 16000 -i INPUT OUTPUT.wav"
)
_CODEC = "this telephone codec is not supported; convert it in Asterisk with: file convert INPUT OUTPUT.wav"
#: Files with no header whose names do not say enough, and what to do about them.
UNREADABLE = {
    **dict.fromkeys((".raw", ".pcm", ".vox"), _RAW),
    **dict.fromkeys((".g719", ".g722", ".g723", ".g726", ".g729", ".ilbc", ".siren7", ".siren14"), _CODEC),
    **dict.fromkeys((".g726-16", ".g726-24", ".g726-32", ".g726-40"), _CODEC),
}

#: Many cannot be read, and are listed so that they fail by name and are not passed over.
AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".wav16", ".wav49", ".flac", ".ogg", ".oga", ".opus", ".mp2", ".mp3", ".sph", ".nist"),
    *(".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".w64", ".rf64", ".voc"),
    *(
        ".m4a",
        ".m4b",
        ".mp4",
        ".mov",
        ".3gp",
        ".aac",
        ".ac3",
        ".wma",
        ".amr",
        ".awb",
        ".webm",
        ".mka",
        ".mkv",
    ),
    *(".spx", ".ape", ".wv", ".shn", ".dss", ".ds2"),
    *HEADERLESS,
    *UNREADABLE,
)


def is_recording(path: StrPath) -> bool:
    """By its name, or else by its first bytes."""
    if os.fspath(path).lower().endswith(AUDIO_SUFFIXES):
        return True
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb", buffering=0) as file:
        return START.match(file.read(64)) is not None
