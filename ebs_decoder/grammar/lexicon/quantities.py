"""How money, measures and dates are said in English. Each function gives the usual phrase first."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .numerals import AMOUNT, amount, distinct, ordinal, pair, spoken_numeral


class _Name(NamedTuple):
    one: str
    many: str

    def after(self, number: str, prose: bool) -> list[str]:
        """Prose also has "a ten dollar bill"."""
        if number == "1":
            return [self.one]
        return [self.many, self.one] if prose else [self.many]


def _name(text: str) -> _Name:
    """From "meter", "foot/feet", or "mile per hour"."""
    one, _, many = text.partition("/")
    return _Name(one, many or re.sub(r"(?= per | celsius| fahrenheit|$)", "s", one, count=1))


_CENT = _name("cent")
_CURRENCIES = {"$": (_name("dollar"), _CENT), "€": (_name("euro"), _CENT)}
_CURRENCIES |= {"£": (_name("pound"), _name("penny/pence"))}
_WHOLE_CURRENCIES = {"¥": _name("yen/yen"), "₹": _name("rupee")}
_SCALES = {name: name for name in ("thousand", "million", "billion", "trillion")}
_SCALES |= {"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion"}

#: These are units with or without a space before them.
_UNITS = {
    **{"km": "kilometer", "cm": "centimeter", "mm": "millimeter", "mi": "mile", "yd": "yard"},
    **{"ft": "foot/feet", "kg": "kilogram,kilo", "mg": "milligram", "lb": "pound", "lbs": "pound"},
    **{"oz": "ounce", "ml": "milliliter", "tsp": "teaspoon", "tbsp": "tablespoon"},
    **{"ms": "millisecond", "sec": "second", "secs": "second", "min": "minute", "mins": "minute"},
    **{"hr": "hour", "hrs": "hour", "yr": "year", "yrs": "year"},
    **{"mph": "mile per hour,mile an hour/miles an hour"},
    **dict.fromkeys(("kph", "km/h"), "kilometer per hour,kilometer an hour/kilometers an hour"),
    **{"hz": "hertz/hertz", "khz": "kilohertz/kilohertz", "mhz": "megahertz/megahertz"},
    **{"ghz": "gigahertz/gigahertz", "kb": "kilobyte", "mb": "megabyte", "gb": "gigabyte,gig"},
    **{"tb": "terabyte", "kw": "kilowatt", "kwh": "kilowatt hour", "db": "decibel"},
    **{"%": "percent/percent", "¢": "cent", "°": "degree"},
    **{"°c": "degree celsius,degree,degree c/degrees c", "°f": "degree fahrenheit,degree,degree f/degrees f"},
}  # fmt: skip
#: These are also letters or words, as in "seat 12g", so most must touch the number.
_TOUCHING_UNITS = {
    **{"m": "meter,million/million", "g": "gram", "l": "liter", "s": "second", "h": "hour", "v": "volt"},
    **{"w": "watt", "k": "thousand/thousand", "p": "penny/pence", "x": "time", "in": "inch/inches"},
    **{"bn": "billion/billion"},
}  # fmt: skip
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)


def _any_of(names: Iterable[str]) -> str:
    return "|".join(sorted(map(re.escape, names), key=len, reverse=True))


_SIGN = _any_of([*_CURRENCIES, *_WHOLE_CURRENCIES])
_MONTH = _any_of([*_MONTHS, *(month[:3] for month in _MONTHS), "sept"])
_COUNTRY = "(?:us|au?|ca?|nz|hk)?"
_FROM = rf"(?:{AMOUNT}[-\N{{EN DASH}}](?:{_SIGN})?)"  # the start of a range
#: What is said as a whole, though it is typed with a space: $3 million, 10 km.
SPACED_QUANTITY = (
    rf"-?{_COUNTRY}(?:{_SIGN})(?: ?{_FROM}?{AMOUNT} (?:thousand|[mb]illion|trillion|bn)| {AMOUNT})"
    rf"|-?{_FROM}?{AMOUNT} (?:{_any_of(_UNITS)}|[mgl]|(?:{_SIGN})(?! ?[0-9]))"
)
SPACED_DATE = rf"(?:{_MONTH})\.? [0-9]{{1,2}}|[0-9]{{1,2}} (?:{_MONTH})"
_MONEY = re.compile(rf"{_COUNTRY}({_SIGN}) ?({AMOUNT})[ -]?({_any_of(_SCALES)})?")
_RANGE = re.compile(rf"({_SIGN})?({AMOUNT})%?[-\N{{EN DASH}}](?:{_SIGN})?([0-9].*)")
_SIGN_LAST = re.compile(rf"({AMOUNT}) ?({_SIGN})")
_MEASURE = re.compile(rf"({AMOUNT}) ?({_any_of(_UNITS | _TOUCHING_UNITS)})")
_CENTURY_OR_DECADE = re.compile(r"[0-9]{3}0s")
_NAMED_DATE = re.compile(rf"(?:(?P<before>[0-9]+) )?(?P<month>{_MONTH})\.?(?: (?P<after>[0-9]+))?")
_SLASHED_DATE = re.compile(r"([0-9]{1,2})/([0-9]{1,2})/([0-9]{4}|[0-9]{2})")
_ISO_DATE = re.compile(r"([12][0-9]{3})-([01][0-9])-([0-3][0-9])")


def spoken_quantity(token: str, *, prose: bool = False) -> list[str]:
    """The phrases that say ``token``; none if it is no sum of money, measure or date."""
    unsigned = token.removeprefix("-")
    if match := _MONEY.fullmatch(unsigned):
        phrases = _money(match[1], match[2], match[3], prose)
    elif match := _SIGN_LAST.fullmatch(unsigned):
        phrases = _money(match[2], match[1], None, prose)
    elif (match := _MEASURE.fullmatch(unsigned)) and not _CENTURY_OR_DECADE.fullmatch(unsigned):
        phrases = _measure(match[1], match[2], prose)
    elif (match := _RANGE.fullmatch(unsigned)) and not _RANGE.fullmatch(match[3]):
        ends = spoken_quantity((match[1] or "") + match[3], prose=prose)
        phrases = [f"{start} to {end}" for start in amount(match[2]) for end in ends]
    else:
        return distinct(_date(token))
    return distinct(phrase if unsigned == token else f"minus {phrase}" for phrase in phrases)


def _counted(number: str, name: _Name, prose: bool) -> list[str]:
    return [f"{count} {unit}" for unit in name.after(number, prose) for count in amount(number)]


def _money(sign: str, number: str, scale: str | None, prose: bool) -> list[str]:
    main, coin = _CURRENCIES.get(sign) or (_WHOLE_CURRENCIES[sign], None)
    whole, _, cents = number.partition(".")
    if scale:
        counts = [f"{count} {_SCALES[scale]}" for count in amount(number)]
        counts += [f"a {_SCALES[scale]}"] if number == "1" else []
        return [f"{count} {unit}" for unit in [*main.after("", prose), *[""] * prose] for count in counts]
    if coin is None or len(cents) not in (0, 2):
        return _counted(number, main, prose)
    sums = _counted(whole or "0", main, prose)
    sums += [f"a {main.one}"] if whole == "1" and sign != "€" else []
    if cents in ("", "00"):
        return sums + amount(whole or "0") if prose else sums
    change = _counted(str(int(cents)), coin, prose=False)[0]
    if whole in ("", "0"):
        return [change]
    endings = (change, f"and {change}", pair(cents))
    return [f"{head} {end}" for head in sums for end in endings] + [
        f"{head} {pair(cents)}" for head in amount(whole)
    ]


def _measure(number: str, unit: str, prose: bool) -> list[str]:
    names = (_UNITS | _TOUCHING_UNITS)[unit].split(",")
    phrases = [phrase for name in names for phrase in _counted(number, _name(name), prose)]
    if not unit.isalpha():
        return phrases
    # "Room 101g" and "a 5k" are said as they are typed.
    lettered = [f"{count} {' '.join(unit)}" for count in spoken_numeral(number, prose=prose)]
    return lettered + phrases if len(unit) == 1 else phrases + lettered


def _date(token: str) -> list[str]:
    if (match := _NAMED_DATE.fullmatch(token)) and (day := match["before"] or match["after"]):
        month = next(name for name in _MONTHS if name.startswith(match["month"]))
        # "Jan" may be a name, "may" a verb, and the number anything.
        typed = [token.replace(".", "").replace(day, said) for said in spoken_numeral(day, prose=True)]
        return _day_of(month, int(day)) + typed
    if match := _ISO_DATE.fullmatch(token):
        orders, year = [(int(match[2]), int(match[3]))], match[1]
    elif match := _SLASHED_DATE.fullmatch(token):
        orders, year = [(int(match[1]), int(match[2])), (int(match[2]), int(match[1]))], match[3]
    else:
        return []
    days = [said for month, day in orders if 1 <= month <= 12 for said in _day_of(_MONTHS[month - 1], day)]
    years = [pair(year)] if len(year) == 2 else [*amount(year)[:2], f"{pair(year[:2])} {pair(year[2:])}"]
    if match.re is _SLASHED_DATE:
        days.append(" ".join(amount(str(number))[0] for number in orders[0]))
    return [f"{day} {said}" for day in days for said in years]


def _day_of(month: str, day: int) -> list[str]:
    if not 1 <= day <= 31:
        return []
    place = ordinal(str(day))[0]
    return [f"{month} {place}", f"{month} the {place}", f"the {place} of {month}", f"{place} of {month}"]
