"""What both forms of SRGS 1.0 share: modes, repeats, and which rule a URI means."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote

from ...errors import GrammarError
from ..notices import GrammarWarning, notify
from ..text import parse_number
from .tree import Found, Node, Reference, Repeat, RuleFile

_REPEAT = re.compile(r"([0-9]{1,9})\s*(?:(-)\s*([0-9]{1,9})?)?")
_FILE_SCHEME = re.compile(r"^file:(?://(?:localhost)?(?=/))?(?:/(?=[a-z]:))?", re.IGNORECASE)
_ADDRESS = re.compile(r"[a-z][-+.\w]+:|[/\\]{2}", re.IGNORECASE)  # one letter is a drive


def check_mode(mode: str, place: str) -> None:
    if mode.lower() == "dtmf":
        raise dtmf_refusal(place)
    if mode.lower() != "voice":
        raise GrammarError(f"{place}: the mode must be voice, not {mode[:40]!r}")


def dtmf_refusal(place: str) -> GrammarError:
    return GrammarError(
        f"{place}: this is a DTMF grammar, for keys pressed on a telephone; only speech is decoded, "
        "so use a grammar whose mode is voice"
    )


def check_language(language: str, place: str) -> None:
    if not language.lower().startswith("en"):
        notify(GrammarWarning(f"{place}: the language is {language[:40]}, but words are said as in English"))


def skip_lexicon(place: str) -> None:
    notify(GrammarWarning(f"{place}: this lexicon is not read; give pronunciations with --lexicon"))


def repeat(item: Node, times: str, probability: str | None, place: str) -> Repeat:
    found = _REPEAT.fullmatch(times.strip())
    if not found or (found[3] and int(found[3]) < int(found[1])):
        raise GrammarError(f"{place}: a repeat should read like 4, 0-1 or 1-, not {times[:40]!r}")
    least = int(found[1])
    most = int(found[3]) if found[3] else None if found[2] else least
    if probability is None:
        return Repeat(item, least, most)
    number = parse_number(probability)
    if number is None or not 0 <= number <= 1:
        raise GrammarError(f"{place}: a repeat's probability must be from 0 to 1, not {probability[:40]!r}")
    return Repeat(item, least, most, number)


def find_by_uri(file: RuleFile, reference: Reference, load: Callable[[Path], RuleFile]) -> Found:
    address, _, name = reference.target.partition("#")
    home = load(_local_path(file, address, reference.place)) if address else file
    if not name:
        if home.root is None:
            raise GrammarError(
                f"{reference.place}: {home.source} declares no root; name a rule, as in {address}#rule"
            )
        return find_by_uri(home, home.root, load)
    rule = home.rules.get(name) or home.rules.get(unquote(name))
    if rule is None:
        where = "" if home is file else f" in {home.source}"
        raise GrammarError(f"{reference.place}: {home.show(name)} is not defined{where}; {home.list_rules()}")
    if home is not file and not rule.public:
        raise GrammarError(f"{reference.place}: {home.show(name)} in {home.source} is not public")
    return home, rule


def _local_path(file: RuleFile, address: str, place: str) -> Path:
    if file.folder is None:
        raise GrammarError(f"{place}: cannot read {address[:200]}: this grammar may not refer to files")
    name, base = (unquote(_FILE_SCHEME.sub("", uri)) for uri in (address, file.base))
    if _ADDRESS.match(name):
        raise GrammarError(
            f"{place}: {address[:200]} is not a local file, and addresses are never fetched; "
            "save the grammar beside this one, and refer to it by its file name"
        )
    # A base on the web is where the files came from. They are now beside one another.
    path = file.folder / ("" if _ADDRESS.match(base) else base[: base.rfind("/") + 1]) / name
    if not os.path.isfile(path):
        raise GrammarError(f"{place}: there is no file {path}")
    return path
