"""Grammar-constrained speech decoding from a hierarchy of phonetic-feature SVMs."""
