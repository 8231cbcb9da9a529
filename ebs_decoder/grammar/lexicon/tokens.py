"""From tokens as people type them to words."""

import math
import re
from collections.abc import Iterable
from itertools import chain, product
from typing import NamedTuple

from ...phonetics import GARBAGE, GARBAGE_WORD
from ..text import fold
from . import Lexicon
from .guesses import can_guess
from .notes import ANY_SPEECH, BRACKETED, Note, kind_of_note
from .numerals import TELEPHONE, distinct, roman_numeral, spoken_numeral
from .quantities import SPACED_DATE, SPACED_QUANTITY, spoken_quantity

Reading = tuple[str, ...]

#: What Sphinx and Kaldi grammars write for silence, which is optional between any two words anyway.
PAUSES = frozenset({"<s>", "</s>", "<sil>", "!sil"})
MARKS = '.,;:!?"“”„«»'
_DASHES = "-\N{EN DASH}\N{EM DASH}"
# In a grammar these may be meant as operators, so they are not dropped there.
_PROSE_MARKS = f"{MARKS}{_DASHES}()[]{{}}<>*_/\\|~^♪•"
_FILLER = re.compile(r"sil|\[(noise|speech|breath|cough|smack|laughter|uh|um)\]|\+\+\w+\+\+", re.IGNORECASE)
_VARIANT = re.compile(r"\([0-9]+\)$")
_SIGNS = {"&": "and", "+": "plus", "=": "equals", "@": "at", "%": "percent", "*": "star", "#": "pound,hash"}
_NUMBER_SIGN = re.compile(r"(?:#|no\.) ?([0-9][0-9a-z,-]*)")
_KEYS = re.compile(r"[*#]+[0-9][0-9*#]*|[0-9]+#")
_SHARP = re.compile(r"[a-g]#")
_INITIALS = re.compile(r"(?:[a-z]\.)+[a-z]|[a-z]{1,2}&[a-z]{1,2}")
_ADDRESS = re.compile(r"[\w.@-]+\.(?:com|org|net|edu|gov|io|co\.uk)")
_BROKEN_OFF = re.compile(r"[a-z']+-")
_JOINT = re.compile(rf"[{_DASHES}_]+|\.\.+|(?<=[a-z.])(?=#[0-9])")
_LONG_DASH = re.compile("\N{EM DASH}|--+")
_SPACE = re.compile(" ")
_LOOSE_JOINT = re.compile(r"[/\\;!?()\[\]{}<>*\"“”]+|(?<![0-9])[,.:]|[,.:](?![0-9])|:(?![0-9]{2}(?![0-9:]))")
_AT_SIGNS = re.compile(r"(?<=[0-9])'(?=[0-9])|([^\w'\u0300-\u036f])")
_LETTERS_AND_DIGITS = re.compile(r"(?<=[a-z])(?=[0-9])|(?<=[0-9])(?=[a-z])")
_SPACED_NUMBER = r"(?:[#\N{FULLWIDTH NUMBER SIGN}]|no\.) [0-9]+|[0-9]{1,3} [0-9]/[0-9]{1,2}"
_SPACED = f"{SPACED_QUANTITY}|{TELEPHONE}|{_SPACED_NUMBER}"
_WHOLE_TOKEN = r"[(\"“]?(?:{})(?=[.,;:!?\"”)]*(?:[ \u2013\u2014]|-[-a-z]|$))[^ ]*"
_GRAMMAR_TOKEN = re.compile(rf"{_WHOLE_TOKEN.format(_SPACED)}|[^ ]+", re.IGNORECASE)
_PROSE_TOKEN = re.compile(rf"{_WHOLE_TOKEN.format(f'{_SPACED}|{SPACED_DATE}')}|[^ ]+", re.IGNORECASE)
_BRACKETED = re.compile(BRACKETED, re.IGNORECASE)
_MAX_PARTS = 100
_MAX_READINGS = 64


def label_as_token(label: str) -> str:
    """Recognisers write fillers, which give no token, and ``zero(2)`` into the automata that they save."""
    return "" if _FILLER.fullmatch(label) else _VARIANT.sub("", label)


def split_tokens(text: str, *, prose: bool = False) -> list[str]:
    """Split at spaces, but for those inside what is read as a whole: ``$3 million``, ``(clears throat)``."""
    text = " ".join(text.split())
    if not prose:
        return _GRAMMAR_TOKEN.findall(text)
    tokens, start = [], 0
    for note in _BRACKETED.finditer(text):
        if kind_of_note(fold(note[0])):
            tokens += [*_PROSE_TOKEN.findall(text[start : note.start()]), note[0]]
            start = note.end()
    return tokens + _PROSE_TOKEN.findall(text[start:])


