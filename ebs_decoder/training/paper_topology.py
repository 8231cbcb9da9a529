"""How the paper model spells each phone: as its classes, with durations from the training labels.

All vowels are spelled alike, and so are all sonorant consonants: the four SVMs cannot tell them apart.
Weights are natural logs on the scale of the model's scores.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ..phonetics import (
    AFFRICATES,
    CLASSES,
    FRICATIVES,
    PHONES,
    SILENCE,
    SONORANT_CONSONANTS,
    STOPS,
    VOWELS,
    class_symbol,
)
from ..topology import Piece, Realisation, State, Topology

#: The lengths in frames of each (class, phone) in the labels.
Durations = Mapping[tuple[str, str], Sequence[int]]
Ways = list[tuple[tuple[Piece, ...], float]]

_SIBILANTS = ("S", "SH", "Z", "ZH")
_VOICELESS_STOPS = ("K", "P", "T")

_BRIEF = -1.6  # a phone shorter than its median
_NO_CLOSURE = -0.4
_NO_BURST = -0.8
# Each frame past the minimum. Weak fricatives pay most, or they would soak up background noise.
_VOWEL_LOOP, _SONORANT_LOOP, _WEAK_FRICATIVE_LOOP, _ASPIRATION_LOOP = -0.032, -0.016, -0.04, -0.04
_TAIL_FRAMES = 4  # the least off-glide or aspiration
#: The fewest frames and the weight of a class on its own. The SVMs miss consonants and invent bursts.
_CLASS_SYMBOLS = {SILENCE: (4, 0.0), "V": (4, 0.06), "SC": (4, 0.12), "ST": (3, -0.08), "Fr": (8, -0.06)}


def paper_topology(durations: Durations) -> Topology:
    """Spell every symbol of ``phonetics.SYMBOLS``. Each class must occur in ``durations``."""
    topology = {
        phone: tuple(Realisation(pieces, weight, phone) for pieces, weight in ways)
        for phones, ways in _spell_phones(durations)
        for phone in phones
    }
    for label, (frames, weight) in _CLASS_SYMBOLS.items():
        pieces = [_piece(label, frames)]
        if label == "ST":
            pieces.append(_aspirated(pieces[0], 1, _ASPIRATION_LOOP))
        topology[class_symbol(label)] = tuple(Realisation((piece,), weight) for piece in pieces)
    return topology


def _spell_phones(durations: Durations) -> list[tuple[Sequence[str], Ways]]:
    def lasting(label: str, percentile: float, loop: float = 0.0, phones: Collection[str] = PHONES) -> Piece:
        of_class = {phone: lengths for (name, phone), lengths in durations.items() if name == label}
        pools = [of_class[phone] for phone in phones if phone in of_class] or list(of_class.values())
        return _piece(label, int(np.percentile(np.concatenate(pools), percentile)), loop)

    def usual_or_brief(label: str, loop: float, phones: Collection[str]) -> Ways:
        return [((lasting(label, 50, loop, phones),), 0.0), ((lasting(label, 5, loop, phones),), _BRIEF)]

    closure = lasting(SILENCE, 25, phones=STOPS)

    def released(*release: Piece) -> Ways:
        return [((closure, *release), 0.0), (release, _NO_CLOSURE)]

    unreleased: Ways = [((closure,), _NO_BURST)]
    short_burst, long_burst, frication = lasting("ST", 5), lasting("ST", 65), lasting("Fr", 5)
    off_glide = lasting("V", 50, _VOWEL_LOOP), _piece("SC", _TAIL_FRAMES, _SONORANT_LOOP)
    weak_fricatives = [phone for phone in FRICATIVES if phone not in _SIBILANTS]
    voiced_stops = [phone for phone in STOPS if phone not in _VOICELESS_STOPS]
    return [
        ((SILENCE,), [((lasting(SILENCE, 5),), 0.0)]),
        (VOWELS, [*usual_or_brief("V", _VOWEL_LOOP, VOWELS), (off_glide, 0.0)]),
        (SONORANT_CONSONANTS, usual_or_brief("SC", _SONORANT_LOOP, SONORANT_CONSONANTS)),
        (_SIBILANTS, usual_or_brief("Fr", 0.0, _SIBILANTS)),
        (weak_fricatives, [((lasting("Fr", 5, _WEAK_FRICATIVE_LOOP),), 0.0)]),
        (voiced_stops, released(short_burst) + unreleased),
        (
            _VOICELESS_STOPS,
            released(long_burst) + released(_aspirated(long_burst, _TAIL_FRAMES)) + unreleased,
        ),
        (AFFRICATES, released(short_burst, frication)),
    ]


def _piece(label: str, frames: int, loop: float = 0.0) -> Piece:
    """At least ``frames`` of one class."""
    unit = CLASSES.index(label)
    return Piece(label, (State(unit, None),) * (frames - 1) + (State(unit, loop),))


def _aspirated(burst: Piece, frames: int, loop: float = 0.0) -> Piece:
    """The stop SVM knows only bursts, so aspiration scores as frication. It is still part of the stop."""
    return Piece(burst.label, burst.states + _piece("Fr", frames, loop).states)
