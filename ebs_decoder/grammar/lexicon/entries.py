"""Pronunciations: CMUdict's, with a user's entries over them."""

import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ..._base.files import StrPath
from ...errors import GrammarError
from ...phonetics import CLASSES, GARBAGE, GARBAGE_WORD, PHONES, SILENCE, SYMBOLS, VOWELS, class_symbol
from ..text import content_lines, fold, read_text
from . import cmu
from .spelling import near_matches
from .stress import with_stress
from .variants import Pronunciation, variants

Entries: TypeAlias = Mapping[str, str | Iterable[str]]
LexiconSource: TypeAlias = "Lexicon | StrPath | Entries | None"

#: Each symbol under the names that it may be typed with, in capitals.
PHONE_NAMES = {p: p for p in PHONES} | {f"{v}{stress}": v for v in VOWELS for stress in "012"}
CLASS_NAMES = {label.upper(): class_symbol(label) for label in CLASSES}
_EXPLICIT_NAMES = {symbol.upper(): symbol for symbol in SYMBOLS} | {
    "/V/": "V",
    "SPN": GARBAGE,
    "NSN": GARBAGE,
}
SILENCES = frozenset({SILENCE, class_symbol(SILENCE)})

_FIELD = re.compile(r"[^\s,;\"]+")
_DECIMAL_COMMA = re.compile(r"[\s;\"][0-9]+,[0-9]")
_NUMBERED = re.compile(r"(.+)\((\d+)\)")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


class _Entry(NamedTuple):
    place: str
    word: str
    adds: bool  # written as word(2): beside CMUdict's pronunciations, not in their place
    probability: float
    names: list[str]
    hyphenated: bool


class Lexicon:
    """CMUdict, overridden by ``source``: a lexicon file, or a mapping from words to pronunciations.

    A pronunciation is an optional weight and then phones (``"0.5 Z IH R OW"``) or classes
    (``"SIL-Fr-V-SC-V-SC-SIL"``). A word's entries replace CMUdict's, unless all are numbered, as ``zero(2)``.
    """

    def __init__(self, source: LexiconSource = None, *, guess: bool = True) -> None:
        self.guess: bool = guess and (not isinstance(source, Lexicon) or source.guess)
        self._own: dict[str, tuple[Pronunciation, ...]]
        if isinstance(source, Lexicon):
            self._own = source._own
        elif isinstance(source, str | os.PathLike):
            self._own = _pronunciations(list(_file_entries(Path(source))))
        else:
            self._own = _pronunciations(list(_mapping_entries(source or {})))

    @property
    def own_words(self) -> tuple[str, ...]:
        """The words of ``source``, in its order."""
        return tuple(self._own)

    def pronunciations(self, word: str) -> tuple[Pronunciation, ...]:
        """Every way to say a word; none if it is unknown."""
        word = fold(word)
        return self._own.get(word) or _standard(word)

    def stressed(self, word: str, phones: Sequence[str]) -> tuple[str, ...]:
        """``phones``, one way to say ``word``, with the stress marks of the entry that is most like it."""
        return with_stress(phones, cmu.entries(fold(word)))

    def __contains__(self, word: str) -> bool:
        return bool(self.pronunciations(word))

    def __or__(self, other: "Lexicon") -> "Lexicon":
        """Both lexicons' entries; where both have a word, those of ``other``."""
        merged = Lexicon(guess=self.guess and other.guess)
        merged._own = self._own | other._own
        return merged

    def near(self, word: str) -> list[str]:
        """Up to three known words that are spelled much like ``word``, the likeliest first."""
        return near_matches(word, self._own, cmu.index())


def looks_like_lexicon(text: str) -> bool:
    """Whether each line is a word and its sounds, in capitals, and not a phrase such as "vitamin B"."""
    spelled = False
    for _, line in content_lines(text, ""):
        fields = [field for field in _FIELD.findall(line)[1:] if not _NUMBER.fullmatch(field)]
        names = " ".join(fields).replace("-", " ").replace("Fr", "FR").split()
        if not names or not all(name in PHONE_NAMES or name in CLASS_NAMES for name in names):
            return False
        spelled |= len(names) > 1 and any(len(name) > 1 for name in names)
    return spelled


@lru_cache(maxsize=1 << 15)
def _standard(word: str) -> tuple[Pronunciation, ...]:
    if word == GARBAGE_WORD:
        return (Pronunciation((GARBAGE,)),)
    unaccented = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    return _distinct(variants(cmu.entries(unaccented)))


