"""Training the papers' model."""
