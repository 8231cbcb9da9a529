"""The grammars that come with the package, each compiled beside its source."""

from pathlib import Path

from .._base.files import bundled
from .lexicon import Lexicon
from .storage import SUFFIX

#: Each name's source and lexicon.
BUNDLED: dict[str, tuple[str, str | None]] = {
    "digits": ("digits.txt", "digits.dict"),
    "digit-classes": ("digits.txt", "digit-classes.dict"),
    "digit-string": ("digit-string.gram", "digits.dict"),
    "yes-no": ("yes-no.txt", None),
    "commands": ("commands.gram", None),
}


def compiled_path(name: str) -> Path:
    return bundled("grammars") / f"{name}{SUFFIX}"


def source_of(name: str) -> tuple[Path, Lexicon]:
    source, lexicon = BUNDLED[name]
    return bundled("grammars") / source, Lexicon(lexicon and bundled("grammars") / lexicon)
