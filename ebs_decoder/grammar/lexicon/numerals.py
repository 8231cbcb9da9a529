"""How typed numbers are said in English. Each function gives the usual phrase first."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import product
from typing import Any

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_MAX_CARDINAL_DIGITS = 12
_WHOLE = r"[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+"
#: A number with no sign, as in 1,500 or .5
AMOUNT = rf"(?:(?:{_WHOLE})(?:\.[0-9]+)?|\.[0-9]+)"
#: Groups of digits, as in 555-1234, (212) 555-0123 or +44 20 7946 0958
TELEPHONE = (
    r"\+?(?:[0-9]{1,3}[-. ]?)?\([0-9]{2,5}\)[- ]?[0-9]{3,4}[-. ]?[0-9]{3,4}"
    r"|\+[0-9]{1,15}(?:[-. ][0-9]{2,8}){1,5}|\+[0-9]{7,15}"
    r"|[0-9]{1,5}(?:-[0-9]{2,8}){2,5}|[0-9]{3,5}-[0-9]{4,8}|[0-9]{3}\.[0-9]{3}\.[0-9]{4}"
)
_TELEPHONE = re.compile(TELEPHONE)
_SIGNED = re.compile(rf"([-+]?)({AMOUNT})")
_ORDINAL = re.compile(rf"({_WHOLE})(?:st|nd|rd|th)")
_DECADE = re.compile(r"([0-9]{2})?([1-9]0|(?<=[0-9])00)'?s")
_TIME = re.compile(r"([01]?[0-9]|2[0-4]):([0-5][0-9])")
_FRACTION = re.compile(r"(?:([0-9]{1,3})[ -])?([0-9]{1,2})/([0-9]{1,2})")
_RANGE = re.compile(r"([0-9]{1,4})[-\N{EN DASH}]([0-9]{1,4})")
_VERSION = re.compile(r"[0-9]{1,3}(?:\.[0-9]{1,3}){2,3}")
_ONE_OF_A_SCALE = re.compile(r"^one(?= (?:hundred|thousand|million|billion)\b)")
_SIGNS = {"": "", "-": "minus ", "+": "plus "}
_PARTS = {2: ["half"], 4: ["quarter", "fourth"]}
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = {"x" * (number // 10) + _ROMAN_UNITS[number % 10]: number for number in range(2, 40)}


def spoken_numeral(token: str, *, prose: bool = False) -> list[str]:
    """The phrases that say ``token``; none if it is no numeral.

    ``prose`` adds those that would make the entries of a list sound alike, such as "two one" for 21.
    """
    if match := _SIGNED.fullmatch(token):
        phrases = [_SIGNS[match[1]] + phrase for phrase in amount(match[2])]
        if token.isdigit() and len(token) > (1 if prose else 2):
            phrases += [*_digit_by_digit(token), *_in_pairs(token), *_with_doubles(token)]
        elif token == "0" and prose:
            phrases.append("oh")
        return distinct(_telephone(token) if _TELEPHONE.fullmatch(token) else phrases)
    if match := _ORDINAL.fullmatch(token):
        return ordinal(match[1].replace(",", ""))
    if match := _TIME.fullmatch(token):
        return _time(match[1], match[2])
    if match := _DECADE.fullmatch(token):
        return [plural(_spell(int(token.rstrip("'s")), "numbering-year"))]
    if match := _FRACTION.fullmatch(token):
        return _fraction(match[1], int(match[2]), int(match[3]))
    if _VERSION.fullmatch(token):
        parts = [cardinal(part)[0] for part in token.split(".")]
        return [joint.join(parts) for joint in (" point ", " dot ", " ")]
    phrases = _telephone(token) if _TELEPHONE.fullmatch(token) else []
    if (match := _RANGE.fullmatch(token)) and (prose or phrases):
        phrases += _two_numbers(match[1], match[2], prose)
    return distinct(phrases)


def roman_numeral(token: str) -> list[str]:
    """As of chapters and kings, up to 39."""
    if token not in _ROMAN:
        return []
    place = _spell(_ROMAN[token], "ordinal")
    return [_spell(_ROMAN[token]), f"the {place}", place]


def amount(text: str) -> list[str]:
    """An `AMOUNT`, as a quantity and not as a string of digits."""
    whole, _, fraction = text.replace(",", "").partition(".")
    phrases = cardinal(whole)
    if fraction:
        wholes = [*phrases, ""] if whole == "0" else phrases
        return distinct(f"{phrase} point {tail}" for phrase in wholes for tail in _digit_by_digit(fraction))
    hundreds = _in_pairs(whole) if whole.endswith("00") else []
    return distinct([*phrases, _ONE_OF_A_SCALE.sub("a", phrases[-1]), *hundreds])


def cardinal(digits: str) -> list[str]:
    if not 1 < len(digits) <= _MAX_CARDINAL_DIGITS or digits.startswith("0"):
        return _digit_by_digit(digits)[:1]
    return distinct(_spell(int(digits), rules) for rules in ("cardinal", "cardinal-verbose"))


def ordinal(digits: str) -> list[str]:
    if len(digits) > _MAX_CARDINAL_DIGITS:
        return []
    return distinct(_spell(int(digits), rules) for rules in ("ordinal", "ordinal-verbose"))


def pair(digits: str) -> str:
    """Two digits after an hour, a century or a price: "oh five", "forty"."""
    return f"oh {_DIGITS[int(digits)]}" if digits[0] == "0" else _spell(int(digits))


def plural(phrase: str) -> str:
    return re.sub("y$", "ie", phrase) + "s"


def distinct(phrases: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(str.strip, phrases)))


@lru_cache(maxsize=1024)
def _spell(number: int, rules: str = "cardinal") -> str:
    text: str = _engine().format_number(number, ruleset_names=[f"spellout-{rules}"]).text
    return text.replace("-", " ").replace(",", "")


@cache
def _engine() -> Any:
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language("en")


def _digit_by_digit(digits: str) -> list[str]:
    phrase = " ".join(_DIGITS[int(digit)] for digit in digits)
    return distinct([phrase, phrase.replace("zero", "oh")])


def _with_doubles(digits: str) -> list[str]:
    phrase = re.sub(r"\b(\w+) \1 \1\b", r"triple \1", _digit_by_digit(digits)[-1])
    return [re.sub(r"\b(\w+) \1\b", r"double \1", phrase)]


def _in_pairs(digits: str) -> list[str]:
    """As rooms, flights and years are said: two forty, nineteen oh five."""
    if len(digits) not in (3, 4) or digits[0] == "0" or digits.endswith("000"):
        return []
    return [f"{cardinal(digits[:-2])[0]} {'hundred' if digits.endswith('00') else pair(digits[-2:])}"]


def _telephone(token: str) -> list[str]:
    """Digit by digit, but a round group may be said in hundreds, and the last group in pairs."""
    groups = re.findall("[0-9]+", token)
    plain = [_digit_by_digit(group)[0] for group in groups]
    rounded = [
        amount(group)[0] if group.endswith("00") and len(group) <= 4 and group[0] != "0" else digits
        for group, digits in zip(groups, plain, strict=True)
    ]
    paired = [*rounded[:-1], *(_in_pairs(groups[-1]) or rounded[-1:])]
    doubled = [_with_doubles(group)[0] for group in groups]
    phrases = [" ".join(parts) for parts in (plain, rounded, paired, doubled)]
    phrases += [phrase.replace("zero", "oh") for phrase in phrases]
    return [f"plus {phrase}" for phrase in phrases] + phrases if token.startswith("+") else phrases


def _two_numbers(first: str, second: str, prose: bool) -> list[str]:
    """In prose they may be a range."""
    if not prose:
        return [" ".join(both) for both in product(cardinal(first), cardinal(second))]
    starts, ends = ([*amount(digits), *_in_pairs(digits)] for digits in (first, second))
    return [joint.join(both) for joint in (" ", " to ") for both in product(starts, ends)]


def _time(hour: str, minutes: str) -> list[str]:
    name = cardinal(str(int(hour)))[0]
    if minutes != "00":
        return [f"{name} {pair(minutes)}"]
    return [f"{name} o'clock", name, *([f"{name} hundred"] if int(hour) > 12 else [])]


def _fraction(whole: str | None, above: int, below: int) -> list[str]:
    """The bare numbers come last, for a score or "24/7"."""
    before = f"{cardinal(whole)[0]} " if whole else ""
    bare = f"{before}{_spell(above)} {_spell(below)}"
    if not 0 < above < below:
        return [bare]
    parts = _PARTS.get(below) or [_spell(below, "ordinal")]
    if above > 1:
        phrases = [f"{_spell(above)} {part}s" for part in parts]
    else:
        phrases = [f"{one} {part}" for part in parts for one in ("one", "an" if part[0] == "e" else "a")]
    if whole:
        return [f"{before}and {phrase}" for phrase in phrases]
    return [*phrases, "half", bare] if below == 2 else [*phrases, bare]
