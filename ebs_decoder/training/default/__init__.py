"""Training and adapting the default kind of model."""
