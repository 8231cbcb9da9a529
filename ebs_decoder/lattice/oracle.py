"""The path of a lattice that is closest to a reference, by edit distance."""

from itertools import groupby

import numpy as np

from .._base.jit import kernel
from ..errors import LatticeError, OptionError
from ..graphs.dag import record
from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES
from .tables import Tables

MAX_CELLS = 40_000_000
UNREACHED = 1 << 30
#: The best way to a node, with a last class and so much of the reference used. ``before`` is a cell.
CELL = record(score="f8", errors="i4", arc="i4", before="i4")


def closest_path(tables: Tables, reference: list[str], level: str) -> tuple[np.ndarray, int]:
    """The path's arcs in time order, and its number of errors."""
    arcs, merge = tables.arcs, level == "classes"
    if merge:
        if unknown := sorted(set(reference) - set(CLASSES)):
            raise LatticeError(f"{', '.join(unknown)}: not among the classes {', '.join(CLASSES)}")
        wanted, labels = [CLASSES.index(name) for name, _ in groupby(reference)], arcs["label"]
    elif level == "words":
        numbers: dict[str, int] = {}  # letter case is no error
        known = [numbers.setdefault(word.lower(), len(numbers)) for word in tables.symbols.words]
        wanted = [numbers.get(word.lower(), len(numbers)) for word in reference]
        labels = np.array([*known, NONE])[arcs["word"]]
    else:
        raise OptionError(f"level must be words or classes, not {level!r}")

    shape = len(tables.frames), len(CLASSES) + 1 if merge else 1, len(wanted) + 1
    if np.prod(shape) > MAX_CELLS:
        raise LatticeError("the lattice and reference are too long to compare; prune the one or split both")
    cells = np.zeros(shape, CELL)
    cells["errors"] = UNREACHED
    cells["errors"][0, -1], cells["arc"][0, -1] = np.arange(shape[2]), NONE
    flat = cells.reshape(-1)
    columns = [np.array(column, np.intp) for column in (arcs["source"], arcs["target"], labels, wanted)]
    _align(columns[0], columns[1], columns[2], tables.scores, columns[3], shape[1], flat)

    ends = cells[-1, :, -1]
    cell = ends[np.lexsort((-ends["score"], ends["errors"]))[0]]
    errors, taken = int(cell["errors"]), []
    while cell["arc"] != NONE:
        taken.append(cell["arc"])
        cell = flat[cell["before"]]
    return np.array(taken[::-1]), errors


@kernel(_nrt=False)
def _align(
    source: np.ndarray, target: np.ndarray, labels: np.ndarray, scores: np.ndarray,
    wanted: np.ndarray, lasts: int, cells: np.ndarray,
) -> None:  # fmt: skip
    """With several ``lasts``, a label equal to the last one says nothing."""
    width = len(wanted) + 1
    for a in range(len(labels)):
        label = labels[a]
        there = (target[a] * lasts + (label if lasts > 1 else 0)) * width
        for last in range(lasts):
            here = (source[a] * lasts + last) * width
            if cells[here].errors == UNREACHED:
                continue
            silent = label == NONE or (lasts > 1 and label == last)
            errors, score, before = UNREACHED, 0.0, NONE
            for j in range(width):
                errors += 1  # a deletion, unless an insertion or a pairing does better
                for back in range(1 if silent or j == 0 else 2):
                    old = cells[here + j - back]
                    count = old.errors + (label != wanted[j - 1] if back else not silent)
                    if count < errors or (count == errors and old.score + scores[a] > score):
                        errors, score, before = count, old.score + scores[a], here + j - back
                new = cells[there + j]
                if errors < new.errors or (errors == new.errors and score > new.score):
                    new.errors, new.score, new.arc, new.before = errors, score, a, before
