"""Rebuild the bundled letter-to-sound model. It needs the ``train`` extra."""

import argparse
from functools import partial

from ...grammar.lexicon.letter_to_sound import LetterToSound, bundled_path
from .examples import aligned_examples, split_words
from .network import fit

parser = argparse.ArgumentParser("python -m ebs_decoder.training.letter_to_sound", description=__doc__)
parser.add_argument("--output", default=bundled_path())
parser.add_argument("--epochs", type=int, default=10)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

examples = aligned_examples(split_words()[0])
sounds = sorted({sound for example in examples for sound in example.sounds})
weights = fit(examples, sounds, options.epochs, options.seed, partial(print, flush=True))
LetterToSound(sounds, weights).save(options.output)
