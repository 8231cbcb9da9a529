"""How the paper model spells each phone: as the classes that the four SVMs hear in it, and for how long.

Phones of a group are spelled alike. Weights are natural logs on the scale of the model's scores.
docs/paper-model.md says how they were fitted.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from ...graphs.topology import Piece, Realisation, State, Topology
from ...phonetics import AFFRICATES, CLASSES, SILENCE, class_symbol


class Spelling(NamedTuple):
    #: Each way to say the phone, and its weight. "SC6 Fr4" is at least 6 frames of SC and then 4 of Fr.
    ways: Mapping[str, float]
    #: By class, the weight of each frame past the least.
    loops: Mapping[str, float]
    #: Classes that stand in for one of the phone's own, which results report in their place.
    stand_ins: Mapping[str, str] = {}


_PHONES: Mapping[Sequence[str], Spelling] = {
    # A pause may hold a stray sound.
    (SILENCE,): Spelling(
        {"SIL4": 0.0, "V4 SIL12": -0.55, "SC4 SIL12": -0.7, "Fr4 SIL12": -0.8, "SIL20 V4 SIL12": -1.05,
         "SIL30 Fr4": -1.1},
        {SILENCE: 0.0, "V": -0.034, "SC": -0.032, "Fr": -0.072},
        dict.fromkeys(("V", "SC", "Fr"), SILENCE),
    ),
    # A vowel's off-glide or fade is heard as SC: briefly, unless the vowel is rounded.
    ("AA", "AE", "AH", "AY", "EY", "IY"): Spelling(
        {"V6": -0.45, "V14": -0.05, "V24": -0.05, "V14 SC4": -0.55, "V24 SC4": 0.4},
        {"V": -0.016, "SC": -0.056},
    ),
    ("EH", "IH", "UH"): Spelling({"V6": -0.6, "V14": -0.1, "V14 SC4": 0.55}, {"V": -0.031, "SC": -0.066}),
    ("AO", "AW", "ER", "OW", "OY", "UW"): Spelling(
        {"V6": -1.4, "V14": -0.9, "V24": -0.55, "V14 SC4": -0.05, "V24 SC4": 0.3},
        {"V": -0.016, "SC": -0.01},
    ),
    ("M", "N", "NG", "W", "Y"): Spelling({"SC3": -1.2, "SC8": -0.55, "SC14": 0.2}, {"SC": 0.008}),
    ("L", "R"): Spelling({"SC3": -0.8, "SC8": 0.15}, {"SC": -0.013}),
    # Trimming or a narrow band may leave only a trace of a fricative.
    ("S", "SH"): Spelling({"Fr1": -1.35, "Fr10": -1.2, "Fr22": -0.1}, {"Fr": -0.01}),
    ("F", "HH", "TH"): Spelling(
        {"Fr1": -0.8, "Fr6": -0.4, "Fr14": 0.0, "ST4": -1.4}, {"Fr": -0.032, "ST": -0.018}, {"ST": "Fr"}
    ),
    # A voiced fricative starts as a murmur, and a weak one may all but close.
    ("Z", "ZH"): Spelling(
        {"Fr1": -0.85, "Fr8": -0.9, "Fr16": -0.35, "SC6 Fr6": -0.4},
        {"Fr": -0.012, "SC": -0.014},
        {"SC": "Fr"},
    ),
    ("DH", "V"): Spelling(
        {"Fr1": -0.45, "Fr6": -0.75, "SC3 Fr3": -0.55, "SC3 SIL3 Fr3": 0.35},
        {"Fr": -0.049, "SC": -0.024, SILENCE: -0.016},
        {"SC": "Fr", SILENCE: "Fr"},
    ),
    # A voiced closure is heard as SC. The stop SVM knows only bursts, so aspiration is heard as Fr.
    ("B", "D", "G"): Spelling(
        {"SIL6 ST2": -0.25, "SC6 ST2": 0.15, "ST2": -0.75, "SIL6": -0.85},
        {SILENCE: -0.012, "SC": -0.037, "ST": 0.062},
        {"SC": SILENCE},
    ),
    ("K", "P", "T"): Spelling(
        {"SIL6 ST3 Fr6": 0.25, "SIL6 ST3": -0.85, "SIL12 Fr6": -0.65, "ST3 Fr6": -0.3, "ST3": -0.85,
         "SIL6": -0.95},
        {SILENCE: -0.003, "ST": 0.028, "Fr": -0.058},
        {"Fr": "ST"},
    ),
    AFFRICATES: Spelling(
        {"SIL6 ST2 Fr6": -0.05, "ST2 Fr6": -0.85}, {SILENCE: -0.016, "ST": -0.005, "Fr": -0.017}
    ),
}  # fmt: skip

#: A class on its own. The SVMs miss short sonorants and invent frication.
_CLASSES = {
    SILENCE: Spelling({"SIL2": 0.14}, {SILENCE: 0.0}),
    "V": Spelling({"V6": 0.13}, {"V": 0.0}),
    "SC": Spelling({"SC6": 0.12}, {"SC": 0.0}),
    "ST": Spelling({"ST3": -0.01, "ST3 Fr1": -0.01}, {"ST": 0.0, "Fr": -0.03}, {"Fr": "ST"}),
    "Fr": Spelling({"Fr10": -0.13}, {"Fr": -0.02}),
}


def paper_topology() -> Topology:
    """Spell every symbol of ``phonetics.SYMBOLS``."""
    phones = {phone: _realisations(spelling, phone) for group, spelling in _PHONES.items() for phone in group}
    return phones | {class_symbol(label): _realisations(each, None) for label, each in _CLASSES.items()}


def _realisations(spelling: Spelling, phone: str | None) -> tuple[Realisation, ...]:
    return tuple(Realisation(_pieces(way, spelling), weight, phone) for way, weight in spelling.ways.items())


def _pieces(way: str, spelling: Spelling) -> tuple[Piece, ...]:
    def states(heard: str, frames: str) -> list[State]:
        unit = CLASSES.index(heard)
        return [State(unit, None)] * (int(frames) - 1) + [State(unit, spelling.loops[heard])]

    runs = re.findall(r"([A-Za-z]+)(\d+)", way)
    return tuple(
        Piece(label, tuple(state for run in group for state in states(*run)))
        for label, group in groupby(runs, lambda run: spelling.stand_ins.get(run[0], run[0]))
    )
