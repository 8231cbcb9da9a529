"""Frame posteriors as users give and get them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .._base.arrays import Floats
from ..audio import MAX_SECONDS
from ..errors import ModelError
from ..graphs.topology import Piece, Realisation, State, Topology
from ..phonetics import CLASSES, PHONE_CLASSES, SILENCE, class_symbol

_SHORTEST_SECONDS = {"ST": 0.01}
_SHORTEST_OTHER_SECONDS = 0.03
#: What toolkits call CTC's blank. The later names may mean something else beside the earlier.
_BLANKS = ("<blank>", "[blank]", "blank", "<blk>", "<b>", "<pad>", "[pad]", "<eps>", "ε", "", "_", "-")
_ROUNDING = 0.01  # float16 output of a network must pass


@dataclass(frozen=True, eq=False, init=False)
class Posteriors:
    """A (frames, units) array of probabilities, with a label for each column and the seconds between rows.

    Labels are a model's own units, the five classes, ARPAbet phones with ``SIL``, or a CTC model's phones or
    letters with its blank. ``blank`` is that label or its column, where its name is not a usual one.
    """

    values: Floats
    labels: tuple[str, ...]
    frame_step: float
    blank: int | None  # its column

    def __init__(
        self, values: ArrayLike, labels: Sequence[str], frame_step: float, *, blank: str | int | None = None
    ) -> None:
        try:
            array, step = np.array(values, np.float32, order="C"), float(frame_step)
        except (TypeError, ValueError) as cause:
            raise ModelError(f"posteriors and their frame step must be numbers ({cause})") from None
        names = tuple(map(str, labels))
        if array.ndim != 2 or array.shape[1] != len(names) or not names:
            raise ModelError(
                f"posteriors must have the shape (frames, {len(names)} labels), not {array.shape}"
            )
        if len(set(names)) < len(names):
            raise ModelError(f"the label {next(n for n in names if names.count(n) > 1)!r} names two columns")
        if not 0.001 <= step <= 0.2:
            raise ModelError(f"frame_step is in seconds, from 0.001 to 0.2, not {frame_step}")
        if len(array) * step > MAX_SECONDS:
            raise ModelError(f"these posteriors are longer than the limit of {MAX_SECONDS // 3600} hours")
        _check_values(array, names)
        array.flags.writeable = False
        fields = {"values": array, "labels": names, "frame_step": step, "blank": _blank_column(blank, names)}
        for name, value in fields.items():
            object.__setattr__(self, name, value)

    @property
    def duration(self) -> float:
        return len(self.values) * self.frame_step


def _blank_column(blank: str | int | None, labels: tuple[str, ...]) -> int | None:
    if blank is None:
        lowered = [label.lower() for label in labels]
        return next((lowered.index(name) for name in _BLANKS if name in lowered), None)
    if blank in labels:
        return labels.index(blank)
    if not isinstance(blank, int | np.integer) or not -len(labels) <= blank < len(labels):
        raise ModelError(f"the blank must be one of the labels or a column's number, not {blank!r}")
    return int(blank) % len(labels)


def _check_values(array: Floats, labels: tuple[str, ...]) -> None:
    if np.isnan(array).any():
        raise ModelError(f"posteriors hold NaN at frame {np.isnan(array).any(axis=1).argmax()}")
    if array.size and not 0 <= array.min() <= array.max() <= 1 + _ROUNDING:
        raise ModelError(
            f"posteriors lie between 0 and 1, but these run from {array.min():.3g} to {array.max():.3g}; "
            "pass logs through exp, and logits through softmax"
        )
    # A model's own units are the five classes and then the leaves below them.
    sums = array[:, : len(CLASSES) if labels[: len(CLASSES)] == CLASSES else None].sum(axis=1)
    if (wrong := np.abs(sums - 1) > 5 * _ROUNDING).any():
        raise ModelError(
            f"each frame's posteriors must sum to 1; frame {wrong.argmax()} sums to {sums[wrong][0]:.3g}"
        )


def spell(labels: tuple[str, ...], frame_step: float) -> tuple[Topology, tuple[str, ...]]:
    """A topology for columns of classes or phones, and the symbols that free segmentation loops over."""

    def piece(label: str, unit: int) -> Piece:
        frames = round(_SHORTEST_SECONDS.get(label, _SHORTEST_OTHER_SECONDS) / frame_step)
        return Piece(label, (State(unit, None),) * (frames - 1) + (State(unit),))

    column = {label.strip().upper(): unit for unit, label in enumerate(labels)}
    if len(column) == len(labels) and column.keys() == {label.upper() for label in CLASSES}:
        pieces = {label: piece(label, column[label.upper()]) for label in CLASSES}
        loop = {class_symbol(label): (Realisation((pieces[label],)),) for label in CLASSES}
        phones = {
            phone: (Realisation(tuple(pieces[label] for label in classes), phone=phone),)
            for phone, classes in PHONE_CLASSES.items()
        }
        return loop | phones, tuple(loop)
    unknown = [label for label in labels if label.strip().upper() not in PHONE_CLASSES]
    if unknown or len(column) < len(labels) or SILENCE not in column:
        raise ModelError(
            f"posterior labels must be the model's units, all of {' '.join(CLASSES)}, or distinct ARPAbet "
            f"phones without stress that include SIL{'; not ' + ', '.join(unknown[:8]) if unknown else ''}. "
            "For a CTC model, name its blank with blank="
        )
    # One column covers a whole stop, so nothing tells its closure from its burst.
    whole = {
        phone: (Realisation((piece(PHONE_CLASSES[phone][-1], unit),), phone=phone),)
        for phone, unit in column.items()
    }
    return whole, tuple(whole)
