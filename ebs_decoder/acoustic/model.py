"""An acoustic model: SVMs, the tree that they sit on, and the settings that were tuned with them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from .._base.archive import Arrays, read_archive, require, write_archive
from .._base.arrays import Floats
from .._base.files import StrPath, bundled
from ..audio import SAMPLE_RATE
from ..errors import ModelError
from ..graphs.topology import Piece, Realisation, State, Topology
from ..phonetics import CLASSES, PHONES
from .hierarchy import Fork, Hierarchy

FORMAT_VERSION = 2
BUNDLED_MODELS = ("default", "paper")
_LARGEST_WEIGHT, _LARGEST_ARRAY_VALUE = 1e4, 1e9  # far above any real one, far below overflow


class Stepper(Protocol):
    def step(self, samples: Floats, last: bool) -> Floats:
        """(frames, SVMs) decision functions, positive where the feature is present.

        They are for the frames that later samples cannot change; after the ``last``, for all the rest.
        """


class Svms(Protocol):
    """One SVM for each fork, with the signal analysis that feeds them.

    Samples are mono float32 at 16 kHz. Frame ``i`` stands for samples ``i * hop`` to ``(i + 1) * hop``, and
    there are ``len(samples) // hop`` frames.
    """

    kind: ClassVar[str]
    hop: ClassVar[int]

    @property
    def count(self) -> int:
        """The number of SVMs."""

    @property
    def parameter_names(self) -> tuple[str, ...]:
        """The columns of ``parameters``."""

    def parameters(self, samples: Floats) -> Floats:
        """(frames, parameters): what the SVMs are given."""

    def stepper(self) -> Stepper:
        """For one recording, whole or in pieces."""

    def to_archive(self) -> tuple[dict[str, Any], Arrays]:
        """JSON settings and arrays."""

    @classmethod
    def from_archive(cls, settings: Mapping[str, Any], arrays: Arrays) -> Self:
        """The inverse of ``to_archive``. Raises on contents of the wrong shape or type."""


@dataclass(frozen=True)
class Tuning:
    """Search settings that suit a model. Penalties and beams are natural logs on the scale of its scores."""

    acoustic_scale: float = 1.0  # frames overlap, so their scores count for less than independent evidence
    prior_scale: float = 1.0  # how far posteriors are divided by the units' priors under a grammar
    segment_prior_scale: float = 1.0  # the same without a grammar
    switch_penalty: float = 0.0  # cost of each phone or class in an unconstrained segmentation
    word_penalty: float = 0.0
    repeat_penalty: float = 0.0  # charged only where a word may follow itself; see graphs/penalty.py
    cut_edge: float = 0.0  # the least posterior of a fricative's trace in a recording's first and last frames
    beam: float = 30.0
    lattice_beam: float = 6.0
    segment_lattice_beam: float = 3.0  # without a grammar, far more paths lie within a beam
    threshold: float = 0.0  # the confidence below which a hypothesis is no match


@dataclass(frozen=True, eq=False)
class Model:
    """Immutable, so any number of decoders and threads can share one."""

    name: str
    svms: Svms
    hierarchy: Hierarchy
    platt: Floats  # (2, forks): slope and offset from margin to log odds
    log_priors: Floats  # (units,)
    topology: Topology
    tuning: Tuning = Tuning()
    clip: bool = False  # the papers' rule instead of Platt's: clip margins to [-1, 1], then map to [0, 1]
    phone_bigram: Floats | None = (
        None  # (phones, phones) log weights; with none, segmentation loops over classes
    )
    confidence_weights: tuple[float, ...] = ()  # a version 1 file's: kept with it, but not used
    calibration: Mapping[str, tuple[float, ...]] = field(
        default_factory=dict
    )  # what decoding/ has had fitted
    notes: Mapping[str, Any] = field(default_factory=dict)  # how it was trained

    @property
    def frame_step(self) -> float:
        """Seconds."""
        return self.svms.hop / SAMPLE_RATE

    def log_odds(self, margins: Floats) -> Floats:
        """(frames, forks): log odds of each feature, given the features above it."""
        if self.clip:
            # Stop short of certainty, or one frame could veto every path of a grammar.
            return 2 * np.arctanh(np.clip(margins, -0.998, 0.998))
        return margins * self.platt[0] + self.platt[1]

    def log_posteriors(self, samples: Floats) -> Floats:
        """(frames, units)."""
        return self.hierarchy.log_posteriors(self.log_odds(self.svms.stepper().step(samples, last=True)))

    def save(self, path: StrPath) -> None:
        settings, arrays = self.svms.to_archive()
        header = {
            "name": self.name,
            "svms": {"kind": self.svms.kind, **settings},
            "hierarchy": asdict(self.hierarchy),
            "topology": {symbol: [asdict(way) for way in ways] for symbol, ways in self.topology.items()},
            "tuning": asdict(self.tuning),
            "clip": self.clip,
            "confidence_weights": self.confidence_weights,
            "calibration": dict(self.calibration),
            "notes": dict(self.notes),
        }
        arrays = {**arrays, "platt": self.platt, "log_priors": self.log_priors}
        if self.phone_bigram is not None:
            arrays["phone_bigram"] = self.phone_bigram
        write_archive(path, "model", FORMAT_VERSION, header, arrays)

    @staticmethod
    def load(source: StrPath) -> "Model":
        """Load ``"default"``, ``"paper"`` or a file."""
        return _load_bundled(source) if source in BUNDLED_MODELS else _load(Path(source))


@cache
def _load_bundled(name: str) -> Model:
    return _load(bundled("models") / f"{name}.ebsm")


def _load(path: Path) -> Model:
    with read_archive(path, "model", FORMAT_VERSION, ModelError) as (header, arrays):
        require(
            all((np.abs(a) <= _LARGEST_ARRAY_VALUE).all() for a in arrays.values()),
            "weights are out of range",
        )
        tree = header["hierarchy"]
        hierarchy = Hierarchy(
            tuple(Fork(str(fork["feature"]), int(fork["parent"])) for fork in tree["forks"]),
            tuple(map(str, tree["units"])),
            tuple(map(int, tree["unit_nodes"])),
        )
        model = Model(
            name=str(header["name"]),
            svms=_svms_class(header["svms"]["kind"]).from_archive(header["svms"], arrays),
            hierarchy=hierarchy,
            platt=arrays["platt"].astype(np.float32),
            log_priors=arrays["log_priors"].astype(np.float32),
            topology={
                symbol: tuple(_realisation(way, len(hierarchy.units)) for way in ways)
                for symbol, ways in header["topology"].items()
            },
            tuning=Tuning(**{key: _finite(value) for key, value in header["tuning"].items()}),
            clip=bool(header["clip"]),
            phone_bigram=arrays["phone_bigram"].astype(np.float32) if "phone_bigram" in arrays else None,
            confidence_weights=tuple(map(_finite, header.get("confidence_weights", ()))),
            calibration={
                str(name): tuple(map(_finite, values))
                for name, values in header.get("calibration", {}).items()
            },
            notes=dict(header["notes"]),
        )
        require(model.svms.count == len(hierarchy.forks), "the SVMs do not match the tree")
        require(model.platt.shape == (2, len(hierarchy.forks)), "the calibration does not match the tree")
        require(model.log_priors.shape == (len(hierarchy.units),), "the priors do not match the tree")
        require(model.phone_bigram is None or model.phone_bigram.shape == (len(PHONES),) * 2, "bad bigram")
        require(model.tuning.acoustic_scale >= 1e-3, "the acoustic scale is not positive")
        return model


def _svms_class(kind: str) -> type[Svms]:
    """Imported late, so that a decoder loads only its own kind."""
    if kind == "mapped":
        from .default.mapped_svms import MappedSvms

        return MappedSvms
    require(kind == "paper", f"unknown kind of SVMs {kind!r}")
    from .paper.paper_svms import PaperSvms

    return PaperSvms


def _finite(value: Any) -> float:
    require(abs(float(value)) <= _LARGEST_WEIGHT, "a weight is out of range")
    return float(value)


def _realisation(way: Mapping[str, Any], units: int) -> Realisation:
    pieces = tuple(
        Piece(
            piece["label"],
            tuple(
                State(int(s["unit"]), None if s["loop"] is None else _finite(s["loop"]))
                for s in piece["states"]
            ),
        )
        for piece in way["pieces"]
    )
    require(pieces and all(p.label in CLASSES and p.states for p in pieces), "a phone has no valid states")
    require(all(0 <= s.unit < units for p in pieces for s in p.states), "a state's unit is outside the tree")
    return Realisation(pieces, _finite(way["weight"]), None if way["phone"] is None else str(way["phone"]))