def readings(token: str, lexicon: Lexicon, prose: bool, *, unknown: bool = False) -> list[Reading]:
    """The word sequences that a token may stand for, the usual one first; none if it cannot be read.

    In ``prose``, punctuation means nothing. With ``unknown``, they may hold words that the lexicon lacks.
    """
    return _Reader(lexicon, prose, unknown).read(fold(token))


class _Reader(NamedTuple):
    lexicon: Lexicon
    prose: bool
    unknown: bool

    def read(self, token: str) -> list[Reading]:
        if token in PAUSES:
            return [()]
        if token.strip(MARKS) in ANY_SPEECH:
            return [(GARBAGE_WORD,)]
        if self.prose and (note := kind_of_note(token)) and not self._is_spoken(token):
            return self._note(token, note)
        marks = _PROSE_MARKS if self.prose else MARKS
        bare = token.strip(marks)
        # CMUdict has "a." for the letter, but in prose that stop ends a sentence.
        if token in self.lexicon and not (self.prose and token == f"{bare}." and bare in self.lexicon):
            return [(token,)]
        unquoted = token.strip(marks + "'")
        if not unquoted:
            return [()] if self.prose else []
        signed = token.rstrip(marks + "'").lstrip(marks.replace(".", "").replace("-", "") + "'")
        if not (signed == bare and bare in self.lexicon) and (
            numbers := self._numbers(token.rstrip(MARKS)) or self._numbers(signed) or self._numbers(unquoted)
        ):
            return numbers
        for word in (bare, f"{bare}.", unquoted):
            if word in self.lexicon:
                return [(word,)]
        if self.prose and _BROKEN_OFF.fullmatch(token):
            return [(GARBAGE_WORD,), ()]
        return self._symbols(unquoted) or self._compound(unquoted) or self._unknown_word(unquoted)

    def _is_spoken(self, word: str) -> bool:
        return any(symbols != (GARBAGE,) for symbols, _ in self.lexicon.pronunciations(word))

    def _note(self, token: str, note: Note) -> list[Reading]:
        """The sound may also have been too faint to hear, or over the words."""
        if note is Note.MARKUP:
            return [()]
        inside = token.strip("[]<>{}()* ") if note is Note.SOUND_OR_WORDS else ""
        said = self._replace(unknown=False)._in_turn(inside.split()) if inside else []
        return [*said, (GARBAGE_WORD,), ()]

    def _numbers(self, token: str) -> list[Reading]:
        if not any(map(str.isdigit, token)):
            return []
        if match := _NUMBER_SIGN.fullmatch(token):
            said = self.read(match[1])
            before = [("number",), (), *([("no",)] if self.prose and token[0] == "n" else [])]
            return [(*head, *words) for head in before for words in said]
        *number, unit = token.split()
        if number and self.lexicon.is_own(unit):
            return []
        phrases = spoken_numeral(token, prose=self.prose) + spoken_quantity(token, prose=self.prose)
        return _as_readings(distinct(phrases))

    def _symbols(self, token: str) -> list[Reading]:
        if token in _SIGNS:
            return _as_readings(_SIGNS[token].split(","))
        if self.prose and token[0] == "#" and token[1:2].isalpha():
            return self._in_turn(["hashtag", token[1:]]) + self.read(token[1:])
        if _SHARP.fullmatch(token):
            return [(token[0], "sharp")]
        if _KEYS.fullmatch(token):
            return self._replace(prose=False)._in_turn(token)
        if _INITIALS.fullmatch(token):
            return self._in_turn(token.replace(".", ""))
        if _ADDRESS.fullmatch(token):
            return self._in_turn(token.replace(".", " dot ").replace("@", " at ").split())
        if self.prose and not any(map(str.isalnum, token)):
            return [()]
        return _as_readings(roman_numeral(token))

    def _compound(self, token: str) -> list[Reading]:
        loose = (_LOOSE_JOINT, _AT_SIGNS) if self.prose else ()
        for joint in (_LONG_DASH, _JOINT, _SPACE, *loose, _LETTERS_AND_DIGITS):
            parts = joint.split(token)
            if len(parts) > 1 and (self.prose or all(parts)):
                return self._in_turn(filter(None, parts))
        return []

    def _in_turn(self, parts: Iterable[str]) -> list[Reading]:
        """Where the combinations are too many, those of the parts' first readings are kept."""
        tokens = list(parts)
        if len(tokens) > _MAX_PARTS:
            return []
        choices = [self.read(token) for token in tokens]
        while math.prod(map(len, choices)) > _MAX_READINGS:
            max(choices, key=len).pop()
        return [tuple(chain(*choice)) for choice in product(*choices)]

    def _unknown_word(self, word: str) -> list[Reading]:
        return [(word,)] if self.unknown and can_guess(word) else []


def _as_readings(phrases: Iterable[str]) -> list[Reading]:
    return [tuple(phrase.split()) for phrase in phrases]
