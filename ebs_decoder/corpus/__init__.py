"""Lists of recordings: manifests, labels, corpora as distributed, and the inputs of a batch."""

from .folders import read_corpus
from .inputs import expand_inputs, output_stems
from .manifest import read_manifest
from .records import Input, Label, Utterance
from .transcripts import Turn

__all__ = [
    "Input",
    "Label",
    "Turn",
    "Utterance",
    "expand_inputs",
    "output_stems",
    "read_corpus",
    "read_manifest",
]
