"""The five broad classes and English's phones (ARPAbet, without stress)."""

SILENCE = "SIL"
CLASSES = (SILENCE, "V", "SC", "ST", "Fr")
SONORANT_CLASSES = (CLASSES.index("V"), CLASSES.index("SC"))

VOWELS = ("AA", "AE", "AH", "AO", "AW", "AY", "EH", "ER", "EY", "IH", "IY", "OW", "OY", "UH", "UW")
SONORANT_CONSONANTS = ("L", "M", "N", "NG", "R", "W", "Y")
FRICATIVES = ("DH", "F", "HH", "S", "SH", "TH", "V", "Z", "ZH")
STOPS = ("B", "D", "G", "K", "P", "T")
AFFRICATES = ("CH", "JH")

#: The classes that each phone passes through. A stop is a closure and then a burst.
PHONE_CLASSES: dict[str, tuple[str, ...]] = {
    SILENCE: (SILENCE,),
    **dict.fromkeys(VOWELS, ("V",)),
    **dict.fromkeys(SONORANT_CONSONANTS, ("SC",)),
    **dict.fromkeys(FRICATIVES, ("Fr",)),
    **dict.fromkeys(STOPS, (SILENCE, "ST")),
    **dict.fromkeys(AFFRICATES, (SILENCE, "ST", "Fr")),
}
PHONES = tuple(PHONE_CLASSES)


def class_symbol(label: str) -> str:
    """A class's name among graph symbols, where a bare ``V`` is the phone of "vine"."""
    return f"[{label}]"


#: The symbol of a stretch of any speech or sound, and the word that is spelled with it alone.
GARBAGE, GARBAGE_WORD = "[GARBAGE]", "<unk>"

#: Everything that a grammar's arc can consume.
SYMBOLS = (*PHONES, *map(class_symbol, CLASSES), GARBAGE)

# TIMIT's 61 phones, which are lower case, as broad classes and as ARPAbet.
_BY_CLASSES = {
    ("V",): "iy ih eh ey ae aa aw ay ah ao oy ow uh uw ux er ax ix axr ax-h el em en eng",
    ("SC",): "m n ng nx l r w y dx",
    ("Fr",): "s sh z zh f th v dh hh hv",
    ("ST",): "p t k b d g",
    ("ST", "Fr"): "ch jh",
    (SILENCE,): "pcl tcl kcl bcl dcl gcl pau epi h#",
    (): "q",
}
#: The classes that each phone passes through. Closures have labels of their own, so a stop is only a burst.
TIMIT_CLASSES: dict[str, tuple[str, ...]] = {
    phone: classes for classes, phones in _BY_CLASSES.items() for phone in phones.split()
}

#: The stop that each closure belongs to.
TIMIT_CLOSURES = {f"{stop}cl": stop.upper() for stop in "ptkbdg"}

#: The nearest ARPAbet phone, after Lee and Hon's folding. The glottal stop has none.
TIMIT_TO_ARPABET: dict[str, str | None] = {
    **{phone.lower(): phone for phone in PHONES if phone != SILENCE},
    **TIMIT_CLOSURES,
    **dict.fromkeys(("pau", "epi", "h#"), SILENCE),
    **{"ux": "UW", "ax": "AH", "ax-h": "AH", "ix": "IH", "axr": "ER", "hv": "HH", "dx": "D", "q": None},
    **{"el": "L", "em": "M", "en": "N", "nx": "N", "eng": "NG"},
}
