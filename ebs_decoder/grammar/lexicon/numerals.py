"""How typed numbers are said in English."""

import re

_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = ((10**9, "billion"), (10**6, "million"), (1000, "thousand"), (100, "hundred"))
_MAX_CARDINAL_DIGITS = 12
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth"}
_ORDINALS |= {"nine": "ninth", "twelve": "twelfth"}
_NUMERAL = re.compile(
    r"(?P<minus>-)?(?P<dollars>\$)?(?=\.?[0-9])(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+|[0-9]*)"
    r"(?:(?P<ordinal>st|nd|rd|th)|(?:\.(?P<fraction>[0-9]+))?(?P<percent>%)?)"
)
_TIME = re.compile(r"([01]?[0-9]|2[0-4]):([0-5][0-9])")


def spoken_numeral(token: str, *, any_style: bool = False) -> list[str]:
    """The phrases that say ``token``; none if it is no numeral.

    ``any_style`` adds what else a speaker may have said for a whole number: its digits, or a year.
    """
    if time := _TIME.fullmatch(token):
        hour = _cardinal(int(time[1]))
        return [f"{hour} o'clock", hour] if time[2] == "00" else [f"{hour} {_pair(time[2])}"]
    numeral = _NUMERAL.fullmatch(token)
    if not numeral:
        return []
    whole, fraction = numeral["whole"].replace(",", ""), numeral["fraction"]
    phrases = _whole_number(whole)
    if numeral["ordinal"]:
        phrases = [_ordinal(phrase) for phrase in phrases]
    elif numeral["dollars"] and len(fraction or "00") == 2:
        phrases = _dollars(phrases, int(fraction or 0))
    elif fraction:
        unit = " dollars" if numeral["dollars"] else ""
        phrases = [f"{phrase} point {_digits(fraction)}{unit}" for phrase in phrases]
    elif any_style and "," not in token:
        phrases += [_digits(whole), _digits(whole).replace("zero", "oh"), *_in_pairs(whole)]
    before, after = "minus " if numeral["minus"] else "", " percent" if numeral["percent"] else ""
    return list(dict.fromkeys(f"{before}{phrase.strip()}{after}" for phrase in phrases))


def _whole_number(digits: str) -> list[str]:
    if not 0 < len(digits) <= _MAX_CARDINAL_DIGITS or digits.startswith("0"):
        return [_digits(digits)]
    return [_cardinal(int(digits)), _cardinal(int(digits), "and ")]


def _cardinal(number: int, conjunction: str = "") -> str:
    for size, name in _SCALES:
        if number >= size:
            head, rest = f"{_cardinal(number // size, conjunction)} {name}", number % size
            return (
                f"{head} {conjunction if rest < 100 else ''}{_cardinal(rest, conjunction)}" if rest else head
            )
    if number < 20:
        return _SMALL[number]
    return _TENS[number // 10 - 2] + (f" {_SMALL[number % 10]}" if number % 10 else "")


def _digits(digits: str) -> str:
    return " ".join(_SMALL[int(digit)] for digit in digits)


def _pair(digits: str) -> str:
    return f"oh {_digits(digits[1])}" if digits[0] == "0" else _cardinal(int(digits))


def _in_pairs(digits: str) -> list[str]:
    """As years and room numbers are said: nineteen oh five, two forty."""
    if len(digits) not in (3, 4) or digits[0] == "0" or digits.endswith("000"):
        return []
    return [f"{_cardinal(int(digits[:-2]))} {'hundred' if digits.endswith('00') else _pair(digits[-2:])}"]


def _ordinal(phrase: str) -> str:
    head, _, last = phrase.rpartition(" ")
    return f"{head} {_ORDINALS.get(last) or re.sub('y$', 'ie', last) + 'th'}"


def _dollars(amounts: list[str], cents: int) -> list[str]:
    change = f"{_cardinal(cents)} cent{'' if cents == 1 else 's'}"
    if cents and amounts[0] in ("", "zero"):
        return [change]
    dollars = [f"{amount or 'zero'} dollar{'' if amount == 'one' else 's'}" for amount in amounts]
    return (
        [f"{d} {conjunction}{change}" for d in dollars for conjunction in ("", "and ")] if cents else dollars
    )
