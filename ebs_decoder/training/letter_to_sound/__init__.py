"""Training the model that guesses pronunciations: ``python -m ebs_decoder.training.letter_to_sound``."""