def _distinct(pronunciations: Iterable[Pronunciation]) -> tuple[Pronunciation, ...]:
    best: dict[tuple[str, ...], float] = {}
    for symbols, weight in pronunciations:
        best[symbols] = max(weight, best.get(symbols, -math.inf))
    return tuple(Pronunciation(*item) for item in best.items())


def _file_entries(path: Path) -> Iterator[_Entry]:
    for place, line in content_lines(read_text(path), str(path)):
        if _DECIMAL_COMMA.search(line):
            raise GrammarError(f"{place}: write the weight with a decimal point, not a comma")
        word, *fields = _FIELD.findall(line) or [line]
        yield _entry(place, word.rstrip(":") or word, fields)


def _mapping_entries(entries: Entries) -> Iterator[_Entry]:
    for word, spoken in entries.items():
        if len(word.split()) != 1:
            raise GrammarError(f"lexicon: {word!r} is not one word; join its parts with underscores")
        for text in [spoken] if isinstance(spoken, str) else list(spoken) or [""]:
            yield _entry("lexicon", word, _FIELD.findall(text))


def _entry(place: str, word: str, fields: list[str]) -> _Entry:
    probability = 1.0
    if fields and _NUMBER.fullmatch(fields[0]):
        probability = float(fields.pop(0))
        if not 0 < probability < math.inf:
            raise GrammarError(f"{place}: the weight of {word!r} must be above 0, not {probability:g}")
    text = " ".join(fields).upper()
    names = text.replace("-", " ").split()
    if not names:
        raise GrammarError(f"{place}: {word!r} has no pronunciation; a line reads like: zero Z IH R OW")
    numbered = _NUMBERED.fullmatch(word)
    adds = numbered is not None and numbered[2] not in ("0", "1")
    return _Entry(place, fold(numbered[1] if numbered else word), adds, probability, names, "-" in text)


def _pronunciations(entries: list[_Entry]) -> dict[str, tuple[Pronunciation, ...]]:
    kinds = [_is_class_string(entry) for entry in entries]
    # A lone V is read as the other entries are.
    evident = set(kinds) - {None}
    usual = evident.pop() if len(evident) == 1 else None
    by_word: dict[str, list[Pronunciation]] = {}
    for entry, kind in zip(entries, kinds, strict=True):
        symbols = _symbols(entry, usual if kind is None else kind)
        by_word.setdefault(entry.word, []).append(Pronunciation(symbols, math.log(entry.probability)))
    replaced = {entry.word for entry in entries if not entry.adds}
    result = {}
    for word, own in by_word.items():
        # Counts in place of probabilities keep their ratios, and give the word no bonus.
        excess = max(0.0, *(weight for _, weight in own))
        scaled = [Pronunciation(symbols, weight - excess) for symbols, weight in own]
        result[word] = _distinct(scaled if word in replaced else [*_standard(word), *scaled])
    return result


def _is_class_string(entry: _Entry) -> bool | None:
    """None where nothing in the entry tells."""
    names = set(entry.names)
    if not names <= CLASS_NAMES.keys():
        return False
    return True if entry.hyphenated or not (names == {"V"} or names == {SILENCE}) else None


def _symbols(entry: _Entry, classes: bool | None) -> tuple[str, ...]:
    if classes is None and "V" in entry.names:
        raise GrammarError(
            f"{entry.place}: V in {entry.word!r} may be the vowel class or the phone of 'vine'; "
            "write [V] for the class or /V/ for the phone"
        )
    table = CLASS_NAMES if classes else PHONE_NAMES
    symbols = [table.get(name) or _EXPLICIT_NAMES.get(name, "") for name in entry.names]
    if "" in symbols:
        raise GrammarError(
            f"{entry.place}: {entry.names[symbols.index('')]!r} in {entry.word!r} is not a phone. "
            f"A line is one word, an optional weight, and phones ({' '.join(sorted(PHONES))}) "
            f"or classes ({'-'.join(CLASSES)})"
        )
    # Silence at a word's edges is the optional pause, which the compiler adds.
    spoken = [i for i, symbol in enumerate(symbols) if symbol not in SILENCES]
    return tuple(symbols[spoken[0] : spoken[-1] + 1]) if spoken else (SILENCE,)
