"""The papers' model: acoustic parameters and four kernel SVMs."""
