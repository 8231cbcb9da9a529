"""The lattice: many hypotheses in one acyclic graph, with an arc for each piece of a phone."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from io import BufferedReader, FileIO
from pathlib import Path as FilePath
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.files import StrPath, atomic_path
from ..errors import LatticeError, OptionError
from ..graphs import dag
from ..graphs.dag import Distinct
from ..graphs.phone_graph import NONE
from ..phonetics import CLASSES
from . import dot, fst, slf
from .oracle import closest_path
from .path import PIECE, LazyPath, Path, Symbols
from .rescoring import intersect
from .tables import Tables, best_scores, checked, total_scores

if TYPE_CHECKING:
    from ..grammar import Grammar

#: Scores that differ by less are equal, and the earlier arc wins. They were float32 in the search.
TIE = 2e-5


class Arc(NamedTuple):
    """One row of ``Lattice.arcs``, with its names and its times in seconds."""

    source: int
    target: int
    start: float
    end: float
    label: str
    phone: str | None
    word: str | None  # on the word's last arc
    tags: tuple[str, ...]
    acoustic: float
    graph: float


class Oracle(NamedTuple):
    """The path closest to a reference. ``errors`` counts substitutions, deletions and insertions."""

    path: Path
    errors: int


class Lattice:
    """Immutable. Nodes are in time order, from the start (0) to the end (the last), with no dead ends.

    ``frames`` holds each node's time in steps of ``frame_step`` seconds. ``arcs`` is a record array, sorted
    by target; its indices point into ``symbols``. Scores are natural logs, higher is better.
    """

    def __init__(
        self, frames: np.ndarray, arcs: np.ndarray, symbols: Symbols, frame_step: float, *, copy: bool = True
    ) -> None:
        """Unless ``copy``, the lattice takes ``arcs`` over."""
        self._tables = checked(Tables(frames, arcs, symbols, frame_step), copy)
        self.frames, self.arcs, self.symbols, self.frame_step = self._tables

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return Lattice, tuple(self._tables)

    def __repr__(self) -> str:
        return f"Lattice({len(self.frames)} nodes, {len(self)} arcs, {self.duration:.2f} s)"

    def __len__(self) -> int:
        return len(self.arcs)

    def __iter__(self) -> Iterator[Arc]:
        times, (phones, words, tags) = self.times.tolist(), self.symbols
        for source, target, label, phone, word, tag, _, _, acoustic, graph in self._tables.rows():
            yield Arc(
                source, target, times[source], times[target], CLASSES[label],
                None if phone == NONE else phones[phone], None if word == NONE else words[word],
                () if tag == NONE else tags[tag], acoustic, graph,
            )  # fmt: skip

    @property
    def times(self) -> NDArray[np.float64]:
        """(nodes,) seconds."""
        return self._tables.times

    @property
    def duration(self) -> float:
        """Seconds."""
        return float(self.frames[-1] - self.frames[0]) * self.frame_step

    @property
    def density(self) -> float:
        """The mean number of arcs that cross a frame: 1 for a single path."""
        lengths = self.frames[self.arcs["target"]] - self.frames[self.arcs["source"]]
        return float(lengths.sum() / (self.frames[-1] - self.frames[0]))

    def best_path(self) -> Path:
        return self.n_best(1)[0]

    def n_best(self, n: int, distinct: Distinct | None = None) -> list[Path]:
        """The best path of each of the ``n`` best strings, or of all if the lattice has fewer.

        Strings are of words if there are any, and otherwise of classes, unless ``distinct`` says which.
        """
        distinct = distinct or ("words" if self.symbols.words else "classes")
        dag.check_request(n, distinct)
        arcs, best = self._dag
        beam = 0.5 if distinct != "words" else 3.0  # rival words lie further apart
        while len(ranking := dag.rank(arcs, len(self.frames), n, distinct, beam)) < n and beam < math.inf:
            beam = dag.widen(beam, len(ranking), n)

        def pieces(place: int) -> np.ndarray:
            return self._pieces.take(ranking.path(place)["state"][::-1])

        return [
            LazyPath(best - regret, self.symbols, partial(pieces, place))
            for place, regret in enumerate(ranking.regrets)
        ]

    def posteriors(self, scale: float = 1.0) -> NDArray[np.float64]:
        """(arcs,): the share of all paths that passes each arc, with scores multiplied by ``scale``."""
        if not 0 <= scale <= 1e6:
            raise OptionError(f"scale must be from 0 to a million, not {scale}")
        through, total = total_scores(self._tables, scale)
        return np.exp(np.minimum(through - total, 0))

    def prune(self, beam: float) -> "Lattice":
        """Keep the arcs that lie on a path within ``beam`` of the best."""
        if not beam >= 0:
            raise OptionError(f"beam must be at least 0, not {beam}")
        through, before = best_scores(self._tables)
        return Lattice(*self._tables._replace(arcs=self.arcs[through >= before[-1] - beam - 10 * TIE]))

    def oracle(
        self, reference: str | Sequence[str], level: Literal["words", "classes"] | None = None
    ) -> Oracle:
        """The path with the fewest errors against ``reference``, and among those the best.

        Without ``level``, a reference of class names is one of classes, and any other is one of words.
        """
        tokens = reference.split() if isinstance(reference, str) else list(reference)
        if level != "words" and len(tokens) == 1 and set(tokens[0].split("-")) <= set(CLASSES):
            tokens = tokens[0].split("-")  # as segmentations are printed
        if level is None:
            of_classes = not self.symbols.words or (tokens and set(tokens) <= set(CLASSES))
            level = "classes" if of_classes else "words"
        taken, errors = closest_path(self._tables, tokens, level)
        return Oracle(
            Path(float(self._tables.scores[taken].sum()), self.symbols, self._pieces[taken]), errors
        )

    def rescore(self, scorer: "Callable[[Arc], float] | Grammar") -> "Lattice":
        """Add to the graph scores: a function's value for each arc, or a grammar's weight for each sentence.

        Arcs that get -inf, and sentences outside the grammar, are removed.
        """
        if not callable(scorer):
            if not hasattr(scorer, "word_graph"):
                raise OptionError(f"rescore takes a function or a Grammar, not {type(scorer).__name__}")
            return Lattice(*intersect(self._tables, scorer.word_graph))
        scores = [scorer(arc) for arc in self]
        if None in scores:
            raise OptionError("the function returned None; return 0 for an arc that it leaves alone")
        arcs = self.arcs.copy()
        arcs["graph"] += scores
        return Lattice(*self._tables._replace(arcs=arcs[arcs["graph"] != -np.inf]))

    def to_slf(self) -> str:
        """HTK's Standard Lattice Format."""
        return "".join(slf.encode(self._tables))

    def to_dot(self) -> str:
        """A Graphviz drawing, with the best path in bold."""
        return "".join(self._drawing())

    def to_fst(self) -> Any:
        """A tropical ``pynini.Fst`` from classes to words; with no words, an acceptor of classes."""
        return fst.to_pynini(self._tables)

    def write(self, path: StrPath) -> None:
        """Write ``.slf`` (or ``.lat``), ``.fst`` or ``.dot``, by the suffix."""
        suffix = FilePath(path).suffix.lower()
        if suffix not in (".slf", ".lat", ".fst", ".dot"):
            raise LatticeError(f"{path}: the name must end in .slf, .lat, .fst or .dot")
        if suffix == ".fst":
            parts = fst.encode(self._tables)
        else:
            parts = map(str.encode, self._drawing() if suffix == ".dot" else slf.encode(self._tables))
        with atomic_path(path) as temporary, temporary.open("wb") as file:
            file.writelines(parts)

    @staticmethod
    def read(path: StrPath) -> "Lattice":
        """Read an SLF or OpenFst file that ``write`` made, whatever its name."""
        try:
            with BufferedReader(FileIO(path), slf.HEAD_BYTES) as file:
                tables = fst.decode(file) if fst.is_fst(file.peek()) else slf.decode(file)
            return Lattice(*tables, copy=False)
        except OSError as error:
            raise LatticeError(f"{path}: {error.strerror}") from None
        except UnicodeError:
            raise LatticeError(f"{path}: neither an OpenFst binary file nor SLF in UTF-8") from None
        except LatticeError as error:
            raise LatticeError(f"{path}: {error}") from None

    def _drawing(self) -> Iterator[str]:
        best = dag.rank(self._dag[0], len(self.frames), 1, "words", 0.0).path(0)["state"]
        return dot.encode(self._tables, set(best.tolist()))

    @cached_property
    def _pieces(self) -> np.ndarray:
        pieces = np.zeros(len(self), PIECE)
        for field in (PIECE.names or ())[2:]:
            pieces[field] = self.arcs[field]
        pieces["start"], pieces["end"] = self.frames[self.arcs["source"]], self.frames[self.arcs["target"]]
        return pieces

    @cached_property
    def _dag(self) -> tuple[np.ndarray, float]:
        """The arcs as ``dag.rank`` takes them, each with its row as its state, and the best score."""
        before = best_scores(self._tables)[1]
        source, target = self.arcs["source"], self.arcs["target"]
        regret = before[target] - (before[source] + self._tables.scores)
        regret[regret < TIE] = 0
        number = np.arange(len(self.frames))
        number[[dag.END, -1]] = number[[-1, dag.END]]
        arcs = np.zeros(len(self), dag.ARC)
        arcs["head"], arcs["tail"], arcs["state"] = number[target], number[source], np.arange(len(self))
        arcs["frame"], arcs["regret"] = self.frames[source], regret
        arcs["word"], arcs["label"] = self.arcs["word"], self.arcs["label"]
        return arcs.take(np.argsort((regret > 0) - 2 * target, kind="stable")), float(before[-1])
