"""The default model's tree below the five classes, and how its leaves spell each phone."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ...acoustic.hierarchy import CLASS_NODES, MANNER_FORKS, Fork, Hierarchy
from ...graphs.topology import Piece, Realisation, State, Topology
from ...phonetics import AFFRICATES, CLASSES, FRICATIVES, PHONE_CLASSES, PHONES, SILENCE, STOPS, class_symbol

FLAP = "DX"


class Leaf(NamedTuple):
    label: str  # broad class
    phone: str
    position: str  # "onset", "middle" or "offset" within the phone's stretch of that class

    @property
    def name(self) -> str:
        return f"{self.phone}/{self.label}/{self.position}"


#: Each fork asks for the first feature in this order that splits the phones still in play.
FEATURES = {
    "closure": "B D G K P T CH JH",
    "rhotic": "ER",
    "front": "IY IH EY EH AE",
    "aspirated": "HH",
    "strident": "S Z SH ZH",
    "nasal": "M N NG",
    "flap": FLAP,
    "high": "IY IH UW UH",
    "round": "UW UH OW OY AO",
    "diphthong": "AY AW OY EY OW",
    "low": "AA AE AY AW",
    "tense": "IY UW",
    "front-gliding": "AY OY",
    "palatal": "SH ZH CH JH Y",
    "voiced": "B D G JH V DH Z ZH",
    "affricate": "CH JH",
    "labial": "P B M F V W",
    "velar": "K G NG",
    "lateral": "L",
}
_AMONG_FRICATIVES = {**FEATURES, "strident": "S Z SH ZH CH JH"}
del _AMONG_FRICATIVES["closure"]


def positions(label: str, phone: str) -> tuple[str, ...]:
    """The leaves that a phone passes through while it is in one class."""
    if phone == SILENCE:
        return ("middle",)
    if phone == FLAP or (phone in STOPS and label == "ST"):
        return ("onset", "offset")
    if phone in AFFRICATES:
        return ("onset", "offset") if label == "Fr" else ("middle",)
    return ("middle",) if phone in STOPS else ("onset", "middle", "offset")


LEAVES = tuple(
    Leaf(label, phone, position)
    for phone, labels in {**PHONE_CLASSES, FLAP: ("SC",)}.items()
    for label in labels
    for position in positions(label, phone)
)


def units_of(label: str, phone: str) -> list[int]:
    """The score columns of a phone's stretch in one class."""
    phone = FLAP if phone in STOPS and label == "SC" else phone
    return [len(CLASSES) + LEAVES.index(Leaf(label, phone, position)) for position in positions(label, phone)]


def has_units(label: str, phone: str) -> bool:
    return label in PHONE_CLASSES[phone] or (label == "SC" and phone in ("T", "D"))


def phone_sequence(units: np.ndarray) -> np.ndarray:
    """The phones that frames pass through, as indices into ``PHONES``. A flap counts as D."""
    phones = _PHONE_OF_LEAF[units - len(CLASSES)]
    return phones[np.diff(phones, prepend=-1) != 0]


PAUSE = units_of(SILENCE, SILENCE)[0]
_PHONE_OF_LEAF = np.array([PHONES.index("D" if leaf.phone == FLAP else leaf.phone) for leaf in LEAVES])


@cache
def phone_hierarchy() -> Hierarchy:
    forks = list(MANNER_FORKS)
    nodes: dict[Leaf, int] = {}

    def grow(node: int, leaves: list[Leaf]) -> None:
        if len(leaves) == 1:
            nodes[leaves[0]] = node
            return
        features = _AMONG_FRICATIVES if leaves[0].label == "Fr" else FEATURES
        splits = {
            name: [leaf for leaf in leaves if leaf.phone in phones.split()]
            for name, phones in features.items()
        }
        splits |= {name: [leaf for leaf in leaves if leaf.position == name] for name in ("onset", "offset")}
        feature, present = next((name, side) for name, side in splits.items() if 0 < len(side) < len(leaves))
        index = len(forks)
        forks.append(Fork(feature, node))
        grow(2 * index + 1, present)
        grow(2 * index + 2, [leaf for leaf in leaves if leaf not in present])

    for label, node in zip(CLASSES, CLASS_NODES, strict=True):
        grow(node, [leaf for leaf in LEAVES if leaf.label == label])
    return Hierarchy(
        tuple(forks),
        (*CLASSES, *(leaf.name for leaf in LEAVES)),
        (*CLASS_NODES, *(nodes[leaf] for leaf in LEAVES)),
    )


@cache
def phone_topology(trace_weight: float = -0.3) -> Topology:
    """Each phone's chains of leaves. A class symbol is scored by the top four SVMs alone."""

    def way(phone: str, labels: tuple[str, ...], weight: float = 0.0) -> Realisation:
        pieces = tuple(Piece(label, tuple(map(State, units_of(label, phone)))) for label in labels)
        return Realisation(pieces, weight, phone)

    topology = {phone: [way(phone, labels)] for phone, labels in PHONE_CLASSES.items()}
    for phone in STOPS:
        (closure,) = units_of(SILENCE, phone)
        unreleased = Piece(SILENCE, (State(closure, None), State(closure, None), State(closure)))
        topology[phone] += [Realisation((unreleased,), -0.5, phone), way(phone, ("ST",), -0.5)]
    for phone in FRICATIVES:  # trimmers and narrow bands often leave just a trace of one
        trace = Piece("Fr", (State(units_of("Fr", phone)[-1], None),))
        topology[phone].append(Realisation((trace,), trace_weight, phone))
    for phone in ("T", "D"):
        topology[phone].append(way(phone, ("SC",), -0.5))
    for unit, label in enumerate(CLASSES):
        states = (State(unit, None),) * (0 if label == "ST" else 2) + (State(unit),)
        topology[class_symbol(label)] = [Realisation((Piece(label, states),))]
    return {symbol: tuple(ways) for symbol, ways in topology.items()}
