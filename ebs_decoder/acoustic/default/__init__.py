"""The default model: mel band levels, a learned map, and linear SVMs."""
