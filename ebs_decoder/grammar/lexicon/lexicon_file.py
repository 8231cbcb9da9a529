"""A user's entries, from a lexicon file as CMU, Kaldi and the Montreal Forced Aligner write them."""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ...errors import GrammarError
from ...phonetics import CLASSES, GARBAGE, PHONES, SILENCE, SYMBOLS, TIMIT_TO_ARPABET, VOWELS, class_symbol
from ..text import content_lines, fold, read_text

Entries: TypeAlias = Mapping[str, str | Iterable[str]]

#: Each symbol under the names that it may be typed with, in capitals.
PHONE_NAMES = {p: p for p in PHONES} | {f"{v}{stress}": v for v in VOWELS for stress in "012"}
CLASS_NAMES = {label.upper(): class_symbol(label) for label in CLASSES}
SILENCES = frozenset({SILENCE, class_symbol(SILENCE)})
_NOISES = ("SPN", "NSN", "LAU", "+SPN+", "+NSN+", "+NOISE+", "+GARBAGE+", "+BREATH+", "+COUGH+", "+SMACK+")
_OTHER_NAMES = (
    {symbol.upper(): symbol for symbol in SYMBOLS}
    | {"/V/": "V", "SP": SILENCE}
    | {name.upper(): str(TIMIT_TO_ARPABET[name]) for name in ("ax", "axr", "ix", "ux", "dx")}
    | dict.fromkeys(_NOISES, GARBAGE)
)

_FIELD = re.compile(r"[^\s,;\"]+")
_DECIMAL_COMMA = re.compile(r"[\s;\"][0-9]+,[0-9]")
_NUMBERED = re.compile(r"(.+)\((\d+)\)")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_POSITION = re.compile(r"_[BEIS]\b")  # Kaldi's: the beginning, end, inside or whole of a word
_HEADING = re.compile(r"\W*words?\b[\w\s,;\"]*\b(pronunciations?|phones|phonemes|arpabet)\W*", re.IGNORECASE)
_PAUSE_STATISTICS = 3  # numbers that may follow the weight


class Entry(NamedTuple):
    word: str
    adds: bool  # written as word(2): beside CMUdict's pronunciations, not in their place
    probability: float
    symbols: tuple[str, ...]
    marked: str  # the symbols, with the stress marks that were typed


class _Line(NamedTuple):
    place: str
    word: str
    adds: bool
    probability: float
    names: list[str]
    hyphenated: bool


def read_entries(path: Path) -> list[Entry]:
    lines = []
    for number, (place, line) in enumerate(content_lines(read_text(path), str(path))):
        if _DECIMAL_COMMA.search(line):
            raise GrammarError(f"{place}: write the weight with a decimal point, not a comma")
        if number > 0 or not _HEADING.fullmatch(line):
            word, *fields = _FIELD.findall(line) or [line]
            lines.append(_line(place, word.rstrip(":") or word, fields))
    return _entries(lines)


def mapping_entries(entries: Entries) -> list[Entry]:
    lines = []
    for word, spoken in entries.items():
        if len(word.split()) != 1:
            raise GrammarError(f"lexicon: {word!r} is not one word; join its parts with underscores")
        texts = [spoken] if isinstance(spoken, str) else list(spoken) or [""]
        lines += [_line("lexicon", word, _FIELD.findall(text)) for text in texts]
    return _entries(lines)


def looks_like_lexicon(text: str) -> bool:
    """Whether each line is a word and its sounds, in capitals, and not a phrase such as "vitamin B"."""
    spelled = False
    for _, line in content_lines(text, ""):
        fields = [field for field in _FIELD.findall(line)[1:] if not _NUMBER.fullmatch(field)]
        if len(fields) == 1 and fields[0].upper() in (*_NOISES, SILENCE):
            continue
        names = _POSITION.sub("", " ".join(fields)).replace("-", " ").replace("Fr", "FR").split()
        if not names or not all(name in PHONE_NAMES or name in CLASS_NAMES for name in names):
            return False
        spelled |= len(names) > 1 and any(len(name) > 1 for name in names)
    return spelled


def _line(place: str, word: str, fields: list[str]) -> _Line:
    numbers = list(takewhile(_NUMBER.fullmatch, fields))
    if len(numbers) not in (0, 1, 1 + _PAUSE_STATISTICS):
        raise GrammarError(
            f"{place}: {word!r} has {len(numbers)} numbers; a line has one weight, or four numbers as in MFA"
        )
    probability = float(numbers[0]) if numbers else 1.0
    if not 0 < probability < math.inf:
        raise GrammarError(f"{place}: the weight of {word!r} must be above 0, not {probability:g}")
    text = _POSITION.sub("", " ".join(fields[len(numbers) :]).upper())
    names = text.replace("-", " ").split()
    if not names:
        raise GrammarError(f"{place}: {word!r} has no pronunciation; a line reads like: zero Z IH R OW")
    numbered = _NUMBERED.fullmatch(word)
    adds = numbered is not None and numbered[2] not in ("0", "1")
    return _Line(place, fold(numbered[1] if numbered else word), adds, probability, names, "-" in text)


def _entries(lines: list[_Line]) -> list[Entry]:
    kinds = [_is_class_string(line) for line in lines]
    # A lone V is read as the other entries are.
    evident = set(kinds) - {None}
    usual = evident.pop() if len(evident) == 1 else None
    return [_entry(line, usual if kind is None else kind) for line, kind in zip(lines, kinds, strict=True)]


def _is_class_string(line: _Line) -> bool | None:
    """None where nothing in the line tells."""
    names = set(line.names)
    if not names <= CLASS_NAMES.keys():
        return False
    return True if line.hyphenated or not (names == {"V"} or names == {SILENCE}) else None


def _entry(line: _Line, classes: bool | None) -> Entry:
    if classes is None and "V" in line.names:
        raise GrammarError(
            f"{line.place}: V in {line.word!r} may be the vowel class or the phone of 'vine'; "
            "write [V] for the class or /V/ for the phone"
        )
    table = CLASS_NAMES if classes else PHONE_NAMES
    symbols = [table.get(name) or _OTHER_NAMES.get(name, "") for name in line.names]
    if "" in symbols:
        raise _not_a_phone(line, line.names[symbols.index("")])
    # Silence at a word's edges is the optional pause, which the compiler adds.
    spoken = [at for at, symbol in enumerate(symbols) if symbol not in SILENCES]
    kept = slice(spoken[0], spoken[-1] + 1) if spoken else slice(0)
    marked = [name if name[-1] in "012" else symbol for name, symbol in zip(line.names, symbols, strict=True)]
    return Entry(
        line.word, line.adds, line.probability, tuple(symbols[kept]) or (SILENCE,), " ".join(marked[kept])
    )


def _not_a_phone(line: _Line, name: str) -> GrammarError:
    if not "".join(line.names).isascii():
        return GrammarError(
            f"{line.place}: {line.word!r} has {name.lower()!r}, which is not a phone. "
            "Phones are not IPA but ARPAbet, as in CMUdict and MFA's english_us_arpa"
        )
    return GrammarError(
        f"{line.place}: {name!r} in {line.word!r} is not a phone. "
        f"A line is one word, an optional weight, and phones ({' '.join(sorted(PHONES))}) "
        f"or classes ({'-'.join(CLASSES)})"
    )
