"""How the paper model spells each phone: as the classes that the four SVMs hear in it, and for how long.

Phones of a group are spelled alike. The weights are fitted in training.
"""

import re
from collections.abc import Hashable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from ...graphs.topology import Piece, Realisation, State, Topology
from ...phonetics import AFFRICATES, CLASSES, SILENCE, class_symbol

#: Where fitting starts: a stray sound in a pause, and each further frame of a stand-in, cost something.
_UNUSUAL, _STAND_IN_LOOP = -1.0, -0.03


class Spelling(NamedTuple):
    #: The ways to say the phone. "SC6 Fr4" is at least 6 frames of SC and then at least 4 of Fr.
    ways: Sequence[str]
    #: Classes that stand in for one of the phone's own, which results report in their place.
    stand_ins: Mapping[str, str] = {}


_VOWEL = Spelling(("V6", "V14", "V24", "V6 SC4", "V14 SC4", "V24 SC4"))  # an off-glide or fade is heard as SC
_SONORANT = Spelling(("SC3", "SC8", "SC14", "SC3 V4", "V4 SC3"), {"V": "SC"})
_PHONES: Mapping[Sequence[str], Spelling] = {
    # A pause may hold a stray sound.
    (SILENCE,): Spelling(
        ("SIL4", "V4 SIL12", "SC4 SIL12", "Fr4 SIL12", "SIL20 V4 SIL12", "SIL30 Fr4"),
        dict.fromkeys(("V", "SC", "Fr"), SILENCE),
    ),
    ("AA", "AE", "AH", "AY", "EY"): _VOWEL,
    ("EH", "IH", "UH"): _VOWEL,
    ("AO", "AW", "ER", "OW", "OY"): _VOWEL,
    ("IY", "UW"): _VOWEL,
    ("M", "N", "NG"): Spelling(("SC3", "SC8", "SC14")),
    ("W", "Y"): Spelling(("SC3", "SC8", "SC14")),
    ("L", "R"): _SONORANT,
    # Trimming or a narrow band may leave only a trace of a fricative.
    ("S", "SH"): Spelling(("Fr1", "Fr10", "Fr22")),
    ("F", "HH", "TH"): Spelling(("Fr1", "Fr6", "Fr14", "ST4"), {"ST": "Fr"}),
    # A voiced fricative starts as a murmur, and a weak one may all but close.
    ("Z", "ZH"): Spelling(("Fr1", "Fr8", "Fr16", "SC6 Fr6"), {"SC": "Fr"}),
    ("DH", "V"): Spelling(("Fr1", "Fr6", "SC3 Fr3", "SC3 SIL3 Fr3"), {"SC": "Fr", SILENCE: "Fr"}),
    # A voiced closure is heard as SC. The stop SVM knows only bursts, so aspiration is heard as Fr.
    ("B", "D", "G"): Spelling(("SIL6 ST2", "SC6 ST2", "ST2", "SIL6"), {"SC": SILENCE}),
    ("K", "P", "T"): Spelling(
        ("SIL6 ST3 Fr6", "SIL6 ST3", "SIL12 Fr6", "ST3 Fr6", "ST3", "SIL6"), {"Fr": "ST"}
    ),
    AFFRICATES: Spelling(("SIL6 ST2 Fr6", "ST2 Fr6")),
}
_GROUPS = {phone: group for group in _PHONES for phone in group}

#: A class on its own.
_CLASSES = {
    SILENCE: Spelling(("SIL2",)),
    "V": Spelling(("V6",)),
    "SC": Spelling(("SC6",)),
    "ST": Spelling(("ST3", "ST3 Fr1"), {"Fr": "ST"}),
    "Fr": Spelling(("Fr10",)),
}


def _by_phone(phone: str, kind: str, place: int) -> Hashable:
    """Plain silence is the measure of the rest."""
    return None if (phone, place) == (SILENCE, 0) else (phone, kind, place)


def _by_group(phone: str, kind: str, place: int) -> Hashable:
    return _by_phone(phone, kind, place) and (_GROUPS[phone], kind, place)


#: The phones of a group share their weights at first, so that a rare one starts from its group's.
TYINGS = (*[_by_group] * 3, *[_by_phone] * 9)


def paper_topology() -> Topology:
    """Spell every symbol of ``phonetics.SYMBOLS``."""
    phones = {phone: _realisations(spelling, phone) for group, spelling in _PHONES.items() for phone in group}
    return phones | {class_symbol(label): _realisations(each, None) for label, each in _CLASSES.items()}


def _realisations(spelling: Spelling, phone: str | None) -> tuple[Realisation, ...]:
    return tuple(
        Realisation(_pieces(way, spelling), _UNUSUAL if place and phone == SILENCE else 0.0, phone)
        for place, way in enumerate(spelling.ways)
    )


def _pieces(way: str, spelling: Spelling) -> tuple[Piece, ...]:
    def states(heard: str, frames: str) -> list[State]:
        unit = CLASSES.index(heard)
        return [State(unit, None)] * (int(frames) - 1) + [
            State(unit, _STAND_IN_LOOP if heard in spelling.stand_ins else 0.0)
        ]

    runs = re.findall(r"([A-Za-z]+)(\d+)", way)
    return tuple(
        Piece(label, tuple(state for run in group for state in states(*run)))
        for label, group in groupby(runs, lambda run: spelling.stand_ins.get(run[0], run[0]))
    )
