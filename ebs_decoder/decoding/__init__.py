"""From frame scores to results."""
