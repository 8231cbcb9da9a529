"""Grammar-constrained speech decoding from a hierarchy of phonetic-feature SVMs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import (
    AlignmentError,
    AudioError,
    DataError,
    EbsError,
    GrammarError,
    LatticeError,
    ModelError,
    OptionError,
)

if TYPE_CHECKING:
    from .acoustic.model import Model
    from .batch import decode_batch
    from .decoding.decoder import Decoder
    from .decoding.endpointing import Endpointing
    from .decoding.posteriors import Posteriors
    from .grammar import Grammar, Lexicon
    from .lattice import Lattice
    from .results import (
        AlignResult,
        DecodeResult,
        Detection,
        Hypothesis,
        Segmentation,
        SegmentResult,
        SpotResult,
    )

# Imported on first use, so that `ebs --help` does not wait for numba.
_HOMES = {
    "Model": "acoustic.model",
    "decode_batch": "batch",
    "Decoder": "decoding.decoder",
    "Endpointing": "decoding.endpointing",
    "Grammar": "grammar",
    "Lexicon": "grammar",
    "Lattice": "lattice",
    "Posteriors": "decoding.posteriors",
    **dict.fromkeys(("DecodeResult", "Hypothesis", "Segmentation", "SegmentResult"), "results"),
    **dict.fromkeys(("AlignResult", "Detection", "SpotResult"), "results"),
}

__all__ = [
    "AlignResult", "AlignmentError", "AudioError", "DataError", "DecodeResult", "Decoder", "Detection",
    "EbsError", "Endpointing", "Grammar", "GrammarError", "Hypothesis", "Lattice", "LatticeError", "Lexicon",
    "Model", "ModelError", "OptionError", "Posteriors", "SegmentResult", "Segmentation", "SpotResult",
    "decode_batch",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
