"""How the paper model spells each phone: as its classes, with minimum durations from the training labels."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..phonetics import AFFRICATES, CLASSES, PHONE_CLASSES, SILENCE, STOPS, class_symbol
from ..topology import Piece, Realisation, State, Topology

#: Vowels that may end in a /w/, which the papers' figures show as a sonorant consonant.
ROUNDING_DIPHTHONGS = ("AW", "OW")
K = dict(pct=5, cpct=5, rare=-1.0, glide=-0.5, asp=0, asploop=-0.05, stw=0.0, scw=0.0, frw=0.0, mins={}, cmins={})


def paper_topology(durations: Mapping[str, Sequence[int]]) -> Topology:
    """``durations`` has each class's labelled lengths, in frames."""

    def piece(label: str, cls=False) -> Piece:
        unit = CLASSES.index(label)
        shortest = max(int(np.percentile(durations[label], K["cpct" if cls else "pct"])), 1)
        shortest = K["cmins" if cls else "mins"].get(label, shortest)
        return Piece(label, (*[State(unit, None)] * (shortest - 1), State(unit)))

    pieces = {label: piece(label) for label in CLASSES}
    closure, burst, frication = pieces[SILENCE], pieces["ST"], pieces["Fr"]
    aspirated = Piece("ST", (*burst.states, State(CLASSES.index("Fr"), K["asploop"])))
    topology = {class_symbol(label): (Realisation((piece(label, True),), {"ST": K["stw"], "SC": K["scw"], "Fr": K["frw"]}.get(label, 0.0)),) for label in CLASSES}
    if K["asp"] & 2:
        topology["[ST]"] += (Realisation((Piece("ST", (*piece("ST", True).states, State(4, K["asploop"]))),), K["stw"]),)
    for phone, labels in PHONE_CLASSES.items():
        ways = [(tuple(pieces[label] for label in labels), 0.0)]
        if phone in STOPS:
            ways += [((burst,), K["rare"]), ((closure,), K.get("unrel", K["rare"]))]
            if K["asp"] & 1 and phone in "PTK":
                ways += [((closure, aspirated), 0.0), ((aspirated,), K["rare"])]
        elif phone in AFFRICATES:
            ways += [((burst, frication), K["rare"])]
        elif phone in ROUNDING_DIPHTHONGS:
            ways += [((pieces["V"], pieces["SC"]), K["glide"])]
        topology[phone] = tuple(Realisation(way, weight, phone) for way, weight in ways)
    return topology
