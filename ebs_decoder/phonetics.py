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


#: Everything that a grammar's arc can consume.
SYMBOLS = (*PHONES, *map(class_symbol, CLASSES))
