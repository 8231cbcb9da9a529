"""TIMIT's 61 phones, which are lower case, as broad classes and as ARPAbet."""

from .phonetics import PHONES, SILENCE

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
