"""How often a guessed pronunciation is right, and how long guessing takes.

python benchmarks/pronunciations.py
"""

import os
import random
import subprocess
import sys
import time
import warnings

from common import print_table
from kaldialign import edit_distance

from ebs_decoder.grammar import Grammar, GuessWarning
from ebs_decoder.grammar.lexicon import cmu
from ebs_decoder.grammar.lexicon.guesses import guess_ways
from ebs_decoder.training.letter_to_sound.examples import split_words


def accuracy(words):
    """A guess is right if it is any of the word's entries. No word is looked up, nor a possessive's stem."""
    guessed = guess_ways(words, lambda _: ())
    first = stressed = among = errors = phones = 0
    for word in words:
        entries = cmu.entries(word)
        right = [cmu.without_stress(entry) for entry in entries]
        ways = [cmu.without_stress(way) for way, _ in guessed[word]]
        first += ways[0] in right
        stressed += guessed[word][0][0] in entries
        among += any(way in right for way in ways)
        wrong, length = min((edit_distance(entry, ways[0])["total"], len(entry)) for entry in right)
        errors, phones = errors + wrong, phones + length
    shares = [first / len(words), stressed / len(words), among / len(words), errors / phones]
    mean = sum(map(len, guessed.values())) / len(words)
    return f"{len(words):,}", *(f"{100 * share:.1f}" for share in shares), f"{mean:.1f}"


def new_names(words, count):
    """The head of one word on the tail of another."""
    draw, names = random.Random(0), {}
    while len(names) < count:
        head, tail = draw.sample(words, 2)
        if (name := head[:4] + tail[-4:]).isalpha() and name not in cmu.index():
            names[name] = None
    return list(names)


def command_seconds(*arguments):
    before = os.times()
    subprocess.run([sys.executable, "-m", "ebs_decoder", *arguments], check=True, capture_output=True)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def speeds(names):
    started = time.process_time()
    assert len(Grammar.from_words(names).guesses) == len(names)
    compiled = time.process_time() - started
    return f"{len(names):,}", f"{command_seconds('pronounce', *names):.2f}", f"{compiled:.3f}"


if __name__ == "__main__":
    warnings.simplefilter("ignore", GuessWarning)
    held_out = split_words()[1]
    print_table(
        ["Words", "First guess right, %", "With stress", "Any guess right", "Phone errors, %", "Guesses"],
        [accuracy(held_out)],
    )
    Grammar.from_words(["yes", "no"])  # imports
    print_table(
        ["Unknown names", "`ebs pronounce`, s", "`Grammar.from_words`, s"],
        (speeds(new_names(held_out, count)) for count in (1, 1000)),
    )
