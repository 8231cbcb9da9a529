"""Results and lattices in other tools' file formats."""
