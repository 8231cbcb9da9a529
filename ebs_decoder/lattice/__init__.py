"""Lattices, their paths and their file formats."""
